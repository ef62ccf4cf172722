analysis_sources = files(
  'analysis.cpp',
  'bounds.cpp',
  'costs.cpp',
  'dependencies.cpp',
  'describe.cpp',
  'errors.cpp',
  'finding.cpp',
  'intent.cpp',
  'quantities.cpp',
  'remedies.cpp',
  'run.cpp',
  'simulation.cpp',
  'sm_room.cpp',
  'stages.cpp',
  'suspects.cpp',
  'traffic.cpp',
  'what_if.cpp',
  'wording.cpp',
  'workload.cpp',
)

analysis_dep = declare_dependency(
  link_with: static_library('analysis', analysis_sources,
    dependencies: [ordering_dep, trace_dep],
    pic: true,
  ),
  dependencies: [ordering_dep, trace_dep],
)
