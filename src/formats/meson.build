# The encodings of a chunk, and of text files.
formats_deps = [wire_dep, meshoptimizer, threads, unistring, xxhash]
formats = static_library(
  'formats',
  'agk.c',
  'formats.c',
  'glb.c',
  'meshopt.c',
  'unicode.c',
  dependencies: formats_deps,
)
formats_dep = declare_dependency(link_with: formats, dependencies: formats_deps)
