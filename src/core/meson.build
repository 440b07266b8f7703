# The portable core. It needs only libc, so it is built as strict C17 with no system extensions.
core_args = ['-U_GNU_SOURCE'] + cc.get_supported_arguments('-Wpedantic')
core_includes = include_directories('..')

# Only this file may use AVX2, and it runs only on a processor that has it.
core_avx2 = []
if has_avx2
  core_avx2 += static_library(
    'core_avx2',
    'cells_avx2.c',
    c_args: core_args + ['-mavx2', '-mbmi', '-mbmi2'],
    include_directories: core_includes,
    kwargs: part_of_libterrain,
  )
endif

core = static_library(
  'core',
  'assembler.c',
  'cases.c',
  'cells.c',
  'chunk_table.c',
  'contour.c',
  'crossings.c',
  'joiner.c',
  'lattice.c',
  'lattice/columns.c',
  'lattice/entropy.c',
  'lattice/face.c',
  'lattice/nearest.c',
  'lattice/patch.c',
  'lattice/surface.c',
  'mesh.c',
  'mesher.c',
  'stitcher.c',
  'view_ops.c',
  c_args: core_args,
  include_directories: core_includes,
  link_whole: core_avx2,
  dependencies: libm,
  kwargs: part_of_libterrain,
)
core_dep = declare_dependency(
  link_with: core,
  include_directories: core_includes,
  dependencies: libm,
)
