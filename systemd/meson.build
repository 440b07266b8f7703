# One source makes the service and the template for further worlds.
unit_folder = 'lib/systemd/system'
places = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'sysconfdir': '/' / get_option('sysconfdir'), # /etc under any prefix, as the manual says
}
services = {
  'terraind.service': {
    'description': 'Terrain server',
    'name': 'terraind',
    'state': 'terraind',
    'requires': 'Requires=terraind.socket',
  },
  'terraind@.service': {
    'description': 'Terrain server for the world %i',
    'name': '%i',
    'state': 'terraind-%i',
    'requires': '',
  },
}
foreach name, words : services
  configure_file(
    input: 'terraind.service.in',
    output: name,
    configuration: places + words,
    install_dir: unit_folder,
  )
endforeach
install_data('terraind.socket', install_dir: unit_folder)

# Not in place, where it would overwrite an operator's own.
install_data('terraind.ini', install_dir: get_option('datadir') / 'terraind')
