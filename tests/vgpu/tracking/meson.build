test('tracking',
  executable('tracking_test', 'reference_test.cpp', 'tracker_test.cpp',
    include_directories: '../..',
    dependencies: [tracking_dep, gtest_main_dep],
    build_by_default: false,
  ),
  suite: 'tracking',
  timeout: 900,
)

benchmark('tracking',
  executable('tracking_benchmark', 'tracking_benchmark.cpp',
    include_directories: '../..',
    dependencies: [tracking_dep, benchmark_dep],
    build_by_default: false,
  ),
  suite: 'tracking',
  timeout: 900,
)
