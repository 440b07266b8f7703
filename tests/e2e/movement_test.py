"""`move`, and what `sweep` shares with it, over the protocol."""

import json
import math
import random

import pytest
from daemon import PLANE, sphere

NOISE = "[world]\nsource = noise\n"
PERSON = dict(radius=0.4, half_height=0.5)
STANDING = PERSON | dict(position=[0, 1.404, 0], motion=[0, -0.1, 0])
DOOR = dict(kind="box", center=[3, 0, 0], half_size=[0.1, 5, 5], material="sand")


def capsule_of(body):
    x, y, z = body["position"]
    return {"kind": "capsule", "from": [x, y - 0.5, z], "to": [x, y + 0.5, z], "radius": 0.4}


def test_results_come_in_order_from_one_revision(start):
    client = start(PLANE).client("edit")
    client.call("edit", brushes=[sphere("add", (50, 0, 0), 20)])
    bodies = [STANDING | dict(position=at) for at in ([0, 1.45, 0], [0, 9, 0], [50, 0, 0])]
    result = client.call("move", bodies=bodies)
    landed, falling, buried = result["results"]
    assert result["revision"] == 1
    assert landed == dict(
        position=[0, pytest.approx(1.404), 0],
        grounded=True,
        normal=[0, 1, 0],
        material="grass",
        ceiling=False,
        stuck=False,
    )
    nothing = dict(grounded=False, normal=None, material=None, ceiling=False)
    assert falling == nothing | dict(position=[0, 8.9, 0], stuck=False)
    assert buried == nothing | dict(position=[50, 0, 0], stuck=True)
    assert not client.call("move", bodies=bodies, at_revision=0)["results"][2]["stuck"]
    assert client.call("move", bodies=[])["results"] == []


def test_a_crowd_ends_in_the_same_places_whatever_the_daemon_or_the_batch(start):
    rng = random.Random(1)
    one = start(NOISE, "--workers", "1", name="one").client()
    other = start(NOISE + "[server]\ncache = 16M\n", "--workers", "3", name="other").client()
    points = [[rng.uniform(-12, 12), rng.uniform(-12, 12)] for _ in range(300)]
    bodies = [
        PERSON | dict(position=[x, y + 1, z], motion=[-x / 60, -0.2, -z / 60], shape=i)
        for i, ((x, z), y) in enumerate(zip(points, one.call("height", points=points)["heights"]))
    ]
    for _ in range(8):
        shapes = [capsule_of(body) for body in bodies]
        results = one.call("move", bodies=bodies, shapes=shapes)["results"]
        assert other.call("move", bodies=bodies[::-1], shapes=shapes)["results"] == results[::-1]
        for body, result in zip(bodies, results):
            body["position"] = result["position"]


def test_a_body_outside_the_world_moves_freely(start):
    far = STANDING | dict(position=[1e12, -1e9, 0], motion=[8, 0, 0])
    (result,) = start(PLANE).client().call("move", bodies=[far])["results"]
    assert result["position"] == pytest.approx([1e12 + 8, -1e9, 0], abs=0.01)


@pytest.mark.parametrize(
    "body, shape, code, part",
    [
        (dict(radius=0), {}, "bad_request", "bodies[1]: radius"),
        (dict(up=[0, 0, 0]), {}, "bad_request", "bodies[1]: up"),
        (dict(max_slope=91), {}, "bad_request", "max_slope"),
        (dict(step=-1), {}, "bad_request", "step"),
        (dict(shape=1), {}, "bad_request", "place in shapes"),
        (dict(motion=[0, math.nan, 0]), {}, "bad_request", "motion"),
        (dict(motion=[1e300, 1e300, 0]), {}, "too_large", "bodies[1]: motion"),
        (dict(position=[1e300, 0, 0]), {}, "bad_request", "position"),
        (dict(step=65), {}, "too_large", "step"),
        ({}, dict(op="subtract"), "bad_request", "shapes[0]: op"),
        ({}, dict(blend=1), "bad_request", "shapes[0]: blend"),
    ],
)
def test_a_wrong_body_or_shape_is_named(start, body, shape, code, part):
    args = dict(bodies=[STANDING, STANDING | body], shapes=[DOOR | shape])
    refused = start(PLANE).client().refusal("move", **args)
    assert refused.code == code and part in refused.message.replace("].", "]: ")


def test_a_sweep_takes_up_and_shapes(start):
    client = start(PLANE).client()

    def sweep(origin, direction, **more):
        return client.call("sweep", origin=origin, direction=direction, t_max=99, **PERSON, **more)

    for up, drop in ([1, 0, 0], 8.1), ([0, -3, 0], 7.6), ([0, 1, 1], 8.1 - 0.5 / math.sqrt(2)):
        hit = sweep([0, 9, 0], [0, -1, 0], up=up)["hit"]
        assert hit["t"] == pytest.approx(drop) and hit["normal"] == pytest.approx([0, 1, 0])
        assert hit["position"][1] == pytest.approx(0.5)
    shapes = [DOOR | dict(center=[7, 0, 0]), DOOR]
    hit = sweep([0, 3, 0], [1, 0, 0], shapes=shapes, up=[1, 0, 0])["hit"]
    assert (hit["shape"], hit["material"], hit["t"]) == (1, "sand", pytest.approx(2))
    assert "shape" not in sweep([0, 2, 0], [1, -1, 0], shapes=shapes)["hit"]
    assert sweep([2.5, 3, 0], [0, 0, 1], shapes=shapes) == dict(revision=0, inside=False, hit=None)
    assert sweep([2.5, 3, 0], [1, 0, 1], shapes=shapes)["hit"]["t"] < 1e-5
    assert sweep([2.7, 3, 0], [-1, 0, 0], shapes=shapes)["inside"]


def test_terrainctl_moves_and_sweeps(start):
    daemon, door = start(PLANE), ["--shapes", json.dumps([DOOR]), "--json"]
    moved = json.loads(daemon.ctl("move", "0,2,0", "5,-5,0", *door).stdout)
    assert moved["position"] == pytest.approx([2.5, 1.4, 0], abs=0.01) and moved["grounded"]
    flags = ["--half-height", 1, "--up", "1,0,0", *door]
    swept = json.loads(daemon.ctl("sweep", "0,3,0", "1,0,0", *flags).stdout)
    assert swept["hit"]["t"] == pytest.approx(1.4)
