judge_needs = [report_dep, trace_dep, gtest_dep]
judge_dep = declare_dependency(
  link_with: static_library('judge', 'judge.cpp', 'main.cpp', 'sample.cpp', 'timing.cpp',
    dependencies: judge_needs,
  ),
  dependencies: judge_needs,
)
