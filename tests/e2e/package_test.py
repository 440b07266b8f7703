"""A fresh clone: the README's commands, its packages, and libterrain in other people's builds."""

import contextlib
import os
import re
import subprocess
import urllib.request

import pytest
from daemon import PLANE, ROOT, TERRAINCTL, TERRAIND, Client

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="there is nothing to clone")

PROGRAM = r"""
#include <stdio.h>
#include <terrain/terrain.h>

int buffer_append(void) { return 0; } /* a name that libterrain uses inside */

int main(int argc, char **argv)
{
    TerrainOptions options = {argv[argc - 1], NULL, 0, false};
    TerrainError error;
    TerrainClient *client = terrain_connect(&options, &error);
    if (!client)
        return puts(error.message) < 0;
    TerrainRay down = {{0, 9, 0}, {0, -1, 0}, 20};
    printf("%g\n", terrain_ray(client, &down, NULL, NULL)->hit->position.y);
    return buffer_append();
}
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The tests that use this come first, since `built` removes it."""
    folder = tmp_path_factory.mktemp("clone") / "with a space"
    run("git", "clone", "-q", ROOT.as_uri(), folder)
    return folder


@contextlib.contextmanager
def serving(command, folder):
    """Runs a shell command that starts a daemon, but on a free port, and gives that port."""
    shell = ["bash", "-c", f"exec {command} --listen 127.0.0.1:0"]
    with subprocess.Popen(shell, cwd=folder, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            said = daemon.stdout.readline()
            assert said.startswith("listening on 127.0.0.1:")
            yield int(said.split(":")[-1])
        finally:
            daemon.terminate()
    assert daemon.returncode == 0


def readme_commands(clone):
    """Returns the lines of the README's shell blocks, and the commands in its sentences."""
    text = (clone / "README.md").read_text()
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S))
    lines = [line.split("#")[0].strip() for line in blocks.splitlines()]
    return lines + re.findall(r"`((?:scripts|build)/[^`]+)`", text)


def test_the_readme_commands_work_in_a_fresh_clone(clone):
    first, second, *others = readme_commands(clone)
    clients = [command for command in others if command.startswith("build/")]
    with serving(first, clone) as port:
        assert Client(port).chunk(0, 0, -1, 0)["triangles"] > 0
        env = os.environ | dict(TERRAIN_SERVER=f"127.0.0.1:{port}", BROWSER="true")
        assert len(clients) >= 5
        for command in clients:
            assert run("bash", "-c", command, cwd=clone, env=env)

    # The two scripts share a build folder, and each must work after the other.
    said = run("bash", "-c", f"{second} base/text", cwd=clone)
    assert re.search(r"^[1-9]\d* passed, 0 failed, 0 skipped\n\Z", said, re.M)
    (configured,) = [command for command in others if command.startswith(f"{first} --config")]
    with serving(configured, clone) as port:
        assert Client(port).ground(0, 0) > 0


def test_a_relative_config_starts_at_the_callers_folder(clone, tmp_path):
    (tmp_path / "checkout").symlink_to(clone)
    (tmp_path / "mine.ini").write_text(PLANE)
    with serving("checkout/scripts/run --config mine.ini", tmp_path) as port:
        assert Client(port).ground(0, 0) == 0.5
    assert (tmp_path / "mine.data").is_dir()


@pytest.fixture(scope="module")
def built(clone, tmp_path_factory):
    """The unpacked .deb, and the npm package. The clone is gone."""
    folder = tmp_path_factory.mktemp("packages")
    # The package takes the objects that scripts/run compiled, which saves a second build.
    (clone / "build").mkdir(exist_ok=True)
    (clone / "build-package").symlink_to("build")
    deb, npm = run(clone / "scripts/package", "--only", "deb,npm", folder).split()
    run("rm", "-r", "-f", clone)
    run("dpkg-deb", "--extract", deb, folder / "root")
    return folder / "root", npm


def test_the_deb_serves_edits_and_shows_the_viewer(built, tmp_path):
    root, _ = built
    config = ["--config", root / "etc/terraind/terraind.ini", "--data", tmp_path]
    command = [root / "usr/bin/terraind", *config, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd="/") as daemon:
        try:
            address = daemon.stdout.readline().split()[-1]
            dug = run(root / "usr/bin/terrainctl", "dig", "0,-90,0", "--server", address, *config)
            assert re.search(r"revision +1", dug)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"WebGL" in direct.open(f"http://{address}/viewer.js").read()
        finally:
            daemon.terminate()
    assert "ExecStart=/usr/bin/terraind --config /etc/terraind/%i.ini" in (
        (root / "usr/lib/systemd/system/terraind@.service").read_text()
    )


