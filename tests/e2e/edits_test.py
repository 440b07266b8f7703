"""Edits, revisions, watches and the log, over real connections: on SQLite and on PostgreSQL."""

import random
import threading
import time

import pytest
from daemon import PLANE, SEED, Refused, eventually, random_brush, sphere

pytestmark = pytest.mark.usefixtures("store")

DIG = sphere("subtract", (0, 0, 0), 5)
NEAR = dict(min=[-50, -50, -50], max=[50, 50, 50])


def dig_at(x, **more):
    return dict(brushes=[sphere("subtract", (x, 0, 0), 2)], **more)


def test_a_wrong_brush_names_its_key_and_spoils_the_whole_edit(start):
    editor = start(PLANE).client("edit")
    wrong = dict(op="intersect", kind="cone", radius=0, center=[0, 0], material="gold", blend=4.1)
    wrong |= dict(strength=0.5, height=1, half_size=[1, 1, 1], raduis=1)
    for key, value in wrong.items():
        refused = editor.refusal("edit", brushes=[DIG, DIG | {key: value}])
        assert refused.code == "bad_request" and "brushes[1]" in refused.message
        assert key in refused.message
    for args in (
        dict(brushes=[]),
        dig_at(0, id=""),
        dig_at(0, tag=b"\xff"),
        dig_at(0, id="x" * 257),
    ):
        assert editor.refusal("edit", **args).code == "bad_request"
    for brushes in ([DIG | {"radius": 257}], [DIG | {"radius": 250}], [DIG] * 1025):
        assert editor.refusal("edit", brushes=brushes).code == "too_large"
    assert editor.call("hello")["revision"] == 0 and editor.ground(0, 0) == 0.5


def test_volumes_are_cubic_metres_at_any_cell_size(start):
    editor = start("[world]\nsource = empty\ncell_size = 0.5\n").client("edit")
    block = dict(op="add", kind="box", center=[0, 0, 0], half_size=[1, 2, 3], material="snow")
    result = editor.call("edit", brushes=[block])
    assert repr(result) == "{'revision': 1, 'removed': {}, 'added': {'snow': 48.0}}"
    assert editor.call("edit", brushes=[block]) == dict(revision=2, removed={}, added={})


def test_an_id_applies_once_however_it_is_spelled_or_raced(start):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    respelled = dict(
        radius=5.0, blend=0, material="rock", **{k: DIG[k] for k in DIG if k != "radius"}
    )
    racing = [editor.send("edit", brushes=[brush], id="a") for brush in (DIG, respelled, DIG)]
    first, *others = map(editor.result, racing)
    assert first["removed"] and others == [first, first]
    daemon.kill()
    editor = start(PLANE).client("edit")
    assert editor.call("edit", brushes=[DIG], id="a") == first
    assert editor.refusal("edit", **dig_at(9, id="a")).code == "conflict"
    assert editor.call("hello")["revision"] == 1


def test_one_connections_edits_apply_in_order_and_share_syncs(start):
    editor = start(PLANE).client("edit")
    editor.socket.sendall(b"".join(editor.request("edit", **dig_at(x)) for x in range(300)))
    assert [editor.result(i)["revision"] for i in range(2, 302)] == list(range(1, 301))
    assert editor.call("stats")["commits"] < 250


def test_a_cancelled_edit_is_not_applied_and_an_applied_one_is_not_cancelled(start):
    editor = start(PLANE).client("edit")
    sent = [editor.send("edit", brushes=[sphere("subtract", (99 * x, 0, 0), 30)]) for x in range(8)]
    cancelled = [editor.call("cancel", id=each)["cancelled"] for each in reversed(sent)][::-1]
    assert cancelled[-1]
    for x, each in enumerate(sent):
        if cancelled[x]:
            with pytest.raises(Refused, match="cancelled"):
                editor.result(each)
        else:
            assert editor.result(each)["removed"]
        assert (editor.ground(99 * x, 0) == 0.5) == cancelled[x]


def test_a_read_can_wait_for_a_revision(start):
    daemon = start(PLANE)
    editor, reader = daemon.client("edit"), daemon.client()
    chunk = dict(lod=0, x=0, y=0, z=0)
    asked = [reader.send("chunk", **chunk, **{key: 1}) for key in ("min_revision", "at_revision")]
    never = reader.send("chunk", **chunk, min_revision=9)
    assert reader.chunk(0, 0, 0, 0)["revision"] == 0 and not reader.replies
    editor.call("edit", brushes=[DIG])
    assert [reader.result(each)["revision"] for each in asked] == [1, 1]
    assert reader.refusal("chunk", **chunk, min_revision=0, at_revision=0).code == "bad_request"
    with pytest.raises(Refused, match="unavailable"):
        reader.result(never)


def test_the_past_expires_and_its_bricks_are_deleted(start, store):
    daemon = start(PLANE + "[server]\nhistory = 1\n")
    editor = daemon.client("edit")
    for radius in (3, 4, 5):
        editor.call("edit", brushes=[DIG | {"radius": radius}])
    query = "SELECT count(*) FROM bricks WHERE revision = 1"
    eventually(lambda: store.sql(daemon, query) == [(0,)])
    assert editor.refusal("chunk", lod=0, x=0, y=0, z=0, at_revision=2).code == "expired"
    assert editor.ground(0, 0, at_revision=3) == pytest.approx(-5, abs=0.05)


