"""How `edit` and `revert` read their arguments, and how the log keeps them."""

import contextlib
import sqlite3

import msgpack
import pytest
from daemon import PLANE, sphere

DIG = sphere("subtract", (0, 0, 0), 5)
FENCE = dict(kind="box", center=[0, 0, 0], half_size=[5000, 5000, 1])
BEDROCK = "[material.bedrock]\nid = 16\nunbreakable = true\n"


def entries(editor):
    return editor.call("log")["entries"]


def pillar(x=0):
    return dict(op="add", kind="box", center=[x, 10, 0], half_size=[2, 12, 2], material="snow")


def cut(x=0):
    return dict(op="subtract", kind="box", center=[x, 8, 0], half_size=[4, 2, 4])


def test_wrong_arguments_are_refused_by_name(start):
    editor = start(PLANE).client("edit")
    data = editor.call("copy", min=[0, 0, 0], max=[2, 2, 2])["data"]
    erode, paste = DIG | dict(op="erode"), dict(op="paste", data=data, at=[0, 0, 0])
    brushes = [
        (erode, "depth is missing"),
        (erode | dict(depth=0), "depth must be above 0"),
        (erode | dict(depth=2.01), "at most 2 m"),
        (DIG | dict(depth=1), "depth is only for erode or grow"),
        (DIG | dict(only=["rock", "gras"]), "only[1]"),
        (DIG | {"except": [3]}, "except[0]"),
        (DIG | dict(only="rock"), "only must be a list"),
        (DIG | dict(turns=1), "turns is only for paste"),
        (dict(op="restore"), "kind is missing"),
        (paste | dict(kind="box"), "paste takes no shape"),
        (paste | dict(at=None), "at is missing"),
        (paste | dict(at=[0, 0.5, 0]), "whole number of cells"),
        (paste | dict(at=[1e300, 0, 0]), "at must be"),
        (paste | dict(turns=0.5), "turns"),
        (paste | dict(data=b""), "prefab"),
    ]
    cases = [("edit", dict(brushes=[brush]), cause) for brush, cause in brushes]
    cases += [
        ("edit", dict(brushes=[DIG], loose=-1), "loose"),
        ("edit", dict(brushes=[DIG], protect=[FENCE, dict(kind="box")]), "protect[1]"),
        ("edit", dict(brushes=[DIG], protect=[DIG]), "protect[0]"),
        ("revert", {}, "of is missing"),
        ("revert", dict(of={}), "of: give revisions"),
        ("revert", dict(of=dict(revisions=[])), "revisions is empty"),
        ("revert", dict(of=dict(revisions=[1], tag="ann")), "not both"),
        ("revert", dict(of=dict(revisions=[1], since=0)), "not both"),
        ("revert", dict(of=dict(revisions=[-1])), "revisions[0]"),
        ("revert", dict(of=dict(revisions=[1])), "no edit has revision 1"),
        ("revert", dict(of=dict(tag="ann", limit=1)), "limit"),
        ("revert", dict(of=dict(tag=b"\xff")), "UTF-8"),
        ("revert", dict(of=dict(min=[1, 0, 0], max=[0, 0, 0])), "min must not be above max"),
        ("revert", dict(of=dict(since=0), id=""), "id must not be empty"),
    ]
    for method, args, cause in cases:
        refused = editor.refusal(method, **args)
        assert (refused.code, cause in refused.message) == ("bad_request", True), refused.message
    for method, args in (
        ("edit", dict(brushes=[DIG], loose=65537)),
        ("edit", dict(brushes=[DIG], loose=1e308)),
        ("edit", dict(brushes=[DIG], protect=[FENCE] * 1025)),
        ("edit", dict(brushes=[DIG | dict(only=["rock"] * 257)])),
        ("revert", dict(of=dict(revisions=[1] * 65537))),
    ):
        assert editor.refusal(method, **args).code == "too_large"
    assert editor.call("hello")["revision"] == 0
    editor.call("edit", brushes=[erode | dict(depth=2)], loose=65536, protect=[FENCE] * 1024)


def test_a_revert_needs_the_edit_role_and_a_copy_the_read_role(start):
    daemon = start(PLANE + "[server]\nanonymous = none\n")
    box = dict(min=[0, 0, 0], max=[1, 1, 1])
    assert daemon.client("read").refusal("revert", of=dict(since=0)).code == "unauthorized"
    assert daemon.client("view").refusal("copy", **box).code == "unauthorized"
    assert daemon.client("read").call("copy", **box)["revision"] == 0


def test_defaults_are_stored_as_format_1_stored_them(start):
    """Otherwise an edit that is retried across an upgrade would be a conflict."""
    daemon = start(PLANE)
    defaults = dict(force=False, protect=[], dry_run=False)
    daemon.client("edit").call("edit", brushes=[DIG | {"except": []}], **defaults)
    daemon.stop()
    stored = dict(kind="sphere", center=[0.0] * 3, radius=5.0, blend=0.0, material="rock")
    with contextlib.closing(sqlite3.connect(daemon.data / "world.sqlite")) as store:
        ((brushes, options),) = store.execute("SELECT brushes, options FROM edits")
    assert brushes == msgpack.packb([stored | dict(op="subtract")]) and not options


