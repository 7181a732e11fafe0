project('example', 'c')

here = meson.current_build_dir()
kernels = custom_target(
  'kernels',
  output: ['kernels.h', 'clip.ptx', 'scale.ptx'],
  depfile: 'kernels.d',
  command: [
    find_program('ptxbuild'), '-C', meson.current_source_dir(),
    'build', '--out-dir', here, '--depfile', here / 'kernels.d',
  ],
)
executable('app', 'c/main.c', kernels[0])
