"""What a store forgets: pruned entries and records, and replaced bricks."""

import contextlib
import os
import random
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from daemon import PLANE, SEED, TERRAIND, eventually, sphere
from digging import dig, health, whole_log
from fleet import Postgres, Standby, shared
from views import Viewer

BOX = dict(min=[-50, -50, -50], max=[50, 50, 50])
PAGES_IN_USE = "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"


def dig_often(editor, count, **more):
    """Digs and refills one place, and returns the last revision."""
    ops = "subtract", "add"
    sent = [
        editor.send("edit", brushes=[sphere(ops[i % 2], (i % 7 / 4, 0, 0), 2)], **more)
        for i in range(count)
    ]
    return [editor.result(each) for each in sent][-1]["revision"]


def revisions(editor, **filters):
    return [entry["revision"] for entry in editor.call("log", **filters)["entries"]]


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def join(start, postgres, database, tmp_path):
    return lambda name: start(shared(PLANE, postgres.address(database), tmp_path), name=name)


def test_the_stores_own_calls_work_on_postgres(postgres, database):
    program = Path(TERRAIND).parent / "tests/engine_store_records"
    environment = os.environ | dict(TEST_POSTGRES=postgres.address(database))
    subprocess.run([program], env=environment, check=True)


def test_prune_forgets_entries_and_ids_and_keeps_the_ground(start, store):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    for i in range(1, 7):
        editor.call("edit", **dig(3 * i, id=str(i), tag="ab"[i % 2]))
    ground = editor.etags()
    assert editor.call("prune", before=0) == dict(first=1) and "first" not in editor.call("log")
    for before in 4, 4, 2:
        assert editor.call("prune", before=before) == dict(first=4)
    assert editor.call("log")["first"] == editor.call("log", tag="c")["first"] == 4
    assert revisions(editor) == revisions(editor, since=1) == [4, 5, 6]
    assert revisions(editor, tag="a") == [4, 6] and revisions(editor, at_revision=2) == []
    assert editor.call("log", limit=1)["next"] == 4
    daemon.kill()

    editor = start(PLANE).client("edit")
    assert editor.etags() == ground and revisions(editor) == [4, 5, 6]
    assert editor.call("edit", **dig(12, id="4"))["revision"] == 4
    assert editor.call("edit", **dig(9, id="3"))["revision"] == 7


def test_a_world_that_is_pruned_to_its_end_restarts_and_restores(start, store, tmp_path):
    daemon, backup = start(PLANE), tmp_path / "backup"
    editor = daemon.client("edit")
    dig_often(editor, 3)
    ground, epoch = editor.etags(), editor.call("hello")["epoch"]
    assert editor.call("prune", before=2**62) == dict(first=4)
    assert editor.call("log") == dict(revision=3, entries=[], next=None, first=4)
    daemon.ctl("backup", backup, "--data", daemon.data)
    daemon.stop()
    assert "at revision 3" in daemon.run_terraind("--check").stdout
    with start(PLANE) as daemon:
        editor = daemon.client("edit")
        assert editor.call("hello")["epoch"] == epoch and editor.etags() == ground
        assert editor.call("edit", **dig(0))["revision"] == 4 and revisions(editor) == [4]

    assert daemon.run_terraind("--restore", backup).returncode == 0
    editor = start(PLANE).client("edit")
    assert editor.etags() == ground and editor.call("log")["first"] == 4
    assert editor.call("edit", **dig(0))["revision"] == 4 and revisions(editor) == [4]


def test_only_the_edits_that_are_left_can_be_reverted_also_after_a_restore(start, store, tmp_path):
    with start(PLANE) as daemon:
        editor = daemon.client("edit")
        editor.call("edit", **dig(0))
        ground = editor.etags()
        editor.call("edit", **dig(3, tag="a"))
        editor.call("prune", before=2)
        daemon.ctl("backup", tmp_path / "backup", "--data", daemon.data)
    assert daemon.run_terraind("--restore", tmp_path / "backup").returncode == 0
    editor = start(PLANE).client("edit")
    assert editor.refusal("revert", of=dict(revisions=[1])).code == "expired"
    editor.call("revert", of=dict(tag="a"))
    assert editor.etags() == ground


