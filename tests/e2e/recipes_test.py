"""Worlds from recipes, as their users see them: edits, queries, the store, --check and limits."""

import collections
import itertools
import math
import random
import struct
import subprocess
import zlib

import pytest
from daemon import PATIENCE_S, SEED, TERRAIND, DidNotStart, sphere

CELL = 0.5
HILLS = """
local height = 6 * noise2{ wavelength = 25, octaves = 2 }
return {
  solid = (y - height) * 40,
  materials = {
    { "bedrock", below(y, -9) },
    { "snow", above(slope(height), 25) },
    { "grass", below(depth, 1) },
    "rock",
  },
}
"""
BOULDERS = """
local solid = y
for i = 1, 20000 do
  local center = { 3000 * math.cos(i) * math.random(), -50, 3000 * math.sin(i) * math.random() }
  solid = max(solid, -sphere{ center = center, radius = i == 777 and RADIUS or 3 })
end
return { solid = solid }
"""


def recipe(folder, text, name="world.lua"):
    (folder / name).write_text(text)
    return (
        f"[world]\nsource = recipe\ncell_size = {CELL}\n[recipe]\nfile = {folder / name}\n"
        "[material.bedrock]\nid = 16\nunbreakable = true\n"
    )


def start_check(folder, text, name="world"):
    config = folder / f"{name}.ini"
    config.write_text(recipe(folder, text, f"{name}.lua"))
    command = [TERRAIND, "--config", config, "--check"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def copied_materials(client, low, high):
    """Returns the material of each solid sample in a box, by its position."""
    data = zlib.decompress(client.call("copy", min=low, max=high)["data"][8:])
    *size, count = struct.unpack_from("<4I", data)
    *names, samples = data[24:].split(b"\0", count)
    total = math.prod(size)
    distances = struct.unpack_from(f"<{total}h", samples)
    places = itertools.product(range(size[1]), range(size[2]), range(size[0]))
    return {
        (low[0] + x * CELL, low[1] + y * CELL, low[2] + z * CELL): names[material].decode()
        for (y, z, x), distance, material in zip(places, distances, samples[2 * total :])
        if distance < 0
    }


def test_sample_copy_only_and_removed_agree_on_materials(start, tmp_path):
    editor = start(recipe(tmp_path, HILLS)).client("edit")
    low, high = [-12, -12, -12], [12, 8, 12]
    before = copied_materials(editor, low, high)
    assert set(before.values()) == {"bedrock", "snow", "grass", "rock"}
    points = random.Random(SEED).sample(sorted(before), 1000)
    samples = editor.call("sample", points=points)
    assert samples["materials"] == [before[point] for point in points]

    removed = editor.call("edit", brushes=[sphere("subtract", (0, -1, 0), 7, only=["snow"])])
    after = copied_materials(editor, low, high)
    gone = collections.Counter(before[point] for point in before.keys() - after.keys())
    assert set(gone) == {"snow"}
    assert removed["removed"] == {"snow": gone["snow"] * CELL**3}
    assert not [p for p in after if after[p] == "snow" and math.dist(p, (0, -1, 0)) < 6]

    dug = editor.call("edit", brushes=[sphere("subtract", (0, -6, 0), 5.5)])
    last = copied_materials(editor, low, high)
    gone = collections.Counter(after[point] for point in after.keys() - last.keys())
    assert "rock" in gone and "bedrock" not in gone
    assert dug["removed"] == {name: count * CELL**3 for name, count in gone.items()}

    editor.call("revert", of=dict(revisions=[1, 2]))
    assert copied_materials(editor, low, high) == before


def test_field_rays_and_mesh_rays_meet_the_same_ground(start, tmp_path):
    editor, rng = start(recipe(tmp_path, HILLS)).client("edit"), random.Random(SEED)
    editor.call("edit", brushes=[sphere("add", (100, 20, 0), 5)])
    assert editor.ground(100, 0, surface="field") == pytest.approx(25, abs=0.05)
    for _ in range(50):
        x, z = rng.uniform(-80, 80), rng.uniform(-80, 80)
        y = editor.ground(x, z, surface="field")
        assert editor.ground(x, z) == pytest.approx(y, abs=0.1)
        around = [[x, y - 0.01, z], [x, y + 0.01, z]]
        assert editor.call("sample", points=around)["solid"] == [True, False]


def test_a_world_of_many_shapes_is_stored_restored_and_compared(start, store, tmp_path):
    same, other = (BOULDERS.replace("RADIUS", radius) for radius in ("4", "4.5"))
    daemon, backup = start(recipe(tmp_path, same)), tmp_path / "backup"
    daemon.client("edit").call("edit", brushes=[sphere("subtract", (0, 0, 0), 4)])
    etags = daemon.client().etags(levels=2)
    daemon.ctl("backup", backup, "--data", daemon.data)
    daemon.stop()

    refusal = r"world.lua:5: the recipe now has .*radius 4.5.*made with .*radius 4\b"
    with pytest.raises(DidNotStart, match=refusal):
        start(recipe(tmp_path, other))
    changed = start(recipe(tmp_path, other), name="changed")
    changed.stop()
    assert "the recipe now has" in changed.run_terraind("--restore", backup).stderr

    moved = recipe(tmp_path, "-- Boulders.\n" + same, "moved.lua")
    assert start(moved).client().etags(levels=2) == etags
    copy = start(moved, name="copy")
    copy.stop()
    assert copy.run_terraind("--restore", backup).returncode == 0
    assert start(moved, name="copy").client().etags(levels=2) == etags


def test_the_stored_form_is_as_the_manual_shows(start, tmp_path):
    daemon = start(recipe(tmp_path, "return { solid = y - 8 * noise2{ wavelength = 90 } }"))
    daemon.stop()
    rows = daemon.tamper("SELECT value FROM definition WHERE key LIKE 'graph.%' ORDER BY position")
    assert [value for (value,) in rows] == [
        "noise2 0 0 0 wavelength 90 90 seed 0 octaves 1 gain 0 ridged 0",
        "multiply #1 8",
        "subtract y #2",
        "solid #3",
        "ground #3",
        "default rock after 0 rules",
    ]


def test_hello_describes_the_first_heightmap(start, tmp_path):
    (tmp_path / "map.r16").write_bytes(struct.pack("<4H", 0, 0, 0, 65535))
    text = """local h = heightmap{ file = "map.r16", spacing = 10, max_height = 5 }
    return { solid = y - h - heightmap{ file = "map.r16", origin = { 100, 100 } } }"""
    client = start(recipe(tmp_path, text)).client()
    assert client.call("hello")["map"] == dict(min=[0, 0, 0], max=[10, 5, 10])
    assert client.ground(10, 10) == pytest.approx(5, abs=0.01)


def test_check_sums_a_recipe_up_and_logs_what_it_prints(tmp_path):
    text = 'print("a\\nb", 1, y)\nlocal _ = below(y, 1) and 2\n' + HILLS
    output, log = start_check(tmp_path, text).communicate(timeout=PATIENCE_S)
    assert "2 octaves, 0 shapes" in output and "materials: rock grass snow bedrock\n" in output
    assert "ms at level 0" in output and "noise2" not in output
    assert "world.lua:1: a\\x0ab 1 expression\n" in log
    assert "world.lua:2: this condition is never used" in log and log.count("never used") == 1


def test_a_recipe_that_never_ends_is_stopped(tmp_path):
    endless = {
        "caught.lua:1": "while true do pcall(function() while true do end end) end",
        "coroutine.lua": "coroutine.wrap(function() while true do pcall(math.sin, 1) end end)()",
        "pattern.lua": "string.find(('a'):rep(99), ('a*'):rep(30) .. 'b')",
    }
    runs = {at: start_check(tmp_path, text, at.split(".")[0]) for at, text in endless.items()}
    try:
        for place, run in runs.items():
            assert f"{place}: a recipe may run for 5 s" in run.communicate(timeout=PATIENCE_S)[1]
            assert run.returncode == 1
    finally:
        for run in runs.values():
            run.kill()
