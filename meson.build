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
  cc.get_supported_arguments(
    '-ffp-contract=off',
    '-fno-math-errno',
    '-fno-trapping-math',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wvla',
  ),
  '-D_GNU_SOURCE',
  '-DTERRAIN_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

is_windows = host_machine.system() == 'windows'
if is_windows
  add_project_arguments(
    '-D_WIN32_WINNT=0x0A00',
    '-DWIN32_LEAN_AND_MEAN',
    '-D_CRT_SECURE_NO_WARNINGS',
    '-D__USE_MINGW_ANSI_STDIO=1',
    language: 'c',
  )
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# On Windows, GCC does not align the stack as AVX needs.
has_avx2 = host_machine.cpu_family() == 'x86_64' and not is_windows
if has_avx2
  add_project_arguments('-DHAVE_AVX2', language: 'c')
endif

includes = include_directories('include', 'src')
libm = cc.find_library('m', required: false)
msgpack = dependency('msgpack-c', 'msgpack')
xxhash = dependency('libxxhash')
openssl = dependency('', required: false)
if not is_windows
  openssl = dependency('openssl', version: '>= 1.1.1', required: get_option('tls'))
endif

# A game that takes this as a subproject gets libterrain alone, and needs no more than the above.
with_daemon = not meson.is_subproject()
if with_daemon
  threads = dependency('threads')
  cjson = dependency('libcjson')
  libuv = dependency('libuv')
  urcu = [dependency('liburcu-memb'), dependency('liburcu-cds')]
  libpng = dependency('libpng', include_type: 'system')
  raster_libs = [
    libpng,
    dependency('libtiff-4', version: '>= 4.5', include_type: 'system'),
    dependency('OpenEXR', version: '>= 3.1', include_type: 'system'),
    dependency('libjpeg', include_type: 'system'),
    dependency('libwebp'),
    dependency('libwebpdemux'),
    dependency('libexif'),
    dependency('libzip'),
  ]
  systemd = dependency('libsystemd', required: get_option('systemd'))
  sqlite = dependency('sqlite3')
  libpq = dependency('libpq', required: get_option('postgres'), include_type: 'system')
  zlib = dependency('zlib')
  zstd = dependency('libzstd')
  nettle = dependency('nettle')
  lua = dependency('lua5.4', 'lua-5.4', 'lua', version: ['>= 5.4', '< 5.5'], include_type: 'system')
  mpfr = dependency('mpfr', version: '>= 4')
  meshoptimizer = cc.find_library('meshoptimizer')
  http_parser = cc.find_library('http_parser', has_headers: 'http_parser.h', required: false)
  if not http_parser.found()
    error(
      'terraind needs the http-parser library, which llhttp does not replace.',
      'Its package is libhttp-parser-dev on Debian, and http-parser-devel on Fedora.',
    )
  endif
  wslay = cc.find_library('wslay')
  unistring = cc.find_library('unistring')
  # glibc's own grows slow and wasteful as the cache turns over. A sanitizer brings another.
  allocator = []
  if get_option('b_sanitize') == 'none'
    allocator = declare_dependency(
      dependencies: dependency('jemalloc', version: '>= 5.3'),
      compile_args: '-DHAVE_JEMALLOC',
      link_args: '-Wl,--export-dynamic-symbol=malloc_conf',
    )
  endif
  subdir('clients')
endif
subdir('src')

if not is_sealed
  libterrain_dep = declare_dependency(link_with: client, include_directories: 'include')
  meson.override_dependency('libterrain', libterrain_dep)
  subdir_done()
endif

libterrain = both_libraries(
  'terrain',
  sealed,
  link_language: 'c',
  dependencies: [libm, msgpack, openssl],
  version: meson.project_version(),
  install: with_daemon,
)
libterrain_dep = declare_dependency(
  link_with: libterrain.get_static_lib(),
  include_directories: 'include',
)
meson.override_dependency('libterrain', libterrain_dep)
if not with_daemon
  subdir_done()
endif

terraind = executable(
  'terraind',
  daemon_sources,
  dependencies: server_dep,
  install: true,
)
terrainctl = executable(
  'terrainctl',
  cli_sources,
  dependencies: [terrain_dep, formats_dep, server_config_dep, cjson, libpng],
  install: true,
)
backend = executable('backend', 'examples/backend.c', dependencies: [libterrain_dep, libm])

# msgpack is named as a flag, so that its own .pc file is not needed to use the shared library.
import('pkgconfig').generate(
  name: 'libterrain',
  description: 'The C client of terraind',
  libraries: '-L${libdir} -lterrain'.split(),
  libraries_private: [msgpack.name() == 'msgpack' ? '-lmsgpackc' : '-lmsgpack-c', '-lm']
  + (openssl.found() ? ['-lssl', '-lcrypto'] : []),
)
manual = get_option('datadir') / 'doc/terraind'
install_subdir('include/terrain', install_dir: get_option('includedir'))
install_man('man/terrainctl.1', 'man/terraind.8')
install_data('CHANGELOG.md', 'README.md', install_dir: manual)
install_subdir('docs', install_dir: manual)
install_subdir('proto/lattice', install_dir: manual / 'proto')
# By name, since running a config leaves its world and tokens beside it.
foreach file : [
  'configs/empty.ini',
  'configs/fleet/haproxy.cfg',
  'configs/fleet/terraind.ini',
  'configs/heightmap.ini',
  'configs/island.ini',
  'configs/island.lua',
  'configs/noise.ini',
  'configs/plane.ini',
  'configs/planet.ini',
  'configs/planet.lua',
  'configs/sky.ini',
  'configs/sky.lua',
  'configs/volcano.ini',
  'configs/volcano.lua',
  'configs/volcano.png',
  'examples/backend.c',
  'proto/README.md',
  'proto/lattice-views.md',
  'proto/lattice.md',
  'proto/prefab.md',
]
  install_data(file, install_dir: manual / import('fs').parent(file))
endforeach
subdir('systemd')

cmocka = dependency('cmocka', required: get_option('tests'))
skipped = find_program('sh')
skipped_args = ['-c', 'exit 77']
if cmocka.found()
  subdir('tests')
elif not get_option('tests').disabled()
  test('all (needs cmocka)', skipped, args: skipped_args)
endif