def test_a_watch_from_a_pruned_revision_gets_its_whole_box(start, store):
    editor = start(PLANE).client("edit")
    for x in 0, 900, 20:
        editor.call("edit", **dig(x))
    editor.call("prune", before=3)
    editor.call("watch", since=1, **BOX)
    assert editor.notification() == dict(id=0, revision=3, **BOX)
    editor.call("watch", since=2, **BOX)
    assert 10 < editor.notification()["min"][0] < 20
    editor.call("edit", **dig(-20))
    assert editor.notification()["revision"] == 4


def test_a_gap_in_the_log_is_damage_and_can_be_pruned(start, store):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    dig_often(editor, 5)
    store.sql(daemon, "DELETE FROM edits WHERE revision = 1")
    store.sql(daemon, "UPDATE edits SET totals = 'forged' WHERE revision = 2")
    assert editor.refusal("log", since=1).code == "internal"
    assert editor.refusal("log").code == editor.refusal("backup").code == "internal"
    editor.call("prune", before=3)
    assert revisions(editor) == [3, 4, 5] and editor.call("backup")["revision"] == 5


def test_kills_during_a_prune_lose_nothing(start, store):
    rng, daemon = random.Random(SEED), start(PLANE)
    editor = daemon.client("edit")
    last = dig_often(editor, 3000)
    ground, first = editor.etags(), 1
    while first < last:
        editor.send("prune", before=last)
        assert editor.call("log", since=last)["revision"] == last
        time.sleep(rng.uniform(0, 0.01))
        daemon.kill()
        daemon = start(PLANE)
        editor = daemon.client("edit")
        # PostgreSQL may still finish the killed daemon's statement, so this waits for it.
        first = editor.call("prune", before=first + 1)["first"]
        assert [entry["revision"] for entry in whole_log(editor)] == list(range(first, last + 1))
        assert editor.etags() == ground
        # A backup fails unless the undo records are those that the entries list.
        assert editor.call("backup")["revision"] == last
        assert store.sql(daemon, f"SELECT count(*) FROM undo WHERE revision < {first}") == [(0,)]


def test_a_prune_that_postgres_refuses_halfway_can_be_repeated(join, postgres, database):
    editor = join("a").client("edit")
    last = dig_often(editor, 600)
    postgres.sql("ALTER TABLE terraind.horizons ADD CONSTRAINT low CHECK (pruned < 400)", database)
    assert editor.refusal("prune", before=last).code == "unavailable"
    first = editor.call("log")["first"]
    assert 1 < first <= 400 and len(whole_log(editor)) == last + 1 - first
    postgres.sql("ALTER TABLE terraind.horizons DROP CONSTRAINT low", database)
    assert editor.call("prune", before=last) == dict(first=last)


def test_pruned_space_is_used_again(start, store):
    daemon, sizes = start(PLANE + "[server]\nhistory = 1\n"), []
    editor = daemon.client("edit")
    for _ in range(3):
        last = dig_often(editor, 600, tag="x" * 200)
        if not store.is_shared:  # its size counts the replaced bricks too, which go in time
            eventually(lambda: store.sql(daemon, "SELECT count(*) FROM bricks")[0][0] < 50)
        size = "SELECT pg_table_size('edits') + pg_table_size('undo')"
        sizes += store.sql(daemon, size if store.is_shared else PAGES_IN_USE)[0]
        editor.call("prune", before=last)
        if store.is_shared:
            store.server.sql("VACUUM", store.database)  # as autovacuum does in time
    assert sizes[2] < 1.4 * sizes[0]
    assert store.is_shared or store.sql(daemon, PAGES_IN_USE)[0][0] < 40


def test_a_backup_holds_one_revision_of_bricks_and_no_free_page(start, store, tmp_path):
    daemon, backup = start(PLANE), tmp_path / "backup"
    dig_often(daemon.client("edit"), 200)
    assert store.sql(daemon, "SELECT count(*) FROM bricks")[0][0] > 200
    daemon.ctl("backup", backup, "--data", daemon.data)
    with contextlib.closing(sqlite3.connect(backup)) as file:
        versions = file.execute("SELECT count(*) FROM bricks GROUP BY lod, x, y, z").fetchall()
        assert set(versions) == {(1,)}
        assert file.execute("PRAGMA freelist_count").fetchall() == [(0,)]


