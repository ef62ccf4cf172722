# How a program is built so that the virtual GPU sees its host side. The thread sanitizer's hooks
# report loads and stores, and this folder supplies them in place of the sanitizer's runtime.
vgpu_compile_flags = [
  # Else the compiler expands these in place, after it has put in the hooks.
  '-include', 'string.h',
  '-D__builtin_memset=memset', '-D__builtin_memcpy=memcpy', '-D__builtin_memmove=memmove',
  '-Xcompiler', '-fno-builtin,-U_FORTIFY_SOURCE',
  '-Xcompiler', '-fsanitize=thread,-U__SANITIZE_THREAD__,-Wno-tsan,-fno-plt',
  '-Xcompiler', '--param=tsan-instrument-func-entry-exit=0,--param=tsan-distinguish-volatile=1',
  # Each call keeps a return address of its own, and so its line.
  '-Xcompiler', '-fno-optimize-sibling-calls,-fno-crossjumping,-fno-tree-tail-merge,-fno-ipa-icf',
]

vgpu_link_flags = ['-pthread']
