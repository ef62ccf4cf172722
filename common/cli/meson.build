learner_commands = static_library('learner-commands',
  'check.cpp',
  'checker.cpp',
  'console.cpp',
  'hint.cpp',
  'main.cpp',
  'reset.cpp',
  'status.cpp',
  'watch.cpp',
  dependencies: [course_dep, dependency('CLI11', include_type: 'system')],
  override_options: quick_to_build,
)

overlap_program = executable('overlap',
  'all_commands.cpp',
  'build.cpp',
  'doctor.cpp',
  'explain.cpp',
  'grade.cpp',
  'handout.cpp',
  'project.cpp',
  link_with: learner_commands,
  dependencies: grading_dep,
  override_options: quick_to_build,
  install: true,
)

# The launcher starts this one where it will do, so that a first verdict waits for no other command.
learner_program = executable('overlap-learner', 'learner_only.cpp',
  link_with: learner_commands,
  dependencies: course_dep,
  override_options: quick_to_build,
)
