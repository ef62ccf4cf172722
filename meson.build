project('overlap-labs', 'cpp',
  version: '0.7.0',
  meson_version: '>=1.0.0',
  # A learner waits for the first build, so it reads each header once and optimises only what is hot.
  default_options: [
    'cpp_std=c++20', 'warning_level=2', 'optimization=1', 'debug=false', 'unity=on', 'unity_size=100',
  ],
)

fs = import('fs')
cxx = meson.get_compiler('cpp')
# Designated initialisers leave the other members at their defaults on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
# A package holds its programs in one folder, and their libraries in lib/ there. The older kind of
# search path also serves the libraries that those need in turn.
add_project_link_arguments('-Wl,-rpath,$ORIGIN/lib', '-Wl,--disable-new-dtags', language: 'cpp')

# nvcc is driven by the tool, so that `check`, `grade` and these targets share one set of flags.
nvcc_path = find_program(get_option('nvcc')).full_path()
host_compiler = find_program(cxx.cmd_array()[-1]).full_path()
nvcc = [nvcc_path, '-ccbin', host_compiler]
nvcc_report = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr()
cuda_include_dir = nvcc_report.split(' INCLUDES="-I')[1].split('"')[0]
cuda_headers_dep = declare_dependency(compile_args: ['-isystem', cuda_include_dir])

fmt_dep = dependency('fmt', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')
yaml_dep = dependency('yaml-cpp', include_type: 'system')
gtest_dep = dependency('gtest', include_type: 'system')
gtest_main_dep = dependency('gtest_main', include_type: 'system')
benchmark_dep = dependency('benchmark', include_type: 'system')
threads_dep = dependency('threads')
zlib_dep = dependency('zlib', include_type: 'system')
crypto_dep = dependency('libcrypto', include_type: 'system')

# Only an instructor needs these. Without them the rest is built, and `grade` says what it lacks.
archive_dep = dependency('libarchive', required: false, include_type: 'system')
seccomp_dep = dependency('libseccomp', required: false, include_type: 'system')
can_grade = archive_dep.found() and seccomp_dep.found()

data_dir = get_option('datadir') / 'overlap-labs'
parts_dir = get_option('libdir') / 'overlap-labs'

subdir('common')
subdir('labs')
subdir('drills')
if fs.is_dir('tests')
  subdir('tests')
endif
