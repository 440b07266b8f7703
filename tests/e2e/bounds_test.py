"""Each limit from just under and just over, and many bad clients at once."""

import contextlib
import resource
import socket
import time

import msgpack
import pytest
from daemon import PLANE, SANITIZE, Client, eventually, fetch, sphere

DOWN = dict(origin=[0, 9, 0], direction=[0, -1, 0], t_max=20)
SPECK = sphere("add", (0, 50, 0), 0.1)
BOX = dict(min=[0, 0, 0], max=[1, 1, 1])


@pytest.fixture
def capped(start):
    """Starts daemons whose data may not pass 1 GiB, except under a sanitizer, which maps more."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        if SANITIZE == "none":
            resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    return lambda config: start(config, "--workers", "2", preexec_fn=cap)


def rod(cells):
    return dict(op="add", kind="box", center=[0, 50, 0], half_size=[cells / 2, 1, 1])


BALL = dict(position=[0, 9, 0], radius=1, motion=[0, -1, 0])
REQUESTS = {
    "points": ("sample", lambda n: dict(points=[[0, 9, 0]] * n)),
    "shapes": ("ray", lambda n: dict(DOWN, shapes=[SPECK] * n)),
    "body_cells": ("sweep", lambda n: dict(DOWN, radius=1, half_height=n)),
    "bodies": ("move", lambda n: dict(bodies=[BALL] * n)),
    "moving_shapes": ("move", lambda n: dict(bodies=[BALL], shapes=[SPECK] * n)),
    "motion_cells": ("move", lambda n: dict(bodies=[BALL | dict(motion=[0, n, 0])])),
    "brushes": ("edit", lambda n: dict(brushes=[SPECK] * n)),
    "brush_cells": ("edit", lambda n: dict(brushes=[rod(n)])),
    "blend_cells": ("edit", lambda n: dict(brushes=[SPECK | dict(blend=n)])),
    "label_bytes": ("edit", lambda n: dict(brushes=[SPECK], tag="x" * n)),
    "log_entries": ("log", lambda n: dict(limit=n)),
    "kept_chunks": ("view", lambda n: dict(position=[0, 0, 0], radius=1, keep=n)),
    "view_chunks": ("view", lambda n: dict(position=[0, 0, 0], radius=1, have=["0" * 16] * n)),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_may_reach_its_limit(capped, name):
    client = capped(PLANE).client("edit")
    limit = client.call("hello")["limits"][name]
    method, args_of = REQUESTS[name]
    client.call(method, **args_of(limit))
    refused = client.refusal(method, **args_of(limit + 1))
    assert refused.code in ("too_large", "bad_request") and str(limit) in refused.message


def test_an_edit_may_reach_its_volume(capped):
    client = capped(PLANE).client("edit")
    eight_bricks = sphere("paint", (7.5, 103.5, 7.5), 3)
    assert client.call("hello")["limits"]["edit_bricks"] == 8 * 1024
    client.call("edit", brushes=[eight_bricks] * 1024)
    assert client.refusal("edit", brushes=[eight_bricks] * 1023 + [rod(500)]).code == "too_large"


@pytest.mark.parametrize(
    "name, method, args",
    [("watches", "watch", BOX), ("views", "view", dict(position=[0, 900, 0], radius=1))],
)
def test_a_connection_may_hold_its_limit(capped, name, method, args):
    client = capped(PLANE).client()
    limit = client.call("hello")["limits"][name]
    for id in [*range(limit), 0]:
        client.call(method, id=id, **args)
    assert client.refusal(method, id=limit, **args).code == "too_large"


def padded(size):
    request = msgpack.packb([0, 1, "stats", [dict(pad=bytes(70000))]])
    return msgpack.packb([0, 1, "stats", [dict(pad=bytes(size - len(request) + 70000))]])


MESSAGES = {
    "message_bytes": padded,
    "message_elements": lambda n: msgpack.packb([0, 1, "stats", [0] * (n - 4)]),
    "message_depth": lambda n: b"\x94\x00\x01\xa5stats" + b"\x91" * (n - 1) + b"\x00",
}


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_may_reach_its_limit(capped, name):
    client = capped(PLANE).client()
    limit = client.call("hello")["limits"][name]
    client.socket.sendall(MESSAGES[name](limit))
    while 1 not in client.replies:
        client.receive()
    with contextlib.suppress(ConnectionError):
        client.socket.sendall(MESSAGES[name](limit + 1))
    assert client.is_closed()


def test_an_http_head_may_reach_its_limit(capped):
    daemon = capped(PLANE)
    limit = daemon.client().call("hello")["limits"]["http_head_bytes"]
    for size, status in (limit, b"200"), (limit + 1, b"431"):
        client = daemon.client().socket
        client.sendall(b"GET /healthz HTTP/1.1\r\nPad: ".ljust(size - 4, b"x") + b"\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 " + status


@pytest.mark.skipif(SANITIZE != "none", reason="it takes too long")
def test_a_reply_may_come_near_its_limit(capped):
    client = capped(PLANE).client()
    beads = [sphere("add", (x, 900, 0), 0.25) for x in range(1, 101)]
    each = len(msgpack.packb(dict(spans=[[0.5, 0.5]] * len(beads))))
    most = client.call("hello")["limits"]["reply_bytes"] // each
    args = dict(shapes=beads, mode="spans")
    ray = [0, 900, 0, 1, 0, 0, 200]
    assert len(client.call("rays", rays=[ray] * most, **args)["results"]) == most
    assert client.refusal("rays", rays=[ray] * (most + 1), **args).code == "too_large"


def test_requests_past_the_number_in_flight_wait_their_turn(capped):
    daemon = capped(PLANE)
    client, other = daemon.client(), daemon.client("edit")
    limit = other.call("hello")["limits"]["in_flight"]
    for _ in range(limit - 1):
        client.send("ray", **DOWN, min_revision=1)
    assert client.call("hello")["revision"] == 0
    client.send("ray", **DOWN, min_revision=1)
    held_back = client.send("hello")
    eventually(
        lambda: f'requests_total{{method="ray"}} {limit}' in fetch(daemon, "/metrics")[1].decode()
    )
    other.call("edit", brushes=[SPECK])
    assert client.result(held_back)["revision"] == 1


def flood_unread(daemon):
    """A client that asks for far more than any buffer holds, and reads none of it."""
    client = Client(daemon.port)
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    client.socket.sendall(client.request("chunk", lod=0, x=0, y=0, z=0, format="agk") * 400)
    return client


def test_slow_clients_stay_and_stalled_ones_go(capped):
    daemon = capped(PLANE + "[server]\ntimeout = 2\n")
    idle, slow_writer, half_sent = [daemon.client() for _ in range(3)]
    slow_reader, stalled = flood_unread(daemon), flood_unread(daemon)
    half_sent.socket.sendall(b"\x94\x00")
    for _ in range(3):
        request = slow_writer.request("hello")
        for piece in request[:5], request[5:]:
            time.sleep(0.5)
            slow_writer.socket.sendall(piece)
            assert slow_reader.socket.recv(1 << 20)
        slow_writer.result(slow_writer.last_id)
    assert half_sent.is_closed()
    eventually(lambda: "stopped reading" in daemon.log.read_text())
    closed = [line for line in daemon.log.read_text().splitlines() if "closing" in line]
    assert len(closed) == 2 and f":{stalled.socket.getsockname()[1]}: it stopped" in "".join(closed)
    assert idle.call("hello")


def test_work_past_the_memory_for_all_is_refused_but_not_a_modest_client(capped):
    daemon = capped(PLANE + "[server]\nclient_memory = 256MiB\n")
    greedy, modest = daemon.client(), daemon.client()
    view = dict(position=[0, 9e5, 0], radius=3000, near=300)
    asked = [greedy.send("view", id=id, **view) for id in range(256)]
    greedy.call("hello")
    errors = [greedy.replies[each][0] for each in asked]
    assert errors[0] is None and errors[-1][0] == "busy"
    assert modest.ground(0, 0) == 0.5 and modest.call("stats")["work_bytes"] < 128 << 20
    greedy.socket.close()
    eventually(lambda: modest.call("stats")["work_bytes"] == 0)


def test_a_crowd_of_bad_clients_leaves_an_ordinary_one_served(capped):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    daemon = capped(PLANE + "[server]\ncache = 16MiB\nclient_memory = 256MiB\n")
    ordinary = daemon.client("edit")
    idle = [socket.create_connection(("127.0.0.1", daemon.port)) for _ in range(5000)]
    deaf = [flood_unread(daemon) for _ in range(200)]
    tricklers = [daemon.client().socket for _ in range(200)]
    for step in range(20):
        for each in tricklers:
            with contextlib.suppress(ConnectionError):
                each.sendall(padded(7 << 20)[:40] + bytes(1 << 19) if step == 0 else b"\0")
        assert ordinary.call("edit", brushes=[SPECK])["revision"] == step + 1
        assert ordinary.chunk(0, step, 0, 0)["triangles"] == 2048
        stats = ordinary.call("stats")
        assert stats["buffer_bytes"] <= 0.65 * (256 << 20) and stats["connections_open"] > len(idle)
    assert "memory is short" in daemon.log.read_text() and deaf
    print(f"peak: {daemon.peak_mib():.0f} MiB")
    assert SANITIZE != "none" or daemon.peak_mib() < 16 + 256 + 40 + 2 * 8 + 5401 / 1024
