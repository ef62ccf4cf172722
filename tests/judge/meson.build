small_checks = executable('small-checks', 'checks.cpp', dependencies: judge_dep, build_by_default: false)
judge_test = executable('judge-test', 'judge_test.cpp',
  dependencies: [test_support_dep, gtest_main_dep],
  build_by_default: false,
)
test('judge', judge_test,
  suite: 'judge',
  depends: small_checks,
  env: {'OVERLAP_CHECKS': small_checks.full_path()},
)
