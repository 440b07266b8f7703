# One folder for each layer, lowest first.

# These layers are linked into one object file, in which only libterrain's calls stay visible.
part_of_libterrain = {
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_lto=false'],
  'pic': true,
}
subdir('core')
subdir('base')
subdir('wire')
subdir('client')

if with_daemon
  subdir('formats')
  subdir('engine')
  subdir('config')
  subdir('server')
  subdir('cli')
endif
