cases_library = static_library('cases', 'cases.cpp',
  dependencies: [analysis_dep, test_support_dep],
  build_by_default: false,
)

cases_test = executable('cases-test', 'cases_test.cpp',
  link_with: cases_library,
  dependencies: [analysis_dep, test_support_dep, json_dep, gtest_main_dep],
  build_by_default: false,
)
test('cases', cases_test,
  suite: 'cases',
  timeout: 900,
  depends: program_test_depends,
  env: program_test_env,
)

executable('record-cases', 'record_cases.cpp',
  link_with: cases_library,
  dependencies: [analysis_dep, test_support_dep],
  build_by_default: false,
)