def test_the_manual_pages_name_every_command_and_flag():
    for program, page in (TERRAIND, "terraind.8"), (TERRAINCTL, "terrainctl.1"):
        text = (ROOT / "man" / page).read_text().replace("\\-", "-")
        names = re.findall(r"^  (\S+?),? ", run(program, "--help"), re.M)
        assert names and [name for name in names if name not in text] == []


@pytest.mark.parametrize(
    "compiler, suffix, static", [("cc", "c", []), ("c++", "cc", []), ("cc", "c", ["--static"])]
)
def test_a_program_builds_by_pkg_config(built, start, tmp_path, compiler, suffix, static):
    root, _ = built
    (libraries,) = root.glob("usr/lib/*/libterrain.a")
    env = os.environ | dict(
        PKG_CONFIG_PATH=libraries.parent / "pkgconfig",
        PKG_CONFIG_SYSROOT_DIR=root,
        LD_LIBRARY_PATH="" if static else libraries.parent,
    )
    flags = run("pkg-config", "--cflags", "--libs", *static, "libterrain", env=env).split()
    source, program = tmp_path / f"game.{suffix}", tmp_path / "game"
    source.write_text(PROGRAM)
    run(
        compiler,
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        source,
        "-o",
        program,
        *static,
        *flags,
    )
    assert run(program, f"127.0.0.1:{start(PLANE).port}", env=env) == "0.5\n"


def test_the_libraries_show_only_their_public_symbols(built):
    (static,) = built[0].glob("usr/lib/*/libterrain.a")
    shared = static.with_suffix(".so")
    assert "[libterrain.so.0]" in run("readelf", "-d", shared)
    for options in ["-g", static], ["-D", shared]:
        names = re.findall(r"^\w+ \w (\w+)", run("nm", "--defined-only", *options), re.M)
        assert names and [name for name in names if not name.startswith("terrain_")] == []


def test_a_game_takes_libterrain_alone_as_a_subproject(start, tmp_path):
    (tmp_path / "subprojects").mkdir()
    run("git", "clone", "-q", ROOT.as_uri(), tmp_path / "subprojects/terraind")
    (tmp_path / "game.c").write_text(PROGRAM)
    (tmp_path / "meson.build").write_text(
        "project('game', 'c')\n"
        "executable('game', 'game.c', dependencies: dependency('libterrain', fallback: 'terraind'))"
    )
    said = run("meson", "setup", "build", "--force-fallback-for=libterrain", cwd=tmp_path)
    assert "libuv" not in said and "npm" not in said
    run("ninja", "-C", tmp_path / "build")
    assert run(tmp_path / "build/game", f"127.0.0.1:{start(PLANE).port}") == "0.5\n"


@pytest.mark.parametrize("options", [[], ["-DBUILD_SHARED_LIBS=ON", "-DTERRAIN_TLS=OFF"]])
def test_a_game_takes_libterrain_with_cmake(start, tmp_path, options):
    (tmp_path / "terraind").symlink_to(ROOT)
    (tmp_path / "game.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(game C)\nadd_subdirectory(terraind)\n"
        "add_executable(game game.c)\ntarget_link_libraries(game PRIVATE terrain::terrain)\n"
    )
    run("cmake", "-B", "build", "-G", "Ninja", *options, cwd=tmp_path)
    run("ninja", "-C", tmp_path / "build")
    port = start(PLANE).port
    env = os.environ | dict(LD_LIBRARY_PATH="")  # Meson points it at its own libterrain
    assert run(tmp_path / "build/game", f"127.0.0.1:{port}", env=env) == "0.5\n"
    said = run(tmp_path / "build/game", f"tls://127.0.0.1:{port}", env=env)
    assert ("has no TLS" if options else "is TLS served at that port?") in said


def test_the_npm_package_works_once_installed(built, start, tmp_path):
    (tmp_path / "node_modules/terraind-client").mkdir(parents=True)
    run(
        "tar",
        "xf",
        built[1],
        "--strip-components=1",
        "-C",
        tmp_path / "node_modules/terraind-client",
    )
    for name in "@msgpack", "meshoptimizer":
        (tmp_path / "node_modules" / name).symlink_to(ROOT / "clients/node_modules" / name)
    script = f"""
        import {{ connect }} from "terraind-client";
        const client = await connect({{ url: "tcp://127.0.0.1:{start(PLANE).port}" }});
        console.log((await client.height({{ points: [[0, 0]] }})).heights[0]);
        const chunk = await client.chunk({{ lod: 0, x: 0, y: 0, z: 0, format: "lattice" }});
        console.log(chunk.indices.length);
        client.close();"""
    assert run("node", "--input-type=module", "-e", script, cwd=tmp_path) == "0.5\n12288\n"
