toolkit_symbols = custom_target('toolkit-symbols',
  output: ['functions.inc', 'per_thread.inc', 'driver_forms.inc', 'driver_errors.inc'],
  command: [find_program('api/list_symbols.sh'), cuda_include_dir, '@OUTDIR@'],
)
error_lister = custom_target('list-errors',
  input: 'api/list_errors.cpp',
  output: 'list-errors',
  command: [nvcc, '-nodlink', '-Wno-deprecated-gpu-targets', '@INPUT@', '-o', '@OUTPUT@'],
)
runtime_errors = custom_target('runtime-errors',
  output: 'runtime_errors.inc',
  command: error_lister,
  capture: true,
)

# Apart, to keep its definitions from CUDA's declarations.
refused_functions = static_library('refused', 'api/refused.cpp', toolkit_symbols,
  override_options: ['optimization=0'],
  pic: true,
)

vgpu_library = shared_library('overlap-vgpu',
  'api/call.cpp', 'api/capture.cpp', 'api/command.cpp', 'api/context.cpp', 'api/gpu.cpp',
  'api/graph.cpp', 'api/graph_update.cpp', 'api/junction.cpp', 'api/kernel_run.cpp',
  'api/memory_table.cpp', 'api/module.cpp', 'api/transfer.cpp',
  'api/entry/aliases.cpp', 'api/entry/allocation.cpp', 'api/entry/batches.cpp',
  'api/entry/captures.cpp',
  'api/entry/contexts.cpp', 'api/entry/copies.cpp', 'api/entry/device.cpp', 'api/entry/errors.cpp',
  'api/entry/events.cpp', 'api/entry/functions.cpp', 'api/entry/graph_nodes.cpp',
  'api/entry/graphs.cpp', 'api/entry/green_contexts.cpp', 'api/entry/launches.cpp',
  'api/entry/lookup.cpp', 'api/entry/modules.cpp', 'api/entry/node_properties.cpp',
  'api/entry/nvtx.cpp', 'api/entry/pointers.cpp', 'api/entry/pools.cpp',
  'api/entry/registration.cpp', 'api/entry/sets.cpp', 'api/entry/streams.cpp',
  toolkit_symbols, runtime_errors,
  dependencies: [cuda_headers_dep, host_dep, ordering_dep, ptx_dep, scheduler_dep, dependency('dl')],
  link_whole: refused_functions,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  install: true,
  install_dir: parts_dir,
)

# The executor reads PTX as text. CUDA 12.8 and 13 both take this spelling.
vgpu_compile_flags += ['-Xfatbin', '-compress=false']