def test_racing_edits_and_reads_end_in_the_bytes_of_a_restart(start):
    config = "[noise]\namplitude = 8\n[server]\ncache = 2MiB\nworkers = 3\n"
    daemon = start(config)

    def write(number):
        editor, rng = daemon.client("edit"), random.Random(f"{SEED} {number}")
        for _ in range(50):
            center = [rng.uniform(-8, 8) for _ in range(3)]
            brush = sphere("subtract", center, 3.5) if number else random_brush(rng)
            revision = editor.call("edit", brushes=[brush])["revision"]
            assert editor.chunk(0, 0, 0, 0)["revision"] >= revision

    writers = [threading.Thread(target=write, args=[number]) for number in range(4)]
    for writer in writers:
        writer.start()
    reader, seen = daemon.client(), {}
    while any(writer.is_alive() for writer in writers):
        revision = reader.call("hello")["revision"]
        seen[revision] = reader.etags(2, at_revision=revision)
    assert reader.call("hello")["revision"] == 200
    assert all(reader.etags(2, at_revision=r) == seen[r] for r in list(seen)[-3:])
    live = reader.etags()
    daemon.stop()
    assert start(config).client().etags() == live


def test_watchers_at_any_level_see_a_build_in_cached_air(start):
    daemon = start(PLANE)
    watchers = {lod: daemon.client() for lod in (0, 2)}
    for lod, watcher in watchers.items():
        watcher.call(
            "watch", min=[0, 640, 0], max=[32 << lod, 640 + (32 << lod), 32 << lod], id=lod
        )
        assert not watcher.chunk(lod, 0, 20 >> lod, 0)["triangles"]
    daemon.client("edit").call("edit", brushes=[sphere("add", (16, 656, 16), 5)])
    for lod, watcher in watchers.items():
        change = dict(id=lod, revision=1, min=[9.0, 649.0, 9.0], max=[22.0, 662.0, 22.0])
        assert watcher.notification() == change
        assert watcher.chunk(lod, 0, 20 >> lod, 0)["triangles"]


def test_a_watch_hears_only_of_its_box_from_since_until_unwatch(start):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    either_side = dig_at(-900)["brushes"] + dig_at(900)["brushes"]
    for args in (dig_at(0), dig_at(10), dig_at(900), dict(brushes=either_side), dig_at(20)):
        editor.call("edit", **args)
    daemon.stop()

    editor = start(PLANE).client("edit")
    catching_up = editor.send("watch", **NEAR, since=1)
    editor.call("edit", **dig_at(30))
    editor.call("edit", **dig_at(30))
    assert editor.result(catching_up) == {"revision": 5}
    assert editor.call("unwatch") == {"ended": True}
    editor.call("edit", **dig_at(40))
    assert [change["revision"] for _, change in editor.notifications] == [2, 5, 6]
    assert "min" in editor.refusal("watch", min=[1, 0, 0], max=[0, 0, 0]).message


def test_a_slow_watcher_gets_changes_merged(start):
    daemon = start(PLANE)
    editor, slow = daemon.client("edit"), daemon.client()
    slow.call("watch", **NEAR)
    slow.socket.sendall(b"".join(slow.request("chunk", lod=0, x=0, y=0, z=0) for _ in range(2000)))
    sent = None
    while sent != (sent := editor.call("stats")["chunk_hits"]):
        time.sleep(0.2)
    for x in range(-40, 41, 8):
        editor.call("edit", **dig_at(x))
    changes = [slow.notification()]
    while changes[-1]["revision"] < 11:
        changes.append(slow.notification())
    assert len(changes) < 11
    assert changes[0]["min"][0] < -41 and changes[-1]["max"][0] > 41


def test_the_log_tells_who_changed_what(start):
    editor = start(PLANE).client("edit")
    began = time.time()
    results = [
        editor.call("edit", **dig_at(100 * i, tag="zoë" if i % 2 else None)) for i in range(7)
    ]

    def revisions(**filters):
        return [entry["revision"] for entry in editor.call("log", **filters)["entries"]]

    entries = editor.call("log")["entries"]
    assert [entry["removed"] for entry in entries] == [result["removed"] for result in results]
    assert entries[1]["brushes"][0]["center"] == [100, 0, 0] and entries[0]["tag"] is None
    assert began <= entries[0]["time"] <= time.time()
    assert revisions(tag="zoë") == [2, 4, 6] and revisions(tag="' OR 1 --") == []
    assert revisions(min=[150, -9, -9], max=[350, 9, 9]) == [3, 4]
    assert revisions(from_time=entries[2]["time"], to_time=entries[4]["time"]) == [3, 4, 5]
    assert editor.call("log", limit=5)["next"] == 5 and revisions(since=5) == [6, 7]
    assert editor.call("log", since=5)["next"] is None
