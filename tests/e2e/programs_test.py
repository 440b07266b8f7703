"""terraind and terrainctl from the shell, the example configs, and the README's examples."""

import collections
import json
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from daemon import PLANE, ROOT, SANITIZE, TERRAINCTL, TERRAIND, DidNotStart

BALL = "[world]\nsource = empty\n[shape.ball]\nkind = sphere\ncenter = 0 0 0\nradius = 100\n"


def test_a_bad_start_names_its_cause(start):
    with pytest.raises(DidNotStart, match=r"world.ini:2: .*nearest is seed"):
        start("[noise]\nsed = 1\n")
    with pytest.raises(DidNotStart, match="--workers"):
        start("", "--workers", "many")
    with pytest.raises(DidNotStart, match="already in use"):
        start("", "--listen", f"127.0.0.1:{start(PLANE).port}", name="second")


@pytest.mark.parametrize("program", [TERRAIND, TERRAINCTL])
def test_help_and_version(program):
    assert subprocess.check_output([program, "--help"]).startswith(b"Usage: ")
    assert re.fullmatch(rb"terrain\w+ [\d.]+\n", subprocess.check_output([program, "--version"]))
    assert subprocess.run([program, "--frob"], capture_output=True).returncode == 2


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.ini")), ids=lambda path: path.stem)
def test_each_example_config_has_ground(start, path):
    hit = start(path).client().call("ray", origin=[9, 9e3, 9], direction=[0, -1, 0], t_max=1e4)
    assert hit["hit"]["entering"]


def test_terrainctl_prints_for_people_and_for_scripts(start):
    daemon = start(PLANE)
    assert re.search(r"^  position +-3 0.5 2$", daemon.ctl("ray", "-3,9,2", "0,-1,0").stdout, re.M)
    assert json.loads(daemon.ctl("info", "--json").stdout)["materials"]["sand"]["id"] == 3
    spans = daemon.ctl("ray", "0,9,0", "0,-1,0", "--mode=spans", "--t-max", 20, "--json").stdout
    assert json.loads(spans)["spans"] == [[8.5, 20]]
    chunk = json.loads(daemon.ctl("chunk", 0, -1, 0, 0, "--mesh", "--json").stdout)
    decoded = daemon.ctl("chunk", 0, -1, 0, 0, "--mesh", "--json", "--format", "lattice")
    assert json.loads(decoded.stdout) == chunk
    assert chunk["positions"][0] == [-32, 0.5, 0] and len(chunk["indices"]) == chunk["triangles"]
    assert json.loads(daemon.ctl("stats", "--json").stdout)["queries"] == 2


def test_terrainctl_explains_failures(start):
    daemon = start(PLANE)
    assert "needs Z" in daemon.ctl("chunk", 0, 0, 0, status=2).stderr
    assert "nearest is --mask" in daemon.ctl("chunk", 0, 0, 0, 0, "--msk", 1, status=2).stderr
    refused = daemon.ctl("ray", "0,0,0", "0,0,0", "--json", status=1)
    assert json.loads(refused.stdout)["error"] == ["bad_request", "direction must not be zero"]
    daemon.stop()
    assert "cannot connect" in daemon.ctl("info", status=1).stderr


def test_an_export_of_mixed_levels_is_one_closed_surface(start, tmp_path):
    path = tmp_path / "ball.obj"
    flags = ["--center", "0,100,0", "--radius", 220, "--near", 10, "--json"]
    done = start(BALL).ctl("export", path, *flags)
    summary = json.loads(done.stdout)
    assert len(summary["chunks_by_level"]) >= 3 and done.stderr == ""

    text = path.read_text()
    faces = re.findall(r"^f (\d+)//\d+ (\d+)//\d+ (\d+)//\d+$", text, re.M)
    edges = collections.Counter((face[i], face[i - 1]) for face in faces for i in range(3))
    assert len(faces) == summary["triangles"] and all(
        edges[b, a] == n for (a, b), n in edges.items()
    )
    for point in re.findall(r"^v (\S+) (\S+) (\S+)", text, re.M):
        assert sum(float(c) ** 2 for c in point) ** 0.5 == pytest.approx(100, abs=2)


def test_an_export_shows_progress_on_a_terminal(start, tmp_path):
    screen, terminal = pty.openpty()
    command = start(PLANE).ctl_command("export", tmp_path / "flat.obj", "--radius", 30)
    subprocess.run(command, stderr=terminal, check=True)
    assert re.search(rb"chunks \[#* *\] \d+ of 8", os.read(screen, 4096))


def test_a_failed_export_leaves_the_older_file(start, tmp_path):
    path = tmp_path / "kept.obj"
    path.write_text("older")
    assert "no surface" in start(BALL).ctl("export", path, "--center", "0,9000,0", status=1).stderr
    assert path.read_text() == "older" and not list(tmp_path.glob("*.partial"))


def readme_blocks(language, daemon):
    text = (ROOT / "README.md").read_text().replace("7373", str(daemon.port))
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def test_the_readme_examples_run(start, tmp_path):
    daemon = start("")
    triangles = daemon.client().chunk(0, 0, -1, 0)["triangles"]
    ray = daemon.client().call("ray", origin=[0, 200, 0], direction=[0, -1, 0], t_max=400)
    expected = f"{triangles} triangles\nground at y = {ray['hit']['position'][1]:.2f}\n"

    (python,) = readme_blocks("python", daemon)
    assert subprocess.check_output([sys.executable, "-c", python], text=True) == expected

    (source,) = readme_blocks("c", daemon)
    build, program = Path(TERRAIND).parent, tmp_path / "first"
    flags = [f"-I{ROOT}/include", f"-L{build}", "-lterrain", f"-Wl,-rpath,{build}", "-Werror"]
    flags += [f"-fsanitize={SANITIZE}"] * (SANITIZE != "none")
    subprocess.run(["cc", "-xc", "-", "-o", program, *flags], input=source.encode(), check=True)
    assert subprocess.check_output([program], text=True) == expected

    commands = re.findall(r"^build/terrainctl (.*)", "".join(readme_blocks("sh", daemon)), re.M)
    assert len(commands) >= 3
    for command in commands:
        words = daemon.ctl_command(*shlex.split(command, comments=True), "--data", daemon.data)
        assert subprocess.check_output(words, cwd=tmp_path)