@pytest.mark.usefixtures("store")
def test_a_retry_is_compared_by_meaning(start):
    editor = start(PLANE).client("edit")
    data = editor.call("copy", min=[0, -2, 0], max=[4, 2, 4])["data"]
    paste = dict(op="paste", data=data, at=[0, 9, 0], turns=-1)
    edit = dict(brushes=[DIG | dict(only=["dirt", "rock"]), paste], id="a", protect=[FENCE])
    first = editor.call("edit", **edit)
    same = [DIG | dict(only=["Rock", "dirt", "rock"]), paste | dict(turns=7, air=True)]
    assert (
        editor.call("edit", **edit | dict(brushes=same, protect=[FENCE | dict(blend=0)])) == first
    )
    for other in (dict(force=True), dict(loose=0), dict(protect=[]), dict(brushes=[DIG, paste])):
        assert editor.refusal("edit", **edit | other).code == "conflict"

    editor.call("edit", brushes=[DIG])
    undone = editor.call("revert", of=dict(revisions=[2, 1, 2]), id="b")
    assert editor.call("revert", of=dict(revisions=[1, 2]), id="b") == undone
    assert editor.refusal("revert", of=dict(revisions=[1]), id="b").code == "conflict"
    assert editor.refusal("revert", of=dict(revisions=[1]), id="a").code == "conflict"
    assert editor.call("hello")["revision"] == 3


def test_a_dry_run_neither_uses_an_id_nor_minds_one(start):
    editor = start(PLANE).client("edit")
    trial = editor.call("edit", brushes=[DIG], id="a", dry_run=True)
    assert editor.call("edit", brushes=[DIG], id="a") == trial | dict(revision=1)
    assert editor.call("edit", brushes=[pillar()], id="a", dry_run=True)["added"]
    undone = editor.call("revert", of=dict(since=0), id="a", dry_run=True)
    assert undone == dict(revision=1, removed={}, added=trial["removed"])
    assert len(entries(editor)) == 1


def test_only_and_except_both_apply(start):
    editor = start(PLANE).client("edit")

    def removed(**lists):
        return set(editor.call("edit", brushes=[DIG | lists], dry_run=True)["removed"])

    assert removed() == removed(**{"except": []}) == {"grass", "dirt", "rock"}
    assert removed(only=["dirt", "rock"], **{"except": ["rock"]}) == {"dirt"}
    assert removed(only=[]) == set()


@pytest.mark.usefixtures("store")
def test_the_log_shows_rules_pieces_and_reverts(start):
    editor = start(PLANE).client("edit")
    grow = sphere("grow", (50, 0, 0), 3, depth=1)
    editor.call(
        "edit", brushes=[pillar(), grow, grow | dict(material="sand", only=["snow", "rock"])]
    )
    far = dict(kind="sphere", center=[900, 0, 0], radius=1)
    edit = dict(brushes=[cut()], id="cut", force=True, loose=500, protect=[far])
    (piece,) = editor.call("edit", **edit)["pieces"]
    assert len(piece.pop("mesh")["indices"]) > 0
    assert editor.call("edit", **edit)["pieces"] == [piece]
    of = dict(since=1, min=[-9, -9, -9], from_time=1)
    editor.call("revert", of=of, tag="admin")

    built, felled, undone = entries(editor)
    assert not {"force", "protect", "loose", "pieces", "of"} & set(built)
    assert "material" not in built["brushes"][1]
    assert built["brushes"][2]["only"] == ["rock", "snow"]
    assert (felled["force"], felled["loose"], felled["pieces"]) == (True, 500, [piece])
    assert felled["protect"] == [far | dict(blend=0, material="rock")]
    assert (undone["brushes"], undone["of"], undone["tag"]) == ([], of, "admin")
    assert undone["added"] == felled["removed"]


def test_loose_counts_whole_cells_of_any_size(start):
    editor = start("[world]\nsource = empty\ncell_size = 0.1\n").client("edit")
    rod = dict(op="add", kind="box", center=[2.15, 0, 0], half_size=[2.2, 0.05, 0.05])
    editor.call("edit", brushes=[rod | dict(center=[9.95, 0, 0], half_size=[10, 0.05, 0.05])])
    snip = dict(brushes=[sphere("subtract", (4.3, 0, 0), 0.05)], dry_run=True)
    assert editor.call("edit", **snip, loose=0)["pieces"] == []
    assert editor.call("edit", **snip, loose=0.0429)["pieces"] == []
    (piece,) = editor.call("edit", **snip, loose=0.043)["pieces"]
    assert piece["removed"] == {"rock": pytest.approx(0.043)}


def test_a_revert_waits_for_its_revision(start):
    daemon = start(PLANE)
    early, editor = daemon.client("edit"), daemon.client("edit")
    waiting = early.send("revert", of=dict(tag="ann"), min_revision=1)
    early.call("hello")
    dug = editor.call("edit", brushes=[DIG], tag="ann")
    assert early.result(waiting)["added"] == dug["removed"]


@pytest.mark.usefixtures("store")
def test_unbreakable_is_shown_and_may_change_between_starts(start):
    daemon = start(PLANE + BEDROCK + "[material.rock]\nunbreakable = true\n")
    editor = daemon.client("edit")
    materials = editor.call("hello")["materials"]
    assert {name for name in materials if materials[name].get("unbreakable")} == {"rock", "bedrock"}
    assert "rock" not in editor.call("edit", brushes=[DIG])["removed"]
    daemon.stop()
    report = daemon.run_terraind("--check").stdout
    assert "[material.bedrock] id 16, color 128 128 128, unbreakable\n" in report
    assert report.count(", unbreakable") == 2

    editor = start(PLANE + BEDROCK).client("edit")
    assert set(editor.call("edit", brushes=[DIG])["removed"]) == {"rock"}
