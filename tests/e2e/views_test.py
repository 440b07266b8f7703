"""What a view sends, and when. That each commit is whole is tested in C."""

import socket
import time

from daemon import PLANE, SANITIZE, sphere
from views import Viewer, size_of

HERE = dict(position=[0, 0, 0], radius=100)


def settled(daemon, **args):
    viewer = Viewer(daemon.client(), **dict(radius=400) | args)
    viewer.move(0.5, 3, 0.25)
    viewer.settle()
    return viewer


def test_a_wrong_view_is_refused_and_leaves_the_old_one(start):
    viewer = settled(start(PLANE))
    for key, value in dict(position=[0], radius=-1, near=-1, max_rate=0, have=[5], id=-1).items():
        refused = viewer.client.refusal("view", **HERE | {key: value})
        assert refused.code == "bad_request" and key in refused.message
    for wrong in (dict(near=5000, radius=5000), dict(radius=1e300)):
        assert viewer.client.refusal("view", **HERE | wrong).code == "too_large"
    viewer.move(0.5, 3, 1)
    assert viewer.settle() == [] and viewer.held


def test_radius_zero_removes_everything_and_ends_the_view(start):
    daemon = start(PLANE)
    viewer = settled(daemon)
    viewer.move(0, 0, 0, radius=0)
    assert viewer.settle() == [] and viewer.held == {}
    daemon.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 5)])
    assert viewer.client.call("hello") and not viewer.client.notifications
    viewer.move(0, 0, 0, radius=9)
    assert viewer.settle()


def test_a_view_of_nothing_settles_and_one_may_stand_outside_the_world(start):
    viewer = Viewer(start(PLANE).client(), radius=100)
    for position in ((0, 5000, 0), (1e9, 0, 0)):
        viewer.move(*position)
        assert viewer.settle() == []
    viewer.move(2**24, 0, 2**24)
    assert viewer.settle()


def test_players_share_meshing_and_encoding(start):
    daemon = start("")
    first = settled(daemon, format="meshopt")
    made = first.client.call("stats")
    assert settled(daemon, format="meshopt").held == first.held
    now = first.client.call("stats")
    assert all(now[key] == made[key] for key in ("primaries_made", "encodings_made"))


def test_a_new_format_replaces_every_chunk(start):
    viewer = settled(start(PLANE))
    viewer.move(0.5, 3, 0.25, format="agk")
    assert len(viewer.settle()) == len(viewer.held) and all(
        "data" in c for c in viewer.held.values()
    )


def test_kept_chunks_come_as_unchanged_until_the_view_settles(start):
    daemon = start("")
    etags = [chunk["etag"] for chunk in settled(daemon).held.values()]
    viewer = settled(daemon, have=etags + ["something else"])
    assert sorted(c["etag"] for c in viewer.received if c.get("unchanged")) == sorted(etags)
    assert sum(map(size_of, viewer.received)) == 0
    viewer.move(9000, 3, 0)
    viewer.settle()
    viewer.move(0.5, 3, 0.25)
    assert not any(chunk.get("unchanged") for chunk in viewer.settle())


def test_max_rate_is_never_passed(start):
    daemon, rate = start(PLANE), 2e6
    began = time.monotonic()
    sizes = list(map(size_of, settled(daemon, radius=100, near=64, max_rate=rate).received))
    assert sum(sizes) > rate / 2
    assert sum(sizes) <= rate * (time.monotonic() - began + 0.1) + max(sizes)


def test_an_edit_comes_ahead_of_far_terrain_and_a_place_that_was_left_is_dropped(start):
    daemon = start("")
    viewer = Viewer(daemon.client(), radius=30000, max_rate=4e6)
    viewer.move(0, 0, 0)
    while not viewer.commit()["fine_radius"]:
        pass
    viewer.move(0, 0, 0, max_rate=4e5)
    daemon.client("edit").call("edit", brushes=[sphere("add", (9, 9, 9), 3)])
    while not (update := viewer.commit())["revision"]:
        pass
    assert not update["settled"] and viewer.held[0, 0, 0, 0]["revision"] == 1

    viewer.move(1e6, 0, 0, radius=50, max_rate=None)
    assert sum(abs(chunk["x"] << chunk["lod"]) < 20000 for chunk in viewer.settle()) < 100


def test_a_reader_that_stalls_costs_little_and_then_gets_the_latest(start):
    daemon = start("[server]\ncache = 16MiB\n")
    viewer, other = Viewer(daemon.client(), radius=500), daemon.client()
    for x in range(200):
        viewer.args["position"] = [x * 1000, 0, 0]
        viewer.client.send("view", **viewer.args)
        other.chunk(0, x, 0, 0)
    assert other.call("stats")["view_commits"] < 100
    assert SANITIZE != "none" or daemon.peak_mib() < 80
    viewer.settle()
    assert all(abs((x << lod) * 32 - 199000) < 2000 for lod, x, _, _ in viewer.held)


def test_views_of_one_connection_are_apart_and_finish_after_a_half_close(start):
    client = start(PLANE).client()
    for number in (3, 4):
        client.send("view", position=[number * 1000, 0, 0], radius=100, id=number)
    client.socket.shutdown(socket.SHUT_WR)
    assert client.is_closed()
    last = {update["id"]: update for _, update in client.notifications}
    assert {(n, u["position"][0], u["settled"]) for n, u in last.items()} == {
        (3, 3000, True),
        (4, 4000, True),
    }


def test_a_view_waits_for_its_revision(start):
    daemon = start(PLANE)
    viewer = Viewer(daemon.client(), radius=20, min_revision=1)
    viewer.move(0, 0, 0)
    daemon.client("edit").call("edit", brushes=[sphere("add", (5000, 0, 0), 3)])
    assert viewer.commit()["revision"] == 1


def test_damage_ends_in_an_error_and_the_view_goes_on_elsewhere(start):
    daemon = start(PLANE)
    daemon.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 3)])
    daemon.stop()
    daemon.tamper("UPDATE bricks SET data = x'00' WHERE lod = 0")
    viewer = Viewer(start(PLANE).client(), radius=200)
    viewer.move(0, 0, 0)
    while not any("error" in update for _, update in viewer.client.notifications):
        viewer.client.receive()
    assert viewer.client.notifications.pop()[1]["error"][0] == "internal"
    viewer.move(5000, 0, 0)
    viewer.settle()
    assert all(x > 0 for _, x, _, _ in viewer.held)
