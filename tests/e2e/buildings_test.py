"""Views keep buildings in shape, however they were made and whichever daemon is asked."""

import pytest
from daemon import PLANE
from fleet import shared
from views import Viewer


def box(op, center, half_size):
    return dict(op=op, kind="box", center=center, half_size=half_size)


HUT = [box("add", [5, 3, 7], [4, 3, 4]), box("subtract", [5, 2.5, 7], [3, 2.5, 3])]


def watch_from_afar(daemon):
    viewer = Viewer(daemon.client(), radius=500, near=8)
    viewer.move(-280, 2, -270)
    viewer.settle()
    return viewer


def cell_at_hut(viewer, cell_size=1):
    """Returns the size in metres of the cells that the viewer has where the hut's corner is."""
    for lod in range(13):
        if (lod, *(int(p / cell_size) >> (5 + lod) for p in (1.5, 1, 3.5))) in viewer.held:
            return cell_size * 2**lod


@pytest.mark.parametrize("cell_size", [0.25, 0.7, 1])
def test_a_hut_that_is_built_later_is_shown_finely_until_it_is_reverted(start, cell_size):
    daemon = start(PLANE.replace("[plane]", f"cell_size = {cell_size}\n[plane]"))
    editor, viewer = daemon.client("edit"), watch_from_afar(daemon)
    assert cell_at_hut(viewer, cell_size) >= 4
    viewer.settle(editor.call("edit", brushes=HUT)["revision"])
    assert cell_at_hut(viewer, cell_size) <= 1
    viewer.settle(editor.call("revert", of=dict(revisions=[1]))["revision"])
    assert cell_at_hut(viewer, cell_size) >= 4


def test_a_pasted_hut_is_found_after_a_restart_and_by_another_daemon(start, postgres, tmp_path):
    config = shared(PLANE, postgres.address(postgres.new_database()), tmp_path)
    daemon = start(config)
    other = watch_from_afar(start(config, name="other"))
    editor = daemon.client("edit")
    editor.call("edit", brushes=[b | dict(center=[5005, b["center"][1], 7]) for b in HUT])
    data = editor.call("copy", min=[4998, -2, 0], max=[5012, 9, 14])["data"]
    editor.call("edit", brushes=[dict(op="paste", data=data, at=[-2, -2, 0])])
    other.settle(2)
    assert cell_at_hut(other) == 1
    daemon.stop()
    assert cell_at_hut(watch_from_afar(start(config))) == 1
