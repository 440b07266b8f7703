# Reads the config file, and builds the world that it describes.
config_deps = [engine_dep, unistring]
config = static_library(
  'config',
  'config.c',
  'heightmap.c',
  'ini.c',
  'ini_syntax.c',
  'report.c',
  'solids.c',
  'token.c',
  'values.c',
  'world.c',
  dependencies: config_deps,
)
config_dep = declare_dependency(link_with: config, dependencies: config_deps)
