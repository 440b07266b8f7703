support = static_library(
  'support',
  'support/contours.c',
  'support/daemon.c',
  'support/edits.c',
  'support/host.c',
  'support/lattice.c',
  'support/layout.c',
  'support/process.c',
  'support/skips.c',
  'support/soup.c',
  'support/test.c',
  'support/trickle.c',
  'support/viewer.c',
  'support/world.c',
  dependencies: [server_dep, cmocka],
)
support_dep = declare_dependency(
  link_with: support,
  link_args: [
    '-Wl,--wrap=_skip,--wrap=_cmocka_run_group_tests',
    cc.get_supported_link_arguments('-fuse-ld=lld'), # it links these many programs faster
  ],
  include_directories: '.',
  dependencies: [terrain_dep, server_dep, cmocka],
)

test_env = {
  'TERRAIND': terraind.full_path(),
  'TERRAINCTL': terrainctl.full_path(),
  'SANITIZE': get_option('b_sanitize'),
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  # The programs join their threads, so there is nothing to wait for at exit.
  'TSAN_OPTIONS': 'halt_on_error=1:atexit_sleep_ms=0:suppressions='
  + meson.current_source_dir() / 'tsan.supp',
  'PYTHONDONTWRITEBYTECODE': '1',
}

# About how many seconds each takes. The longest start first, so that none is left to run alone.
long_tests = {
  'e2e/outages': 50,
  'typescript/game': 45,
  'e2e/replication': 40,
  'e2e/heightmaps': 40,
  'e2e/pruning': 35,
  'e2e/edits': 35,
  'e2e/storage': 35,
  'e2e/recipes': 35,
  'e2e/balancer': 30,
  'e2e/database': 30,
  'e2e/watch': 25,
  'engine/store/faults': 25,
  'e2e/migration': 25,
  'e2e/greedy': 20,
  'e2e/cutoffs': 20,
  'e2e/sharing': 20,
  'e2e/load': 20,
  'e2e/freeing': 20,
  'e2e/bounds': 15,
  'e2e/keepalive': 15,
  'client/token': 15,
  'typescript/token': 15,
  'typescript/heartbeat': 10,
}

# Those in the `threads` suite are worth running under ThreadSanitizer.
unit_tests = {
  'base/text': [],
  'wire/frame': [],
  'wire/pack': [],
  'engine/field/field': [],
  'engine/field/form': [],
  'engine/field/heightmap': [],
  'engine/field/recipe': [],
  'engine/field/shapes': [],
  'core/cases': [],
  'core/cells': [],
  'core/lattice': [],
  'core/lattice_chunks': [],
  'core/seams': [],
  'engine/store/faults': [],
  'engine/store/records': [],
  'engine/ground/revision_map': [],
  'engine/ground/brick': [],
  'engine/edit/edits': [],
  'engine/edit/revert': [],
  'engine/edit/rules': [],
  'engine/edit/sculpting': [],
  'engine/cache/cache': ['threads'],
  'engine/query/batch': [],
  'engine/query/move': [],
  'engine/query/ray': [],
  'engine/query/surface': [],
  'engine/query/sweep': [],
  'engine/query/walker': [],
  'engine/query/wide': [],
  'engine/view/buildings': [],
  'engine/view/lattice': [],
  'engine/view/plan': [],
  'cli/region': [],
  'engine/jobs/pool': ['threads'],
  'engine/revocation': ['threads'],
  'engine/world': ['threads'],
  'config/config': [],
  'config/ini': [],
  'config/recipe': [],
  'client/calls': [],
  'client/client': ['threads'],
  'client/heartbeat': [],
  'client/lattice': [],
  'client/names': [],
  'client/network': ['threads'],
  'client/rules': [],
  'client/token': [],
  'client/view': ['threads'],
}
extra_sources = {
  'cli/region': '../src/cli/region.c',
  'client/lattice': 'support/relay.c',
  'engine/field/recipe': 'support/graphs.c',
  'engine/revocation': 'support/disk.c',
  'engine/store/faults': 'support/disk.c',
  'engine/store/records': 'support/disk.c',
  'engine/view/buildings': 'support/player.c',
  'engine/view/plan': 'support/player.c',
}
unit_programs = {}
foreach name, suites : unit_tests
  sources = [name + '_test.c', extra_sources.get(name, [])]
  program = executable(name.underscorify(), sources, dependencies: support_dep)
  unit_programs += {name: program}
  test(
    name,
    program,
    suite: ['unit'] + suites,
    env: test_env,
    depends: terraind,
    priority: long_tests.get(name, 0),
    timeout: 240,
  )
