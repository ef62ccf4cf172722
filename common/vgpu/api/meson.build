toolkit_symbols = custom_target('toolkit-symbols',
  output: ['functions.inc', 'per_thread.inc', 'driver_forms.inc', 'driver_errors.inc'],
  command: [find_program('list_symbols.sh'), cuda_include_dir, '@OUTDIR@'],
)
error_lister = custom_target('list-errors',
  input: 'list_errors.cpp',
  output: 'list-errors',
  command: [nvcc, '-nodlink', '-Wno-deprecated-gpu-targets', '@INPUT@', '-o', '@OUTPUT@'],
)
runtime_errors = custom_target('runtime-errors',
  output: 'runtime_errors.inc',
  command: error_lister,
  capture: true,
)

# Apart, to keep its definitions from CUDA's declarations.
refused_functions = static_library('refused', 'refused.cpp', toolkit_symbols,
  override_options: ['optimization=0'],
  pic: true,
)

api_library = static_library('api',
  'address_checks.cpp', 'call.cpp', 'capture.cpp', 'cluster.cpp',
  'command.cpp', 'context.cpp', 'context_events.cpp', 'device.cpp',
  'graph.cpp', 'graph_edges.cpp', 'graph_memory.cpp',
  'graph_update.cpp', 'kernel_run.cpp', 'launch.cpp', 'memory_table.cpp', 'module.cpp',
  'conditional.cpp', 'conditional_run.cpp',
  'order_watcher.cpp', 'peers.cpp', 'rehearsal.cpp', 'runtime.cpp', 'transfer.cpp',
  # Page faults on managed memory.
  'page_watcher.cpp', 'paging.cpp',
  # Launches from the device.
  'child_calls.cpp', 'children.cpp',
  # CUDA's own functions, by subject. README.md says how to add one.
  'entry/aliases.cpp', 'entry/allocation.cpp', 'entry/batches.cpp', 'entry/captures.cpp',
  'entry/contexts.cpp', 'entry/copies.cpp', 'entry/devices.cpp', 'entry/errors.cpp',
  'entry/events.cpp', 'entry/functions.cpp', 'entry/graph_nodes.cpp', 'entry/graphs.cpp',
  'entry/green_contexts.cpp', 'entry/labkit.cpp', 'entry/launches.cpp', 'entry/lookup.cpp',
  'entry/modules.cpp', 'entry/node_properties.cpp', 'entry/nvtx.cpp', 'entry/peer_access.cpp',
  'entry/pointers.cpp', 'entry/pools.cpp', 'entry/registration.cpp', 'entry/sets.cpp',
  'entry/streams.cpp',
  toolkit_symbols, runtime_errors,
  dependencies: [common_dep, cuda_headers_dep],
  pic: true,
)
