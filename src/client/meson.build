if is_windows
  system_sources = ['system/win32.c']
  system_libraries = [cc.find_library('ws2_32'), cc.find_library('bcrypt')]
else
  system_sources = ['system/posix.c']
  system_libraries = []
endif
if is_windows and not get_option('tls').disabled()
  system_sources += ['system/certificate.c', 'system/schannel.c']
  system_libraries += [cc.find_library('secur32'), cc.find_library('crypt32')]
else
  system_sources += openssl.found() ? 'system/openssl.c' : 'system/no_tls.c'
  system_libraries += openssl
endif

client = static_library(
  'client',
  'authorities.c',
  'brush.c',
  'call.c',
  'chunk.c',
  'client.c',
  'connection.c',
  'copy.c',
  'edit.c',
  'error.c',
  'gather.c',
  'have.c',
  'heartbeat.c',
  'held.c',
  'inbox.c',
  'info.c',
  'lattice.c',
  'link.c',
  'log.c',
  'login.c',
  'mesh.c',
  'move.c',
  'pending.c',
  'piece.c',
  'probe.c',
  'ray.c',
  'replies.gen.c',
  'reply.c',
  'requests.c',
  'selection.c',
  'settings.c',
  'shape.c',
  'subscriptions.c',
  'tcp.c',
  'token.c',
  'view.c',
  'view_state.c',
  system_sources,
  dependencies: [wire_dep, system_libraries],
  kwargs: part_of_libterrain,
)
# For this project's programs, which use its insides too.
terrain_dep = declare_dependency(link_with: client, dependencies: [wire_dep, system_libraries])

# The tools for this work only on ELF files, which Windows and macOS do not use.
is_sealed = cc.get_define('__ELF__') != ''
if is_sealed
  sealed = custom_target(
    input: [client, wire, base, core],
    output: 'terrain.o',
    command: [find_program('seal'), find_program('objcopy'), '@OUTPUT@', '@INPUT@', cc.cmd_array()],
  )
endif
