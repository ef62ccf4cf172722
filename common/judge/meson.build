judge_needs = [analysis_dep, trace_dep, gtest_dep]
# Apart, so that a benchmark with a main() of its own can use it.
sample_dep = declare_dependency(
  link_with: static_library('sample', 'sample.cpp', dependencies: common_dep),
)
judge_dep = declare_dependency(
  link_with: static_library('judge',
    'device_memory.cpp', 'judge.cpp', 'leaks.cpp', 'main.cpp', 'timing.cpp',
    dependencies: judge_needs,
  ),
  dependencies: [judge_needs, sample_dep],
)
