"""The `spawn` of `hello` is in the air and shows ground, for any world and any token."""

import contextlib
import json
import math

import pytest
from daemon import PLANE, ROOT, DidNotStart, eventually, sphere

CONFIGS = ROOT / "configs"
MAP = f"[world]\nsource = heightmap\n[heightmap]\nfile = {CONFIGS}/volcano.png\nmin_height = 0\n"
BALL = "[world]\nsource = empty\n[shape.ball]\nkind = sphere\nradius = 30\n"
WORLDS = {
    **{config.stem: config for config in sorted(CONFIGS.glob("*.ini"))},
    "small cells": "[world]\ncell_size = 0.05\n",
    "large cells": "[world]\ncell_size = 100\n",
    "tall noise": "[noise]\namplitude = 3000\nwavelength = 9000\n",
    "high plane": "[world]\nsource = plane\n[plane]\nheight = 900000\n",
    "far map": MAP + "max_height = 200\nspacing = 8\norigin = 5000000 -7000000\n",
    "wide map": MAP + "max_height = 3000\nspacing = 900\n",
    "far ball": BALL + "center = -3000000 40000 9000000\n",
}
RECIPES = {
    "far planet": "sphere{ center = { 90000, -5000, 20000 }, radius = 500 }",
    "huge planet": "sphere{ center = { 0, 0, 0 }, radius = 1000000 }",
    "cave": "-sphere{ center = { 700, -300, 0 }, radius = 60 }",
}


def spawn_of(daemon, token=None):
    return daemon.client().call("hello", token=token or daemon.token("view"))["spawn"]


def assert_in_air(daemon, spawn):
    assert daemon.client().call("sample", points=[spawn["position"]])["solid"] == [False]


def assert_shows_ground(daemon, spawn):
    """Some ray within 20° of `look` meets the ground well inside the radius."""
    assert_in_air(daemon, spawn)
    assert math.hypot(*spawn["look"]) == pytest.approx(1)
    x, y, z = spawn["look"]
    fan = [[x + i * z, y + j, z - i * x] for i in (0, -0.2, 0.2) for j in (0, -0.2, 0.2)]
    ray = dict(origin=spawn["position"], t_max=0.7 * spawn["radius"], surface="field")
    client = daemon.client()
    assert any(client.call("ray", direction=each, **ray)["hit"] for each in fan)
    client.call("view", position=spawn["position"], radius=spawn["radius"], near=0, max_rate=1)


def with_spawn(keys):
    return PLANE.replace("[plane]", f"{keys}\n[plane]")


@pytest.mark.parametrize("name", WORLDS)
def test_it_shows_the_ground_to_each_role_and_within_a_small_radius(start, name):
    daemon = start(WORLDS[name])
    spawn = spawn_of(daemon)
    assert_shows_ground(daemon, spawn)
    assert spawn == spawn_of(daemon, daemon.token("edit"))
    assert ("center" in spawn) == (name in ("planet", "empty", "far ball"))

    editor = daemon.client("edit")
    radius = 200 * editor.call("hello")["cell_size"]
    near = spawn_of(daemon, editor.call("grant", subject="ann", max_radius=radius)["token"])
    assert near["radius"] == radius
    assert_shows_ground(daemon, near)


@pytest.mark.parametrize("name", RECIPES)
def test_it_finds_ground_that_is_not_under_the_origin(start, tmp_path, name):
    (tmp_path / "world.lua").write_text(f"return {{ solid = {RECIPES[name]} }}")
    daemon = start("[world]\nsource = recipe\n[recipe]\nfile = ../world.lua\n")
    spawn = spawn_of(daemon)
    assert_shows_ground(daemon, spawn)
    centers = {"far planet": [90000, -5000, 20000], "huge planet": [0, 0, 0]}
    assert spawn.get("center") == pytest.approx(centers.get(name), abs=2)


def test_a_world_of_air_has_one_and_a_stranger_gets_none(start):
    daemon = start("[world]\nsource = empty\n[server]\nanonymous = none\n")
    assert "spawn" not in daemon.client().call("hello")
    assert spawn_of(daemon)["radius"] > 0


@pytest.mark.parametrize(
    "box",
    [[5000, -200, 5000, 5200, 200, 5300], [-900, -20, 0, -800, 300, 50], [0, 90, 0, 0, 90, 0]],
)
def test_it_lies_in_a_players_box(start, box):
    daemon = start("")
    token = daemon.client("edit").call("grant", subject="ann", box=box, max_radius=500)["token"]
    player = daemon.client()
    spawn = player.call("hello", token=token)["spawn"]
    player.call("view", position=spawn["position"], radius=spawn["radius"])
    assert_shows_ground(daemon, spawn)


@pytest.mark.parametrize("config", [PLANE, with_spawn("spawn = 3 20 5")])
def test_it_leaves_what_is_built_over_it(start, config):
    daemon = start(config)
    for _ in range(3):
        brush = sphere("add", spawn_of(daemon)["position"], 25)
        daemon.client("edit").call("edit", brushes=[brush])
        assert_in_air(daemon, spawn_of(daemon))
    daemon.stop()
    daemon = start(config)
    assert_in_air(daemon, spawn_of(daemon))


def test_the_config_may_move_it_into_a_dug_cave(start):
    daemon = start(PLANE)
    daemon.client("edit").call("edit", brushes=[sphere("subtract", [0, -20, 0], 4)])
    before = daemon.client().call("hello")
    daemon.stop()
    daemon = start(with_spawn("spawn = 0 -20 1\nspawn_look = 0 0 -5\nspawn_radius = 70"))
    hello = daemon.client().call("hello")
    assert (hello["epoch"], hello["ground"]) == (before["epoch"], before["ground"])
    assert hello["spawn"] == dict(position=[0, -20, 1], look=[0, 0, -1], radius=70)
    assert json.loads(daemon.ctl("info", "--json").stdout)["spawn"] == hello["spawn"]


def test_watch_shows_a_new_spawn(start):
    daemon = start(with_spawn("spawn = 1 9 1"), "--watch")
    daemon.config.write_text(with_spawn("spawn = 2 9 2"))

    def has_moved():
        with contextlib.suppress(ConnectionError):
            return spawn_of(daemon)["position"] == [2, 9, 2]

    eventually(has_moved)


@pytest.mark.parametrize(
    "key", ["spawn = 1 2", "spawn = 0 1e9 0", "spawn_look = 0 0 0", "spawn_radius = 0"]
)
def test_a_wrong_key_is_named(start, key):
    with pytest.raises(DidNotStart, match=f":3: .*{key.split()[0]}"):
        start(with_spawn(key))
