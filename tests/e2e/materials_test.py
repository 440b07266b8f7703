"""[material.NAME], as clients see it."""

from daemon import PLANE, sphere

BUILT_IN = ["rock", "dirt", "grass", "sand", "snow"]


def colours(daemon):
    materials = daemon.client().call("hello")["materials"]
    return {name: material["color"] for name, material in materials.items()}


def test_built_in_materials_may_be_recoloured_after_edits(start, store):
    daemon = start(PLANE + "[material.grass]\n[material.gold]\nid = 16\n")
    daemon.client("edit").call("edit", brushes=[sphere("subtract", (0, 0, 0), 4)])
    before, etags = colours(daemon), daemon.client().etags()
    assert (before["grass"], before["gold"]) == ([102, 138, 70], [128, 128, 128])
    daemon.stop()

    wanted = {name: [number, 2, 255] for number, name in enumerate(BUILT_IN)}
    sections = [f"[material.{name}]\ncolor = {red} 2 255\n" for name, (red, _, _) in wanted.items()]
    daemon = start(PLANE + "".join(sections))
    assert colours(daemon) == wanted
    assert daemon.client().etags() == etags
