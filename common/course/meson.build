prefix = get_option('prefix')
config = configuration_data({
  'version': meson.project_version(),
  'source_root': meson.project_source_root(),
  'build_root': meson.project_build_root(),
  'installed_program': prefix / get_option('bindir') / 'overlap',
  'installed_data': prefix / data_dir,
  'installed_parts': prefix / parts_dir,
  'installed_headers': prefix / get_option('includedir'),
  'nvcc': nvcc.full_path(),
  'cuda_version': run_command(nvcc, '--version', check: true).stdout().split(', V')[1].split()[0],
  'host_compiler': find_program(cxx.cmd_array()[-1]).full_path(),
  'architectures': ' '.join(run_command(nvcc, '--list-gpu-code', check: true).stdout().split()),
  'virtual_compile_flags': ' '.join(vgpu_compile_flags),
  'virtual_link_flags': ' '.join(vgpu_link_flags),
})
configure_file(input: 'config.hpp.in', output: 'config.hpp', configuration: config)

course_sources = files(
  'answer.cpp',
  'check.cpp',
  'compiler.cpp',
  'dependency_stamp.cpp',
  'files.cpp',
  'frames.cpp',
  'grading/object_review.cpp',
  'grading/vetting.cpp',
  'installation.cpp',
  'lab.cpp',
  'lab_names.cpp',
  'parallel.cpp',
  'part_check.cpp',
  'part_run.cpp',
  'process.cpp',
  'progress.cpp',
  'rubric.cpp',
  'runner.cpp',
  'score.cpp',
  'stack_listing.cpp',
  'symbolize.cpp',
  'target.cpp',
  'workbench.cpp',
)
course_needs = [report_dep, trace_dep, yaml_dep, threads_dep, dependency('dl')]
course_dep = declare_dependency(
  link_with: static_library('course', course_sources,
    dependencies: [course_needs, cuda_headers_dep],
    override_options: quick_to_build,
  ),
  dependencies: course_needs,
)

# What only an instructor needs.
grading_needs = [course_dep, report_files_dep]
grading_dep = declare_dependency(
  link_with: static_library('grading',
    'grading/archive.cpp',
    'grading/grade_store.cpp',
    'grading/gradebook.cpp',
    'grading/grader.cpp',
    'grading/roster.cpp',
    'grading/sandbox.cpp',
    'grading/submission.cpp',
    'grading/system_call_filter.cpp',
    'handout.cpp',
    dependencies: grading_needs,
    override_options: quick_to_build,
  ),
  dependencies: grading_needs,
)
