# Plain utilities for the daemon and for libterrain.
base = static_library(
  'base',
  'buffer.c',
  'clock.c',
  'error.c',
  'material.c',
  'text.c',
  with_daemon ? ['endpoint.c', 'file.c', 'log.c', 'progress.c'] : [],
  include_directories: includes,
  dependencies: core_dep,
  kwargs: part_of_libterrain,
)
base_dep = declare_dependency(
  link_with: base,
  include_directories: includes,
  dependencies: core_dep,
)
