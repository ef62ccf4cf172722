scheduler_test_dep = declare_dependency(
  dependencies: scheduler_dep,
  compile_args: '-DPROFILE_FOLDER="@0@"'.format(meson.project_source_root() / 'common/vgpu/profiles'),
)

test('scheduler',
  executable('scheduler_test',
    'copy_test.cpp', 'placement_test.cpp', 'profile_test.cpp', 'queue_test.cpp', 'stretch_test.cpp',
    dependencies: [scheduler_test_dep, gtest_main_dep],
    build_by_default: false,
  ),
  suite: 'scheduler',
  timeout: 900,
)

benchmark('scheduler',
  executable('scheduler_benchmark', 'scheduler_benchmark.cpp',
    dependencies: [scheduler_test_dep, benchmark_dep],
    build_by_default: false,
  ),
  suite: 'scheduler',
  timeout: 900,
)
