if not libpq.found()
  postgres_sources = files('absent.c')
  subdir_done()
endif

schema = import('fs').read('schema.sql')
configure_file(
  input: 'schema.h.in',
  output: 'schema.h',
  configuration: {'SCHEMA': schema.replace('"', '\\"').replace('\n', '\\n')},
)
postgres_sources = files(
  'append.c',
  'dial.c',
  'durability.c',
  'link.c',
  'open.c',
  'rows.c',
  'session.c',
  'statement.c',
  'world.c',
)
