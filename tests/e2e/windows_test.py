"""The packaged DLL under Wine. scripts/test-engines builds what this needs, and runs it."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from certificates import serving_tls
from daemon import PLANE, ROOT, Daemon
from launcher import Launcher

BUILD = ROOT / "build-windows"
MINGW = "x86_64-w64-mingw32"
PROGRAMS = sorted(path.stem for path in (ROOT / "tests/client").glob("*_test.c"))

GAME = r"""
#include <windows.h>
#include <stdio.h>
#include <terrain/terrain.h>
#include <shellapi.h>

int main(int argc, char **argv)
{
    TerrainOptions options = {argv[argc - 1], NULL, 0, false};
    TerrainClient *client = terrain_connect(&options, NULL);
    TerrainView view = {.radius = 40, .near = 16};
    TerrainEvent event;
    if (!terrain_view(client, &view, NULL) || !terrain_poll(client, -1, &event))
        return 1;
    printf("%d\n", event.type == TERRAIN_EVENT_COMMIT && terrain_has_tls());
    return 0;
}
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.unpack_archive(
        run(ROOT / "scripts/package", "--only", "windows", folder).strip(), folder
    )
    (unpacked,) = (path for path in folder.iterdir() if path.is_dir())
    return unpacked


@pytest.fixture(scope="module")
def runs(request, package, tmp_path_factory):
    """Each test program's run. They go side by side, since they mostly wait."""
    folder = tmp_path_factory.mktemp("wine")
    shutil.copy(package / "bin/terrain.dll", folder)

    def run_one(name, settings):
        program = shutil.copy(BUILD / f"tests/{name}.exe", folder)
        with Launcher() as launcher:
            env = os.environ | settings | dict(LAUNCHER=launcher.address, TMPDIR=str(folder))
            options = dict(env=env, cwd=folder, capture_output=True, text=True, timeout=400)
            return subprocess.run(["wine", program], **options)

    cases = (getattr(item, "callspec", None) for item in request.session.items)
    chosen = [case.params["name"] for case in cases if case]
    with Daemon(folder / "world", "[world]\nsource = noise\n") as daemon:
        with serving_tls(folder, daemon) as settings, ThreadPoolExecutor(4) as pool:
            yield {name: pool.submit(run_one, name, settings) for name in chosen}


@pytest.mark.parametrize("name", PROGRAMS)
def test_libterrains_own_tests_pass(runs, name):
    done = runs[name].result()
    assert done.returncode == 0 and "[  PASSED  ]" in done.stderr, done.stdout + done.stderr


def test_the_dll_shows_every_public_call_and_needs_only_windows(package):
    described = run(f"{MINGW}-objdump", "-p", package / "bin/terrain.dll")
    headers = "".join(path.read_text() for path in (package / "include/terrain").iterdir())
    declared = re.findall(r"^TERRAIN_API [^(;]*?(\w+)\(", headers, re.M)
    assert sorted(re.findall(r"^\t\[ *\d+\] (\w+)$", described, re.M)) == sorted(declared)
    needed = {name.lower() for name in re.findall(r"DLL Name: (\w+)", described)}
    assert needed <= {"bcrypt", "crypt32", "kernel32", "msvcrt", "secur32", "ws2_32"}
    assert "msgpack" in (package / "NOTICES.txt").read_text()


def test_a_game_builds_with_the_package_beside_windows_h(package, start, tmp_path):
    (tmp_path / "game.c").write_text(GAME)
    flags = ["-Wall", "-Werror", "-I", package / "include", package / "lib/terrain.lib"]
    run(f"{MINGW}-gcc-posix", "game.c", "-o", "game.exe", *flags, cwd=tmp_path)
    shutil.copy(package / "bin/terrain.dll", tmp_path)
    assert run("wine", tmp_path / "game.exe", f"localhost:{start(PLANE).port}") == "1\n"


def test_a_game_takes_libterrain_as_a_meson_subproject(start, tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/terraind").symlink_to(ROOT)
    (tmp_path / "game.c").write_text(GAME)
    (tmp_path / "meson.build").write_text(
        "project('game', 'c')\n"
        "executable('game', 'game.c', dependencies: dependency('libterrain', fallback: 'terraind'))"
    )
    prefix = Path(BUILD, "prefix")
    (tmp_path / "libxxhash.pc").write_text(
        f"Name: xxhash\nDescription:\nVersion: 0.8\nCflags: -I{prefix}/include\n"
    )
    (tmp_path / "cross.ini").write_text(
        f"[binaries]\nc = '{MINGW}-gcc-posix'\nar = '{MINGW}-ar'\npkgconfig = 'pkg-config'\n"
        f"[properties]\npkg_config_libdir = ['{prefix}/lib/pkgconfig', '{tmp_path}']\n"
        "[host_machine]\nsystem = 'windows'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\n"
        "endian = 'little'\n"
    )
    run("meson", "setup", "build", "--cross-file=cross.ini", cwd=tmp_path)
    run("ninja", "-C", tmp_path / "build")
    assert run("wine", tmp_path / "build/game.exe", f"localhost:{start(PLANE).port}") == "1\n"
