# The protocol's coding for the daemon and for libterrain.
wire = static_library(
  'wire',
  'args.c',
  'chunk.c',
  'digest.c',
  'frame.c',
  'messages.gen.c',
  'pack.c',
  'protocol.gen.c',
  'rpc.c',
  'value.c',
  include_directories: includes,
  dependencies: [base_dep, msgpack, xxhash.partial_dependency(compile_args: true)],
  kwargs: part_of_libterrain,
)
wire_dep = declare_dependency(
  link_with: wire,
  include_directories: includes,
  dependencies: [base_dep, msgpack],
)
