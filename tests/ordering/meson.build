test('ordering',
  executable('ordering_test', 'ordering_test.cpp',
    include_directories: '..',
    dependencies: [ordering_dep, gtest_main_dep],
    build_by_default: false,
  ),
  suite: 'ordering',
  timeout: 900,
)

benchmark('ordering',
  executable('ordering_benchmark', 'ordering_benchmark.cpp',
    dependencies: [ordering_dep, benchmark_dep],
    build_by_default: false,
  ),
  suite: 'ordering',
  timeout: 900,
)
