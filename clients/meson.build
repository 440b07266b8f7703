# The viewer is bundled by esbuild and built into the daemon. It has the client in it, and so the
# portable core as WebAssembly.
npm = find_program('npm', required: get_option('viewer'))
is_required = get_option('viewer').enabled()
has_viewer = (
  npm.found()
  and run_command(files('wasm/build'), '--check-tools', check: is_required).returncode() == 0
  and run_command(files('install'), check: is_required).returncode() == 0
)
summary('viewer', has_viewer, bool_yn: true)

viewer_header = []
viewer_args = []
if has_viewer
  viewer_bundle = custom_target(
    'viewer',
    input: ['viewer/main.ts', 'viewer/viewer.css', 'viewer/viewer.html'],
    output: ['viewer.js', 'viewer.css', 'viewer.html', 'bundle.h'],
    depfile: 'viewer.d',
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

# wasm/build compiles this file. The target tells clang-tidy and editors where its headers are.
static_library(
  'wasm_exports',
  'wasm/exports.c',
  include_directories: includes,
  build_by_default: false,
)
