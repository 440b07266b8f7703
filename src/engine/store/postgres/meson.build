if not libpq.found()
  postgres_sources = files('absent.c')
  subdir_done()
endif

foreach name : ['migration', 'schema']
  text = import('fs').read(name + '.sql')
  configure_file(
    input: 'script.h.in',
    output: name + '.h',
    configuration: {'NAME': name, 'TEXT': text.replace('"', '\\"').replace('\n', '\\n')},
  )
endforeach
postgres_sources = files(
  'append.c',
  'dial.c',
  'durability.c',
  'link.c',
  'migration.c',
  'open.c',
  'prune.c',
  'revocations.c',
  'rows.c',
  'session.c',
  'statement.c',
  'world.c',
)
