ordering_dep = declare_dependency(
  link_with: static_library('ordering', 'clocks.cpp', 'ordering.cpp',
    dependencies: common_dep,
    pic: true,
  ),
  dependencies: common_dep,
)
