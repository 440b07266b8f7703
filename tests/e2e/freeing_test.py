"""Ground that is restored frees its bricks."""

import random

import pytest
from daemon import PLANE, SEED, eventually, random_brush, sphere
from digging import dig
from fleet import shared

BRIEF = PLANE + "[server]\nhistory = 1\n"
ROWS = "SELECT (SELECT count(*) FROM bricks) + (SELECT count(*) FROM tombstones)"


def restore(x, radius=40):
    return dict(brushes=[sphere("restore", (x, 0, 0), radius)])


def bricks_read_for_meshes(editor):
    before = editor.call("stats")["bricks_read"]
    editor.etags(13)
    return editor.call("stats")["bricks_read"] - before


def test_restored_ground_has_no_bricks_after_a_kill_or_in_a_backup(start, store, tmp_path):
    rng, daemon, backup = random.Random(SEED), start(PLANE), tmp_path / "backup"
    editor = daemon.client("edit")
    untouched = editor.etags(13)
    built = dict(brushes=[random_brush(rng), sphere("add", (0, 0, 0), 9)])
    # These share a batch, so each is drafted on the one before.
    sent = [editor.send("edit", **edit) for edit in (built, restore(0)) * 3]
    results = [editor.result(each) for each in sent]
    assert results[0]["added"] == results[2]["added"] == results[4]["added"] != {}
    assert editor.etags(13) == editor.etags(13, at_revision=2) == untouched
    assert editor.etags(at_revision=1) == editor.etags(at_revision=5) != editor.etags()
    editor.call("prune", before=7)
    daemon.ctl("backup", backup, "--data", daemon.data)
    assert daemon.tamper(ROWS, backup) == [(0,)]
    daemon.kill()

    with start(PLANE) as daemon:
        editor = daemon.client("edit")
        assert bricks_read_for_meshes(editor) == 0 and editor.etags(13) == untouched
        editor.call("edit", **dig(0))
        dug = editor.etags(13)
    with start(PLANE) as daemon:
        editor = daemon.client("edit")
        assert bricks_read_for_meshes(editor) > 0 and editor.etags(13) == dug
    assert daemon.run_terraind("--restore", backup).returncode == 0
    assert start(PLANE).client().etags(13) == untouched


@pytest.mark.parametrize("restarts", [False, True])
def test_no_row_of_restored_ground_is_left_in_sqlite(start, restarts):
    daemon = start(PLANE if restarts else BRIEF)
    editor = daemon.client("edit")
    for edit in dig(0), dig(3), restore(0), dig(5), restore(0):
        editor.call("edit", **edit)
    if restarts:
        daemon.kill()
        daemon = start(PLANE)
    eventually(lambda: daemon.tamper(ROWS) == [(0,)])
    daemon.kill()
    assert start(PLANE).client().ground(0, 0) == 0.5


def test_a_fleet_frees_bricks_and_a_daemon_that_slept_through_it_drafts_again(
    start, postgres, tmp_path
):
    database = postgres.new_database()
    config = shared(BRIEF, postgres.address(database), tmp_path)

    def sql(statement):
        return postgres.sql(f"SET search_path = terraind; {statement}", database)

    editor, sleeper = start(config, name="a").client("edit"), start(config, name="b")
    other = sleeper.client("edit")
    untouched = editor.etags(13)
    first = editor.call("edit", **dig(0))
    assert other.etags(min_revision=1) == editor.etags()
    editor.call("edit", **restore(0))
    assert other.etags(13, min_revision=2) == untouched
    assert other.call("edit", **dig(0))["removed"] == first["removed"]
    assert editor.ground(0, 0, min_revision=3) < -3

    def append(base, place):
        """Returns the answer to edits that read one brick. It is -1 for a conflict."""
        lists = ", ".join(["'{}'"] * 20)
        return sql(
            f"""SET terraind.format = 2; SELECT append_2(id, epoch, fingerprint, 0, 0, 1, 0, 0,
                {base}, ARRAY['\\x{place.hex()}'::bytea], {lists}, 0, '{{}}') FROM worlds"""
        )[0][0]

    # A coarse brick has no undo record, so only its tombstone can show the conflict.
    coarse, elsewhere = (bytes([1, 0, 0, 0, x]) + bytes(11) for x in (0, 99))
    with sleeper.frozen():
        editor.call("edit", **restore(0))
        assert (append(3, coarse), append(3, elsewhere), append(4, coarse)) == (-1, 4, 4)
        eventually(lambda: sql(ROWS) == [(0,)])
        assert (append(3, coarse), append(4, coarse)) == (-1, 4)
        late = other.send("edit", **dig(0))
    assert other.result(late)["removed"] == first["removed"]
    assert start(config, name="c").client().etags() == editor.etags(min_revision=5)
