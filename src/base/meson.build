# Plain utilities for the daemon and for libterrain.
base = static_library(
  'base',
  'buffer.c',
  'clock.c',
  'endpoint.c',
  'error.c',
  'file.c',
  'log.c',
  'material.c',
  'progress.c',
  'text.c',
  include_directories: includes,
  dependencies: core_dep,
  kwargs: part_of_libterrain,
)
base_dep = declare_dependency(
  link_with: base,
  include_directories: includes,
  dependencies: core_dep,
)
