# The viewer is bundled by esbuild and built into the daemon.
npm = find_program('npm', required: get_option('viewer'))
has_viewer = (
  npm.found()
  and run_command(files('install'), check: get_option('viewer').enabled()).returncode() == 0
)
summary('viewer', has_viewer, bool_yn: true)

viewer_header = []
viewer_args = []
if has_viewer
  viewer_bundle = custom_target(
    'viewer',
    input: ['viewer/main.ts', 'viewer/viewer.css', 'viewer/viewer.html'],
    output: ['viewer.js', 'viewer.css', 'viewer.html', 'bundle.h'],
    depend_files: files(
      'package-lock.json',
      'src/calls.gen.ts',
      'src/client.ts',
      'src/heartbeat.ts',
      'src/index.ts',
      'src/login.ts',
      'src/mesh.ts',
      'src/messages.gen.ts',
      'src/protocol.ts',
      'src/reads.gen.ts',
      'src/session.ts',
      'src/transport.ts',
      'src/view.ts',
      'src/watch.ts',
      'viewer/cursor.ts',
      'viewer/flight.ts',
      'viewer/ground.ts',
      'viewer/hud.ts',
      'viewer/stage.ts',
    ),
    command: [files('viewer/bundle'), '@OUTDIR@'],
  )
  viewer_header = viewer_bundle[3]
  viewer_args = ['-DHAVE_VIEWER']
endif

viewer = static_library(
  'viewer',
  '../src/server/assets.c',
  viewer_header,
  c_args: viewer_args,
  include_directories: includes,
)
