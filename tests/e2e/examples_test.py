"""The example recipes have what the manual says they have, and its steps build the island."""

import itertools
import re

import pytest
from daemon import ROOT, sphere

CONFIGS = ROOT / "configs"
MANUAL = (ROOT / "docs/island.md").read_text()
STEPS = re.findall(r"```lua\n([^`]*)", MANUAL)


def recipe_after(steps):
    """Each step goes above the `return` line, and may replace that line."""
    lines = "".join(STEPS[:steps]).splitlines()
    returns = [line for line in lines if line.startswith("return ")]
    return "\n".join([line for line in lines if line not in returns] + returns[-1:])


def code(text):
    return [line for line in text.splitlines() if line and not line.startswith("--")]


def materials_at(client, xs, ys, zs):
    """Returns the names of the materials on a grid, and "air" if it has any."""
    samples = client.call("sample", points=list(itertools.product(xs, ys, zs)))
    return {name if solid else "air" for solid, name in zip(samples["solid"], samples["materials"])}


def hit(client, origin, direction):
    return client.call("ray", origin=origin, direction=direction, t_max=3000)["hit"]


@pytest.fixture
def island(start):
    return start(CONFIGS / "island.ini").client("edit")


@pytest.mark.parametrize("steps", range(1, 7))
def test_each_step_of_the_manual_gives_land_in_a_sea(start, tmp_path, steps):
    (tmp_path / "island.lua").write_text(recipe_after(steps))
    (tmp_path / "island.ini").write_text((CONFIGS / "island.ini").read_text())
    client = start(tmp_path / "island.ini").client()
    assert client.ground(2000, 0) < 0 < client.ground(0, 0)


def test_the_steps_add_up_to_the_example():
    assert code(recipe_after(len(STEPS))) == code((CONFIGS / "island.lua").read_text())


@pytest.mark.parametrize("world", ["island", "volcano", "planet", "sky"])
def test_the_manual_gives_each_configs_sight_and_a_view_can_have_it(start, world):
    config = CONFIGS / f"{world}.ini"
    sight = re.search(r"#at=(.*)&look=.*&radius=(\d+)&near=(\d+)", config.read_text())
    assert sight[0] in MANUAL
    client, position = start(config).client(), [int(each) for each in sight[1].split(",")]
    assert client.call("sample", points=[position])["solid"] == [False]
    client.call("view", position=position, radius=int(sight[2]), near=int(sight[3]))


def test_the_island_has_its_biomes(island):
    places = itertools.product(range(-1200, 1200, 120), repeat=2)
    seen = {hit(island, [x, 600, z], [0, -1, 0])["material"] for x, z in places}
    assert seen >= {"deep", "sand", "grass", "moss", "rock", "ice", "ochre", "sandstone"}


def test_the_island_has_caves_and_two_ores_above_whole_bedrock(island):
    across = range(-400, 400, 27)
    assert materials_at(island, across, [-20], across) == {"rock", "air", "copper"}
    assert materials_at(island, across, [-70], across) == {"rock", "air", "gold"}
    assert materials_at(island, across, [-110], across) == {"bedrock"}
    assert "air" not in materials_at(island, across, [-91], across)


def test_the_islands_cave_is_open_to_the_sky(island):
    assert hit(island, [0, 38, -150], [0, 1, 0]) is None
    assert hit(island, [0, 38, -150], [0, -30, -85])["position"][2] < -245
    assert hit(island, [0, 8, -235], [0, 1, 0])["entering"]


def test_a_dig_stops_at_the_islands_bedrock(island):
    removed = island.call("edit", brushes=[sphere("subtract", (0, -100, 0), 15)])["removed"]
    assert "rock" in removed and "bedrock" not in removed
    assert materials_at(island, [0], [-110], [0]) == {"bedrock"}


def test_the_planet_is_round_and_has_ice_at_its_poles(start):
    client = start(CONFIGS / "planet.ini").client()
    for axis, sign in itertools.product(range(3), (-1, 1)):
        up = [sign * (each == axis) for each in range(3)]
        ground = hit(client, [2000 * each for each in up], [-each for each in up])
        assert 899 < abs(ground["position"][axis]) < 1000
        assert axis != 1 or ground["material"] == "ice"


def test_the_volcano_has_lava_in_its_crater_and_a_chamber_below(start):
    client = start(CONFIGS / "volcano.ini").client()
    assert hit(client, [0, 500, 0], [0, -1, 0])["material"] == "lava"
    assert materials_at(client, [0], [60], [0]) == {"air"}
