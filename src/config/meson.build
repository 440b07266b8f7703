# The INI reader, the [server] section and token files. terrainctl uses these, without the engine.
server_config_deps = [formats_dep, unistring]
server_config = static_library(
  'server_config',
  'ini.c',
  'ini_syntax.c',
  'server.c',
  'token.c',
  'values.c',
  dependencies: server_config_deps,
)
server_config_dep = declare_dependency(link_with: server_config, dependencies: server_config_deps)

# The rest of the config file, and the world that it describes.
config_deps = [engine_dep, server_config_dep, lua, mpfr]
config = static_library(
  'config',
  'compare.c',
  'config.c',
  'heightmap.c',
  'recipe/cost.c',
  'recipe/files.c',
  'recipe/library.c',
  'recipe/maps.c',
  'recipe/numbers.c',
  'recipe/operators.c',
  'recipe/order.c',
  'recipe/primitives.c',
  'recipe/result.c',
  'recipe/sandbox.c',
  'recipe/section.c',
  'recipe/stored.c',
  'recipe/tables.c',
  'report.c',
  'solids.c',
  'world.c',
  dependencies: config_deps,
)
config_dep = declare_dependency(link_with: config, dependencies: config_deps)
