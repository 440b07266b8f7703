"""[shape.NAME] as clients see it: paint, and very many shapes."""

import itertools

import pytest
from daemon import DidNotStart, sphere
from prefabs_test import unpack

FLAT = "[world]\nsource = plane\n"
GOLD = "[material.gold]\nid = 16\n"
DOWN = dict(direction=[0, -1, 0], t_max=100)


def box(name, op, material, center, half_size):
    keys = f"op = {op}\nmaterial = {material}\ncenter = {center}\nhalf_size = {half_size}\n"
    return f"[shape.{name}]\nkind = box\n{keys}"


def balls(count):
    places = (f"{i % 300 * 3} -20 {i // 300 * 3}" for i in range(count))
    return "".join(
        f"[shape.{i}]\nop = subtract\nkind = sphere\ncenter = {place}\nradius = 1\n"
        for i, place in enumerate(places)
    )


def material_under(client, x, z, **args):
    return client.call("ray", origin=[x, 50, z], **DOWN, **args)["hit"]["material"]


def test_paint_that_is_flush_with_the_ground_shows_at_every_level_and_moves_nothing(start):
    painted = start(FLAT + GOLD + box("a", "paint", "gold", "0 -1 0", "100 1 100")).client()
    bare = start(FLAT, name="bare").client()
    for lod in range(7):
        chunk, plain = (client.chunk(lod, 0, -1, 0) for client in (painted, bare))
        assert all(chunk[part] == plain[part] for part in ("positions", "normals", "indices"))
        assert chunk["materials"].count(16) == min(33, 99 // 2**lod + 1) ** 2
    for surface in ("mesh", "field"):
        assert material_under(painted, 5.5, 5.2, surface=surface) == "gold"
        assert material_under(painted, 105.5, 5.2, surface=surface) == "grass"


def test_samples_copies_and_edits_agree_on_paint(start):
    editor = start(FLAT + GOLD + box("a", "paint", "gold", "0 -10 0", "2 2 2")).client("edit")
    _, copied = unpack(editor.call("copy", min=[-4, -14, -4], max=[4, -6, 4])["data"])
    places = list(itertools.product(range(8), repeat=3))
    points = [[x - 4, y - 14, z - 4] for x, y, z in places]
    sampled = editor.call("sample", points=points)["materials"]
    assert sampled == [copied[place] for place in places] and sampled.count("gold") == 64

    def removed(**keys):
        dig = sphere("subtract", (0, -10, 0), 5, **keys)
        return editor.call("edit", brushes=[dig], dry_run=True)["removed"]

    assert removed()["gold"] == 64
    assert removed(only=["gold"]) == {"gold": 64}
    assert set(removed(**{"except": ["gold"]})) == {"rock"}


def test_paint_can_be_unbreakable(start):
    config = FLAT + GOLD + "unbreakable = true\n" + box("a", "paint", "gold", "0 -10 0", "2 2 2")
    editor = start(config).client("edit")
    dig = dict(brushes=[sphere("subtract", (0, -10, 0), 5)])
    assert set(editor.call("edit", **dig)["removed"]) == {"rock"}
    assert editor.call("edit", **dig, force=True)["removed"] == {"gold": 64}


def test_later_shapes_and_edits_win_over_paint(start):
    shapes = [
        box("before", "add", "snow", "10 0 0", "2 5 2"),
        box("all", "paint", "gold", "0 0 0", "100 100 100"),
        box("after", "add", "snow", "20 0 0", "2 5 2"),
        box("again", "paint", "sand", "30 0 0", "2 5 2"),
    ]
    editor = start(FLAT + GOLD + "".join(shapes)).client("edit")
    brushes = [sphere(op, (x, 0, 0), 3, material="dirt") for op, x in (("add", 40), ("paint", 50))]
    editor.call("edit", brushes=brushes)
    for surface in ("mesh", "field"):
        seen = [material_under(editor, x + 0.3, 0.4, surface=surface) for x in range(0, 60, 10)]
        assert seen == ["gold", "gold", "snow", "sand", "dirt", "dirt"]


def test_a_requests_shapes_cannot_paint(start):
    editor, ball = start(FLAT).client("edit"), sphere("paint", (0, 0, 0), 3, material="sand")
    assert "op" in editor.refusal("ray", origin=[0, 9, 0], **DOWN, shapes=[ball]).message
    assert "op" in editor.refusal("edit", brushes=[ball], protect=[ball]).message


@pytest.mark.usefixtures("store")
def test_a_world_of_many_shapes_is_stored_and_compared(start):
    config = FLAT + balls(20_000)
    daemon = start(config)
    daemon.client("edit").call("edit", brushes=[sphere("subtract", (0, 0, 0), 4)])
    daemon.stop()
    with pytest.raises(DidNotStart, match=r"\[shape.19999\] radius is now 2"):
        start(config[:-2] + "2\n")
    points = [[0, -2, 0], [597, -20, 198], [600, -20, 198]]
    assert start(config).client().call("sample", points=points)["solid"] == [False, False, True]


def test_too_many_shapes_are_refused(start):
    with pytest.raises(DidNotStart, match="world.ini:500003: past the limit of 100000 shapes"):
        start(FLAT + balls(100_001))
