"""`terrainctl map --slice`."""

import json

import numpy as np
import pytest
from daemon import PLANE, sphere
from osgeo import gdal

AIR, GOLD = (176, 214, 245), (250, 200, 10)
ORE = """
[material.gold]
id = 16
color = 250 200 10
[shape.hollow]
kind = sphere
center = 30 -20 40
radius = 5
op = subtract
[shape.ore]
kind = sphere
center = 30 -20 40
radius = 5
material = gold
"""


@pytest.fixture
def draw(tmp_path):
    def draw_slice(daemon, *options):
        drawn = json.loads(daemon.ctl("map", tmp_path / "a.png", "--json", *options).stdout)
        width, height = drawn["pixels"]
        bands = np.frombuffer(gdal.Open(str(tmp_path / "a.png")).ReadRaster(), "u1")
        return drawn, bands.reshape(4, height, width)[:3].transpose(1, 2, 0)

    return draw_slice


def test_a_slice_shows_ore_and_edits_where_they_are(start, draw):
    daemon = start(PLANE + ORE)
    daemon.client("edit").call("edit", brushes=[sphere("subtract", (48, -30, 64), 6)])
    line = ["--from", "0,0", "--to", "60,80", "--heights", "-40,10", "--pixels", 400]
    drawn, pixels = draw(daemon, *line)
    assert (drawn["pixels"], drawn["revision"]) == ([400, 200], 1)
    assert drawn["areas"]["gold"] == pytest.approx(np.pi * 25, rel=0.1)
    assert np.argwhere((pixels == GOLD).all(2)).mean(0) == pytest.approx([119.5, 199.5], abs=1)
    assert (pixels[:38] == AIR).all() and not (pixels[38] == AIR).all(1).any()
    assert tuple(pixels[160, 320]) == AIR
    assert tuple(draw(daemon, *line, "--at", 0)[1][160, 320]) != AIR


@pytest.mark.parametrize(
    "source, shape, low, high",
    [
        ("empty", "center = 0 5000 0\nradius = 300", 4700, 5300),
        ("plane", "center = 0 -400 0\nradius = 50\nop = subtract", -450, 0),
        ("plane", "center = 0 -2000 0\nradius = 50\nop = subtract", -500, 0),
    ],
    ids=["planet", "cave", "too deep"],
)
def test_the_default_heights_follow_the_surface(start, draw, source, shape, low, high):
    daemon = start(f"[world]\nsource = {source}\n[shape.a]\nkind = sphere\n{shape}\n")
    drawn, pixels = draw(daemon, "--slice", "--pixels", 100)
    assert (drawn["from"], drawn["to"]) == ([-1000, 0], [1000, 0])
    assert low - 100 < drawn["heights"][0] < low and high < drawn["heights"][1] < high + 100
    assert (pixels[0] == AIR).all() and drawn["areas"]["rock"] > 0


def test_a_slice_of_nothing_is_air(start, draw):
    drawn, pixels = draw(start("[world]\nsource = empty\n"), "--slice", "--pixels", 20)
    assert (pixels == AIR).all() and drawn["areas"] == {}


def test_wrong_options_are_named(start, tmp_path):
    daemon = start(PLANE)
    for options, cause in [
        ("--from 0,0", "go together"),
        ("--from 1,1 --to 1,1", "apart"),
        ("--heights 5,-5", "low to high"),
        ("--slice --min 0,0 --max 9,9", "not --min"),
    ]:
        assert cause in daemon.ctl("map", tmp_path / "a.png", *options.split(), status=2).stderr
    assert not list(tmp_path.glob("a.png*"))
