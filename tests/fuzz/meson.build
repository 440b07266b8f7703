# Each corpus, and the target that reads it.
corpora = {
  'message': 'socket',
  'web': 'socket',
  'config': 'config',
  'heightmap': 'heightmap',
  'recipe': 'recipe',
  'brick': 'brick',
  'prefab': 'prefab',
  'lattice': 'lattice',
  'client': 'client',
  'token': 'token',
}
foreach name, target : corpora
  program = executable(
    'fuzz_' + name,
    [target + '.c'] + (get_option('fuzz') ? [] : ['replay.c']),
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
    dependencies: support_dep,
  )
  corpus = meson.current_source_dir() / 'corpus' / name
  test('fuzz/' + name, program, args: corpus, suite: 'fuzz', env: test_env, timeout: 240)
endforeach
