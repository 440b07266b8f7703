project(
  'terraind',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c17', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')

# Samples must be the same to the last bit on every machine, so nothing may fuse a multiply and
# an add. The other two flags change no result; they let sqrt and lrint be single instructions.
add_project_arguments(
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-D_GNU_SOURCE',
  '-DTERRAIN_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

has_avx2 = host_machine.cpu_family() == 'x86_64'
if has_avx2
  add_project_arguments('-DHAVE_AVX2', language: 'c')
endif

libm = cc.find_library('m')
threads = dependency('threads')
msgpack = dependency('msgpack-c', 'msgpack')
cjson = dependency('libcjson')
libuv = dependency('libuv')
urcu = [dependency('liburcu-memb'), dependency('liburcu-cds')]
inih = dependency('inih')
icu = dependency('icu-uc')
raster_libs = [
  dependency('libpng', include_type: 'system'),
  dependency('libtiff-4', version: '>= 4.5', include_type: 'system'),
  dependency('OpenEXR', version: '>= 3.1', include_type: 'system'),
  dependency('libzip'),
]
xxhash = dependency('libxxhash')
systemd = dependency('libsystemd', required: get_option('systemd'))
sqlite = dependency('sqlite3')
zstd = dependency('libzstd')
sodium = dependency('libsodium')
libmd = dependency('libmd')
meshoptimizer = cc.find_library('meshoptimizer')
http_parser = cc.find_library('http_parser')
wslay = cc.find_library('wslay')
unistring = cc.find_library('unistring')

includes = include_directories('include', 'src')

subdir('clients')
subdir('src')

terraind = executable('terraind', 'src/server/main.c', dependencies: server_dep, install: true)

libterrain = both_libraries(
  'terrain',
  client_sources,
  include_directories: includes,
  link_whole: common,
  dependencies: [libm, msgpack],
  gnu_symbol_visibility: 'hidden',
  soversion: '0',
  install: true,
)
terrain_dep = declare_dependency(
  link_with: libterrain.get_static_lib(),
  include_directories: includes,
  dependencies: [libm, msgpack],
)
install_subdir('include/terrain', install_dir: get_option('includedir'))

terrainctl = executable(
  'terrainctl',
  cli_sources,
  dependencies: [terrain_dep, core_dep, cjson],
  install: true,
)

backend = executable('backend', 'examples/backend.c', dependencies: terrain_dep)

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
