"""Pings and heartbeats, as a client with no library sees them."""

import select
import socket
import time

import msgpack
import pytest
import websocket
from daemon import PATIENCE_S, PLANE, eventually, fetch

HASTY = PLANE + "[server]\ntimeout = 1\n"
PING = websocket.ABNF.OPCODE_PING


def dial(daemon):
    return websocket.create_connection(f"ws://127.0.0.1:{daemon.port}/rpc", PATIENCE_S)


def call(link, method, **args):
    link.send_binary(msgpack.packb([0, 1, method, [args]]))
    return msgpack.unpackb(link.recv())


def go_dead(link):
    """Has the kernel drop every packet for this socket, as if its machine had lost power."""
    ip_minttl = 21
    link.setsockopt(socket.IPPROTO_IP, ip_minttl, 255)


def disconnects(daemon, reason):
    line = f'terraind_disconnects_total{{reason="{reason}"}} '.encode()
    return int(fetch(daemon, "/metrics")[1].split(line)[1].split()[0])


def test_an_idle_websocket_is_pinged_and_a_bare_client_is_sent_nothing(start):
    daemon = start(HASTY)
    bare, paused, idle = daemon.client("read"), dial(daemon), dial(daemon)
    for _ in range(5):
        assert idle.recv_data(control_frame=True)[0] == PING
    assert not select.select([bare.socket], [], [], 0)[0]
    assert call(idle, "hello")[2] is None
    assert call(paused, "hello")[2] is None  # though it sent no pong for longer than the timeout


def test_a_peer_that_acknowledges_nothing_is_closed(start):
    daemon = start(HASTY)
    link, bare = dial(daemon), daemon.client()
    bare.call("heartbeat", interval_ms=250)
    go_dead(link.sock)
    go_dead(bare.socket)
    eventually(lambda: disconnects(daemon, "dead") == 2)


def test_heartbeats_come_while_the_connection_is_not_read_and_end_on_request(start):
    daemon = start(PLANE)
    client = daemon.client()
    limits = client.call("hello")["limits"]
    refusal = client.refusal("heartbeat", interval_ms=limits["heartbeat_ms"] + 1)
    assert refusal.code == "bad_request" and "interval_ms" in refusal.message
    assert client.call("heartbeat", interval_ms=250) == {}
    for _ in range(limits["in_flight"]):
        client.send("height", points=[[0, 0]], min_revision=1)
    unread = client.send("heartbeat", interval_ms=0)
    while len(client.notifications) < 3:
        client.receive()
    assert client.notifications[0] == ("heartbeat", {}) and not client.replies

    daemon.ctl("dig", "0,0,0", "--radius", "2", "--data", daemon.data)
    client.result(unread)
    client.notifications.clear()
    time.sleep(0.6)
    client.call("hello")
    assert not client.notifications


def test_a_long_message_comes_in_parts_only_on_request(start):
    link = dial(start(PLANE))
    key = dict(lod=0, x=0, y=0, z=0)
    whole = call(link, "chunk", **key)
    assert call(link, "heartbeat", interval_ms=0, part_bytes=2000)[3] == {}
    _, method, [part] = call(link, "chunk", **key)
    data = part["data"]
    assert method == "part" and len(data) == 2000
    while len(data) < part["size"]:
        data += msgpack.unpackb(link.recv())[2][0]["data"]
    assert msgpack.unpackb(data) == whole


def test_neither_pongs_nor_heartbeats_let_a_stranger_stay(start):
    link = dial(start(HASTY + "anonymous = none\n"))
    with pytest.raises((websocket.WebSocketConnectionClosedException, ConnectionError)):
        for _ in range(100):
            call(link, "heartbeat", interval_ms=250)
            link.pong()
            time.sleep(0.1)
