# Results must be those of separate roundings, and registers are read as one type after another.
ptx_flags = ['-ffp-contract=off', '-fno-strict-aliasing']
# Not the native set, so that a container image built on one server still runs on another.
if host_machine.cpu_family() == 'x86_64' and cxx.get_define('__AVX2__', args: '-march=native') != ''
  ptx_flags += '-march=x86-64-v3'
endif

# Only what runs for every instruction is worth optimising hard.
executor_flags = ['-fno-math-errno', '-fno-trapping-math']
if cxx.get_id() == 'gcc'
  executor_flags += ['-ftree-loop-vectorize', '-fno-tree-slp-vectorize', '-fvect-cost-model=dynamic',
                     '-fpeel-loops', '-fno-tree-loop-distribute-patterns']
endif
ptx_executor = static_library('ptx-executor',
  'access.cpp', 'execute.cpp', 'float_primitives.cpp', 'grid.cpp', 'integer_primitives.cpp',
  'lattice.cpp', 'marks.cpp', 'movers.cpp', 'runner.cpp', 'warp_ops.cpp',
  cpp_args: ptx_flags + executor_flags,
  dependencies: common_dep,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2'],
  pic: true,
)

ptx_library = static_library('ptx',
  'allocate.cpp', 'classify.cpp', 'contract.cpp', 'decode_asynchronous.cpp',
  'decode_collective.cpp', 'decode_comparison.cpp', 'decode_control.cpp', 'decode_conversion.cpp',
  'decode_float.cpp', 'decode_integer.cpp', 'decode_memory.cpp', 'decoder.cpp', 'emitter.cpp',
  'global_memory.cpp', 'halts.cpp', 'hoist.cpp', 'image.cpp', 'lexer.cpp', 'linker.cpp',
  'module.cpp', 'order.cpp', 'parse_body.cpp', 'parse_module.cpp', 'price.cpp', 'print.cpp',
  'rehearsal.cpp', 'special_registers.cpp', 'state.cpp', 'symbols.cpp', 'types.cpp', 'wait.cpp',
  'windows.cpp',
  cpp_args: ptx_flags,
  dependencies: common_dep,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=g'],
  pic: true,
)

ptx_dep = declare_dependency(link_with: [ptx_library, ptx_executor], dependencies: common_dep)
