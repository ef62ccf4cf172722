trace_sources = files('file.cpp', 'journal.cpp', 'validate.cpp', 'whole_file.cpp')
foreach name : ['call_sites.cpp', 'occupancy.cpp']
  if fs.exists(name)
    trace_sources += files(name)
  endif
endforeach

trace_dep = declare_dependency(
  link_with: static_library('trace', trace_sources,
    dependencies: [common_dep, cuda_headers_dep],
    pic: true,
  ),
  dependencies: common_dep,
)
