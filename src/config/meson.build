# Reads the config file, and builds the world that it describes.
config_deps = [engine_dep, inih]
config = static_library(
  'config',
  'config.c',
  'heightmap.c',
  'ini.c',
  'report.c',
  'solids.c',
  'token.c',
  'values.c',
  'world.c',
  implicit_include_directories: false, # its headers must not hide the system's
  dependencies: config_deps,
)
config_dep = declare_dependency(link_with: config, dependencies: config_deps)
