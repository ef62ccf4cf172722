analysis_library = static_library('analysis', 'finding.cpp', dependencies: common_dep, pic: true)
analysis_dep = declare_dependency(link_with: analysis_library, dependencies: common_dep)
