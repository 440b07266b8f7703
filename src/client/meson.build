client = static_library(
  'client',
  'brush.c',
  'chunk.c',
  'client.c',
  'connection.c',
  'copy.c',
  'edit.c',
  'error.c',
  'gather.c',
  'heartbeat.c',
  'inbox.c',
  'info.c',
  'link.c',
  'log.c',
  'login.c',
  'piece.c',
  'probe.c',
  'ray.c',
  'replies.gen.c',
  'reply.c',
  'requests.c',
  'selection.c',
  'shape.c',
  'subscriptions.c',
  'tcp.c',
  'token.c',
  'view.c',
  dependencies: wire_dep,
  kwargs: part_of_libterrain,
)
# For this project's programs, which use its insides too.
terrain_dep = declare_dependency(link_with: client, dependencies: wire_dep)

sealed = custom_target(
  input: [client, wire, base, core],
  output: 'terrain.o',
  command: [find_program('seal'), find_program('objcopy'), '@OUTPUT@', '@INPUT@', cc.cmd_array()],
)
