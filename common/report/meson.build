configure_file(
  input: 'page_assets.hpp.in',
  output: 'page_assets.hpp',
  configuration: {
    'style': fs.read('page/style.css'),
    'timeline': fs.read('page/timeline.html'),
    'script': fs.read('page/timeline.js') + fs.read('page/controls.js'),
  },
)

report_library = static_library('report',
  'chart.cpp', 'explanation.cpp', 'html.cpp', 'json.cpp', 'page_data.cpp', 'perfetto.cpp', 'sm_map.cpp', 'style.cpp',
  'svg.cpp', 'terminal.cpp', 'text.cpp', 'text_row.cpp', 'timeline.cpp', 'verdict.cpp', 'csv.cpp', 'grade.cpp', 'grade_pages.cpp',
  'wording.cpp',
  dependencies: [analysis_dep, json_dep],
  pic: true,
)
report_dep = declare_dependency(link_with: report_library, dependencies: [analysis_dep, json_dep])
