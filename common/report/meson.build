report_library = static_library('report',
  'json.cpp', 'style.cpp', 'text.cpp', 'verdict.cpp',
  dependencies: [analysis_dep, json_dep],
  pic: true,
)
report_dep = declare_dependency(link_with: report_library, dependencies: [analysis_dep, json_dep])