endforeach

core_test = executable('core_standalone', 'core/standalone_test.c', dependencies: core_dep)
test('core/standalone', core_test, suite: 'unit', env: test_env)

vectors_test = executable(
  'core_lattice_vectors',
  'core/lattice_vectors_test.c',
  dependencies: support_dep,
)
vectors = meson.project_source_root() / 'proto/lattice'
test('core/lattice_vectors', vectors_test, args: vectors, suite: 'unit', env: test_env, timeout: 240)

frozen_test = executable('config_frozen', 'config/frozen_test.c', dependencies: support_dep)
test('config/frozen', frozen_test, args: files('fixtures/recipes.txt'), suite: 'unit', env: test_env)

# e2e/tls runs this, beside a daemon and HAProxy.
tls_test = executable('client_tls', 'client/tls_test.c', dependencies: support_dep)

memory_test = executable(
  'server_memory',
  'server/memory_test.c',
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc',
  dependencies: support_dep,
)
test('server/memory', memory_test, suite: 'unit', env: test_env, timeout: 240)

bare_engine = executable(
  'bare_engine',
  'support/bare_engine.c',
  'support/disk.c',
  include_directories: '.',
  dependencies: server_dep,
)

# Debian's modules belong to its own Python, which need not be the first on the PATH.
python = find_program('/usr/bin/python3', 'python3')
pytest = [python.full_path(), '-m', 'pytest', '-q', '-rfEs', '-p', 'no:cacheprovider']
test('generated files', find_program('../scripts/generate'), args: '--check', suite: 'unit')
report_skips = find_program('support/skips.sh')
end_to_end_tests = {
  'protocol': [],
  'limits': ['threads'],
  'programs': [],
  'access': [],
  'cutoffs': ['threads'],
  'database': [],
  'edit_arguments': [],
  'edits': ['threads'],
  'grant': [],
  'examples': [],
  'freeing': [],
  'greedy': [],
  'players': ['threads'],
  'heightmaps': [],
  'balancer': [],
  'ascii_grids': [],
  'height_units': [],
  'tiles': [],
  'materials': [],
  'bounds': [],
  'buildings': ['threads'],
  'keepalive': [],
  'lattice': [],
  'layers': [],
  'manual': [],
  'linking': [],
  'migration': [],
  'load': [],
  'movement': ['threads'],
  'operations': ['threads'],
  'outages': [],
  'package': ['package'],
  'prefabs': ['threads'],
  'pruning': ['threads'],
  'queries': ['threads'],
  'recipes': [],
  'replication': [],
  'revert': [],
  'sharing': ['threads'],
  'skips': [],
  'slices': [],
  'spawn': [],
  'sqlite': [],
  'storage': [],
  'tls': [],
  'undo': [],
  'units': [],
  'lattice_views': ['threads'],
  'views': ['threads'],
  'watch': ['threads'],
  'web': [],
}
foreach name, suites : end_to_end_tests
  test(
    'e2e/' + name,
    report_skips,
    args: [pytest, files('e2e' / name + '_test.py')],
    suite: ['e2e'] + suites,
    env: test_env,
    priority: long_tests.get('e2e/' + name, 0),
    depends: [
      terraind,
      terrainctl,
      backend,
      bare_engine,
      tls_test,
      unit_programs['engine/store/records'],
      libterrain.get_shared_lib(),
    ],
    timeout: name == 'package' ? 600 : 240, # it builds a clone
  )
endforeach

if has_viewer
  foreach name : [
    'client',
    'formats',
    'heartbeat',
    'lattice',
    'rules',
    'token',
    'vectors',
    'viewer',
    'walks',
  ]
    test(
      'typescript/' + name,
      report_skips,
      args: [files('../clients/test/run'), name],
      suite: name == 'viewer' ? 'viewer' : 'typescript',
      env: test_env,
      depends: [terraind, terrainctl],
      priority: long_tests.get('typescript/' + name, 0),
      timeout: 240,
    )
  endforeach
  test(
    'typescript/game',
    report_skips,
    args: [files('../examples/game/build'), 'test'],
    suite: 'typescript',
    env: test_env,
    depends: terraind,
    priority: long_tests['typescript/game'],
    timeout: 400,
  )
else
  test('typescript (needs the viewer)', skipped, args: skipped_args, suite: 'typescript')
endif

subdir('bench')
subdir('fuzz')
