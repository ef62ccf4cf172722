tracking_dep = declare_dependency(
  link_with: static_library('tracking',
    'actors.cpp', 'byte_mask.cpp', 'byte_set.cpp', 'conflicts.cpp', 'faults.cpp', 'footprint.cpp',
    'managed.cpp', 'regions.cpp', 'shadow.cpp', 'tracker.cpp',
    dependencies: ordering_dep,
    pic: true,
  ),
  dependencies: ordering_dep,
)
