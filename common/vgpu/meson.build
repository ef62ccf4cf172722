vgpu_library = shared_library('overlap-vgpu',
  dependencies: [host_dep, ordering_dep, ptx_dep, scheduler_dep, dependency('dl')],
  link_whole: [api_library, refused_functions],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  install: true,
  install_dir: parts_dir,
)

# The executor reads PTX as text. CUDA 12.8 and 13 both take this spelling.
vgpu_compile_flags += ['-Xfatbin', '-compress=false']
