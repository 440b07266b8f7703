"""Shapes, heights, samples and sweeps over a socket, from terrainctl and from the example."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from daemon import PLANE, TERRAIND, sphere

DOWN = dict(origin=[0, 10, 0], direction=[0, -1, 0], t_max=100)


@pytest.mark.parametrize("surface", ["mesh", "field"])
def test_a_shot_is_judged_against_the_past(start, surface):
    client = start(PLANE).client("edit")
    client.call("edit", brushes=[sphere("add", (0, 7, 0), 1.5)])
    shot = dict(DOWN, surface=surface, shapes=[sphere("add", (x, 3, 0), 1) for x in (9, 0)])
    assert "shape" not in client.call("ray", **shot)["hit"]
    hit = client.call("ray", **shot, at_revision=0)["hit"]
    assert (hit["shape"], hit["t"], hit["normal"]) == (1, 6, [0, 1, 0])


def test_heights_and_samples_find_a_cave(start):
    client = start(PLANE).client("edit")
    client.call("edit", brushes=[sphere("subtract", (0, -10, 0), 4.5)])
    points = [[0, 0], [50, 0], [1e9, 0]]
    assert client.call("height", points=points)["heights"] == [0.5, 0.5, None]
    floor, *others = client.call("height", points=points, below=-9)["heights"]
    assert floor == pytest.approx(-14.5, abs=0.05) and others == [None, None]
    found = client.call("sample", points=[[0, -10, 0], [0, -30, 0], [0, 0.6, 0]])
    assert (found["solid"], found["materials"]) == ([False, True, False], [None, "rock", None])
    assert client.call("sample", points=[[0, -10, 0]], at_revision=0)["solid"] == [True]


def test_a_large_batch_keeps_its_order_and_can_be_cancelled(start):
    client = start("").client()
    rng = random.Random(1)
    points = [[rng.uniform(-90, 90), rng.uniform(-90, 90)] for _ in range(5000)]
    heights = client.call("height", points=points)["heights"]
    for i in range(0, len(points), 97):
        assert heights[i] == pytest.approx(client.ground(*points[i]), abs=1e-6)
    slow = client.send("height", points=[[x * 100, 0] for x in range(100000)])
    assert client.call("cancel", id=slow)["cancelled"]
    client.call("stats")
    assert client.replies[slow][0][0] == "cancelled"


def test_bad_queries_name_their_cause(start):
    client = start(PLANE).client()
    ball = sphere("add", (0, 0, 0), 1)
    for method, args, code, cause in [
        ("height", dict(points=[[0, 0], [1, 2, 3]]), "bad_request", "points[1]"),
        ("sample", dict(points=[[0, 0, float("nan")]]), "bad_request", "points[0]"),
        ("height", dict(points=[[0, 0]] * 131073), "too_large", "131072"),
        ("sweep", dict(DOWN, radius=0), "bad_request", "radius"),
        ("sweep", dict(DOWN, radius=65), "too_large", "64 m"),
        ("ray", dict(DOWN, shapes=[ball, ball | dict(op="paint")]), "bad_request", "shapes[1]"),
        ("ray", dict(DOWN, shapes=[ball] * 1025), "too_large", "1024"),
    ]:
        refused = client.refusal(method, **args)
        assert refused.code == code and cause in refused.message


def test_terrainctl_asks_each_query(start):
    daemon = start(PLANE)

    def ask(*args):
        return json.loads(daemon.ctl(*args, "--json").stdout)

    assert ask("height", "-3,4")["height"] == 0.5
    assert ask("height", "-3,4", "--below", -2)["height"] is None
    assert ask("sample", "0,-30,0")["material"] == "rock"
    assert ask("sweep", "0,9,0", "0,-1,0", "--radius", 1, "--half-height", 2)["hit"]["t"] == 5.5
    shapes = json.dumps([sphere("subtract", (0, 0, 0), 3)])
    hit = ask("ray", "0,9,0", "0,-1,0", "--surface", "field", "--shapes", shapes)["hit"]
    assert (hit["t"], hit["shape"]) == (12, 0)
    for bad in [
        "{",
        "[1]",
        "[[1]]",
        '[{"kind":"box","centre":[0,0,0]}]',
        '[{"kind":"box","to":1}]',
    ]:
        assert "--shapes" in daemon.ctl("ray", "0,9,0", "0,-1,0", "--shapes", bad, status=2).stderr


def test_the_example_backend_plays(start):
    daemon = start(PLANE)
    command = [Path(TERRAIND).with_name("backend"), f"127.0.0.1:{daemon.port}"]
    env = os.environ | dict(TERRAIN_TOKEN=daemon.token("edit"))
    spawned, walked, rival, ground, *dug, fell = subprocess.check_output(
        command, env=env, text=True
    ).splitlines()
    assert (spawned, walked) == ("spawned at y = 1.40", "walked to x = 5.00, y = 1.40")
    assert (rival, ground) == ("shot the rival", "shot grass")
    assert dug and 2.5 < float(fell.split()[1]) < 3.1
