# What the daemon and its clients share.
common = static_library(
  'common',
  'base/buffer.c',
  'base/error.c',
  'base/log.c',
  'base/material.c',
  'base/mesh.c',
  'base/text.c',
  'wire/args.c',
  'wire/chunk.c',
  'wire/frame.c',
  'wire/pack.c',
  'wire/rpc.c',
  'wire/value.c',
  include_directories: includes,
  dependencies: [libm, msgpack],
  gnu_symbol_visibility: 'hidden',
)
common_dep = declare_dependency(
  link_with: common,
  include_directories: includes,
  dependencies: [libm, msgpack],
)

# Only these files may use AVX2, and they run only on a processor that has it.
kernels = []
if has_avx2
  kernels += static_library(
    'avx2',
    'field/noise_kernels.c',
    'mesh/kernels_avx2.c',
    c_args: ['-mavx2', '-DBUILDING_AVX2'],
    include_directories: includes,
  )
endif

# Everything that needs no socket.
core_deps = [common_dep, threads, urcu, inih, libpng, xxhash]
core = static_library(
  'core',
  'field/field.c',
  'field/heightmap.c',
  'field/noise.c',
  'field/noise_kernels.c',
  'field/plane.c',
  'field/raster/hgt.c',
  'field/raster/png.c',
  'field/raster/raster.c',
  'field/raster/voids.c',
  'field/samples.c',
  'field/shape.c',
  'field/shapes/box.c',
  'field/shapes/capsule.c',
  'field/shapes/cylinder.c',
  'field/shapes/sphere.c',
  'mesh/cases.c',
  'mesh/kernels.c',
  'mesh/mesher.c',
  'mesh/stitcher.c',
  'world/blocks.c',
  'cache/cache.c',
  'cache/chunks.c',
  'query/line.c',
  'query/ray.c',
  'query/triangles.c',
  'query/walker.c',
  'view/region.c',
  'jobs/pool.c',
  'config/config.c',
  'config/ini.c',
  'config/values.c',
  'config/world.c',
  link_with: kernels,
  dependencies: core_deps,
)
core_dep = declare_dependency(link_with: core, dependencies: core_deps)

server = static_library(
  'server',
  'server/call.c',
  'server/connection.c',
  'server/methods/chunk.c',
  'server/methods/hello.c',
  'server/methods/ray.c',
  'server/methods/stats.c',
  'server/server.c',
  'server/task.c',
  dependencies: [core_dep, libuv],
)
server_dep = declare_dependency(link_with: server, dependencies: [core_dep, libuv])

client_sources = files(
  'client/chunk.c',
  'client/client.c',
  'client/info.c',
  'client/ray.c',
  'client/reply.c',
  'client/socket.c',
)
cli_sources = files(
  'cli/chunk.c',
  'cli/export.c',
  'cli/info.c',
  'cli/main.c',
  'cli/obj.c',
  'cli/output.c',
  'cli/parameters.c',
  'cli/ray.c',
)
