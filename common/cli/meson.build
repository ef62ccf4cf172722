# Parsing a command line takes no time, and optimising CLI11 takes a good deal.
parser_library = static_library('parser', 'main.cpp',
  dependencies: [common_dep, dependency('CLI11', include_type: 'system')],
  override_options: ['optimization=0'],
)

overlap_program = executable('overlap',
  objects: parser_library.extract_all_objects(recursive: false),
  sources: [
    'build.cpp',
    'check.cpp',
    'checker.cpp',
    'console.cpp',
    'doctor.cpp',
    'explain.cpp',
    'grade.cpp',
    'handout.cpp',
    'hint.cpp',
    'project.cpp',
    'reset.cpp',
    'status.cpp',
    'watch.cpp',
  ],
  dependencies: course_dep,
  install: true,
)
