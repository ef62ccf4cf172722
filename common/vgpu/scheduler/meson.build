scheduler_library = static_library('scheduler',
  'agenda.cpp', 'block_placer.cpp', 'block_runner.cpp', 'compute_engine.cpp', 'copy_engines.cpp',
  'copy_kernel.cpp', 'hardware_queues.cpp', 'interconnect.cpp', 'profile.cpp', 'residency_log.cpp',
  'scheduler.cpp', 'shared_pipe.cpp', 'sm_pipeline.cpp', 'stretch_cost.cpp',
  dependencies: [trace_dep, yaml_dep],
  pic: true,
)
scheduler_dep = declare_dependency(link_with: scheduler_library, dependencies: [trace_dep, yaml_dep])
