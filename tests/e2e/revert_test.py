"""Taking edits back, over real connections: on SQLite and on PostgreSQL."""

import itertools
import time

import pytest
from daemon import PLANE, SANITIZE, eventually, sphere
from fleet import shared

EMPTY = "[world]\nsource = empty\n"


def dig_at(x, radius=3, **more):
    return dict(brushes=[sphere("subtract", (x, 0, 0), radius)], **more)


def is_dug(client, x):
    return client.ground(x, 0) < 0


@pytest.mark.usefixtures("store")
def test_each_filter_chooses_its_edits_and_the_books_balance(start):
    editor = start(PLANE).client("edit")
    results = [editor.call("edit", **dig_at(100 * i, tag="ab"[i % 2])) for i in range(8)]
    times = [entry["time"] for entry in editor.call("log")["entries"]]
    editor.call("watch", min=[-9, -9, -9], max=[9, 9, 9])
    dug = set(range(8))
    for of, chosen in (
        (dict(since=7), {7}),
        (dict(tag="b", from_time=times[2], to_time=times[4]), {3}),
        (dict(min=[450, -9, -9], max=[650, 9, 9], tag="a"), {6}),
        (dict(revisions=[3, 1, 3]), {0, 2}),
        (dict(tag="nobody"), set()),
        (dict(tag="b"), {1, 5}),
    ):
        trial = editor.call("revert", of=of, dry_run=True)
        assert {i for i in range(8) if is_dug(editor, 100 * i)} == dug
        result = editor.call("revert", of=of, tag="warden")
        dug -= chosen
        assert {i for i in range(8) if is_dug(editor, 100 * i)} == dug
        assert result == trial | dict(revision=trial["revision"] + 1) and not result["removed"]
        taken = sum(sum(results[i]["removed"].values()) for i in chosen)
        assert sum(result["added"].values()) == taken
    assert [change["revision"] for _, change in editor.notifications] == [12]
    for of in {}, dict(revisions=[99]), dict(revisions=[0]), dict(tag="a", limit=1):
        assert editor.refusal("revert", of=of).code == "bad_request"


@pytest.mark.usefixtures("store")
def test_a_reverts_id_applies_once_even_when_its_filter_would_now_choose_more(start):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    editor.call("edit", **dig_at(0, tag="vandal"))
    first = editor.call("revert", of=dict(tag="vandal"), id="r")
    editor.call("edit", **dig_at(100, tag="vandal"))
    daemon.kill()
    editor = start(PLANE).client("edit")
    assert editor.call("revert", of=dict(tag="vandal"), id="r") == first and is_dug(editor, 100)
    assert editor.refusal("revert", of=dict(tag="other"), id="r").code == "conflict"
    assert editor.refusal("edit", **dig_at(0, id="r")).code == "conflict"


@pytest.mark.usefixtures("store")
def test_a_retry_and_the_log_give_the_pieces_without_their_meshes(start):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    editor.call("edit", brushes=[dict(op="add", kind="box", center=[0, 9, 0], half_size=[1, 9, 1])])
    cut = dict(brushes=[sphere("subtract", (0, 5, 0), 3)], loose=100, id="cut")
    first = editor.call("edit", **cut)
    assert first["pieces"][0].pop("mesh")["triangles"] and editor.ground(0, 0) < 4
    daemon.kill()
    editor = start(PLANE).client("edit")
    assert editor.call("edit", **cut) == first
    assert editor.call("log", since=1)["entries"][0]["pieces"] == first["pieces"]
    assert editor.refusal("edit", **cut | dict(loose=99)).code == "conflict"
    assert editor.call("revert", of=dict(revisions=[2]))["added"] == first["removed"]
    assert editor.ground(0, 0) == pytest.approx(18, abs=0.01)


def scatter_specks(editor, count):
    """Each lies on the corner of eight bricks. Returns their solid points."""
    corners = [(64 * (i % 40) + 7.5, 7.5, 64 * (i // 40) + 7.5) for i in range(count)]
    for first in range(0, count, 500):
        specks = [sphere("add", corner, 1) for corner in corners[first : first + 500]]
        editor.call("edit", brushes=specks, tag="vandal")
    offsets = list(itertools.product((-0.5, 0.5), repeat=3))
    return [[a + b for a, b in zip(corner, offset)] for corner in corners for offset in offsets]


@pytest.mark.usefixtures("store")
def test_a_revert_too_large_for_a_revision_goes_in_parts_and_can_be_repeated_after_a_kill(start):
    daemon = start(EMPTY)
    editor = daemon.client("edit")
    points = scatter_specks(editor, 2100)
    before = editor.call("hello")["revision"]
    revert = dict(of=dict(tag="vandal"), id="r")
    assert SANITIZE != "none" or editor.call("revert", dry_run=True, **revert)["removed"] == {
        "rock": len(points)
    }

    editor.call("watch", min=[-1e4] * 3, max=[1e4] * 3)
    editor.send("revert", **revert)
    assert editor.notification()["revision"] == before + 1
    daemon.kill()
    editor = start(EMPTY).client("edit")
    left = sum(editor.call("sample", points=points)["solid"])
    assert left < len(points)

    result = editor.call("revert", **revert)
    assert left == 0 or result["removed"] == {"rock": left}
    assert editor.call("revert", **revert) == result
    assert not any(editor.call("sample", points=points)["solid"])
    entries = editor.call("log", since=before)["entries"]
    assert len(entries) >= 3 and [entry["id"] for entry in entries[-2:]] == [None, "r"]
    assert sum(entry["removed"].get("rock", 0) for entry in entries) == len(points)


def test_a_revert_in_a_fleet_keeps_what_another_daemon_builds_meanwhile(start, postgres, tmp_path):
    config = shared(PLANE, postgres.address(postgres.new_database()), tmp_path)
    one, two = (start(config, name=name).client("edit") for name in "ab")
    for x in range(0, 1000, 50):
        tower = sphere("add", (x, 20, 0), 5)
        built = one.call("edit", brushes=[tower])["revision"]
        two.call("hello")
        paint = sphere("paint", (x, 20, 0), 2, material="snow")
        racing = two.send("revert", of=dict(revisions=[built]), min_revision=built)
        time.sleep(x / 250000)
        painted = one.call("edit", brushes=[paint])
        reverted = two.result(racing)
        latest = max(painted["revision"], reverted["revision"])
        found = one.call("sample", points=[[x, 20, 0], [x, 24, 0]], min_revision=latest)[
            "materials"
        ]
        assert found == ["snow" if painted["revision"] < reverted["revision"] else None, None]
        assert bool(painted["added"]) == bool(found[0])


def test_rules_in_a_fleet_are_judged_on_the_revision_just_before(start, postgres, tmp_path):
    config = PLANE + "[material.vault]\nid = 16\nunbreakable = true\n"
    config = shared(config, postgres.address(postgres.new_database()), tmp_path)
    one, two = (start(config, name=name).client("edit") for name in "ab")
    for x in range(0, 1000, 50):
        racing = one.send("edit", brushes=[sphere("paint", (x, 0, 0), 6, material="vault")])
        dug = two.call("edit", **dig_at(x))
        assert bool(dug["removed"]) == (dug["revision"] < one.result(racing)["revision"])
    eventually(lambda: one.etags() == two.etags())