@pytest.mark.parametrize("kept", [0, 1])
def test_a_daemon_that_is_behind_a_prune_reloads(join, kept):
    ahead, behind = join("a"), join("b")
    editor, reader, watcher = ahead.client("edit"), behind.client("edit"), behind.client("read")
    editor.call("edit", **dig(0))
    viewer = Viewer(behind.client(), radius=300, near=32)
    viewer.move(0, 5, 0)
    viewer.settle(1)
    stale = reader.etags()
    assert reader.ground(20, 0) == 0.5
    watcher.call("watch", **BOX)
    with behind.frozen():
        editor.call("edit", **dig(20))
        editor.call("edit", brushes=[sphere("add", (40, 100, 0), 12)])
        editor.call("edit", **dig(9000))
        editor.call("prune", before=5 - kept)
        # This is drafted on revision 1, unless the daemon has caught up by then.
        late = reader.send("edit", **dig(20))
    assert reader.result(late) == dict(revision=5, removed={}, added={})
    assert watcher.notification() == dict(id=0, revision=4, **BOX)
    assert reader.etags() == editor.etags(min_revision=5) != stale
    assert reader.ground(20, 0) < -3 and reader.ground(40, 0) > 100
    assert reader.refusal("chunk", lod=0, x=0, y=0, z=0, at_revision=1).code == "expired"

    viewer.settle(4)
    for (lod, x, y, z), chunk in viewer.held.items():
        assert editor.chunk(lod, x, y, z, mask=chunk["mask"])["etag"] == chunk["etag"]
    assert any(y * 32 << lod >= 64 for lod, _, y, _ in viewer.held)
    assert health(behind) == 200 and "reloaded" in behind.log.read_text()
    assert "reloaded" not in ahead.log.read_text()


def test_a_stopped_daemon_whose_last_edit_was_pruned_keeps_the_epoch(join):
    with join("a") as daemon:
        epoch = daemon.client().call("hello")["epoch"]
        daemon.client("edit").call("edit", **dig(0))
    editor = join("b").client("edit")
    editor.call("prune", before=dig_often(editor, 3))
    daemon = join("a")
    assert daemon.client().call("hello")["epoch"] == epoch
    assert "another history" not in daemon.log.read_text()


def test_a_pruned_world_is_copied_to_postgres_and_back(start, postgres, database, tmp_path):
    with start(PLANE) as daemon:
        editor = daemon.client("edit")
        editor.call("prune", before=dig_often(editor, 9, tag="a") - 1)
        ground, log = editor.etags(), editor.call("log", tag="a")
    config = shared(PLANE, postgres.address(database), daemon.data)
    for store, serving in ("postgres", config), ("sqlite", PLANE):
        daemon.config.write_text(config)
        assert daemon.run_terraind("--copy-to", store).returncode == 0
        with start(serving) as daemon:
            editor = daemon.client("edit")
            assert (editor.etags(), editor.call("log", tag="a")) == (ground, log)


def test_a_reload_shows_no_edit_that_the_standby_lacks(start, tmp_path):
    with Postgres() as primary:
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        with Standby(primary) as standby:
            config = shared(PLANE, primary.address(), tmp_path)
            ahead, behind = start(config, name="a"), start(config, name="b")
            editor, reader = ahead.client("edit"), behind.client()
            with behind.frozen():
                editor.call("prune", before=dig_often(editor, 2) + 1)
                standby.relay.hang()
                editor.send("edit", **dig(50))
                waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
                eventually(lambda: primary.sql(waiting))
                primary.sql(f"SELECT pg_cancel_backend(pid) FROM ({waiting}) AS waiting")
                eventually(lambda: primary.sql("SELECT revision FROM terraind.heads") == [(3,)])
            time.sleep(1)
            assert reader.call("hello")["revision"] == 0
            standby.relay.heal()
            assert reader.ground(50, 0, min_revision=3) < -3
