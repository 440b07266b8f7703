"""HTTP and WebSocket on the daemon's one port."""

import struct
from pathlib import Path

import msgpack
import pytest
import websocket
from daemon import PATIENCE_S, PLANE, TERRAIND, eventually, fetch

BUNDLE = Path(TERRAIND).parent / "clients"
ALLOWING = """[server]
allowed_hosts = terrain.example
allowed_origins = https://game.example/, http://localhost:3000
"""


def dial(daemon, **options):
    return websocket.create_connection(f"ws://127.0.0.1:{daemon.port}/rpc", PATIENCE_S, **options)


def test_plain_requests(start):
    daemon = start(PLANE + "[server]\nanonymous = none\n")
    assert fetch(daemon, "/healthz?probe") == (200, b"ok\n")
    assert fetch(daemon, "/healthz", "HEAD") == (200, b"")
    assert fetch(daemon, "/healthz", "POST")[0] == 405
    assert fetch(daemon, "/rpc")[0] == 426
    assert fetch(daemon, "/../world.data/edit.token")[0] == 404
    assert fetch(daemon, "/healthz", Cookie="x" * 17000)[0] == 431


def exchange(daemon, head):
    """Sends the head just as it is, and reads until the daemon has no more to say."""
    with daemon.client().socket as socket:
        socket.sendall(head.encode() + b"\r\n\r\n")
        response = socket.makefile("rb").read()
    return int(response.split()[1]), response.split(b"\r\n\r\n", 1)[1]


@pytest.mark.skipif(not (BUNDLE / "viewer.js").exists(), reason="this build has no viewer")
def test_the_daemon_serves_the_viewer_that_was_built_last(start):
    daemon = start(PLANE)
    for path, name in ("/", "html"), ("/viewer.js", "js"), ("/viewer.css", "css"):
        assert fetch(daemon, path) == (200, (BUNDLE / f"viewer.{name}").read_bytes())


def test_an_absolute_target_is_served_like_its_path(start):
    daemon = start(PLANE)
    for path in ("", "?a=/b", "/", "/healthz", "/healthz?a", "/rpc", "/viewer.js", "/missing"):
        expected = fetch(daemon, "/" + path.lstrip("/"))
        for site in ("http://localhost", "HTTPS://127.0.0.1:7373", "http://[::1]:80"):
            assert exchange(daemon, f"GET {site}{path} HTTP/1.1") == expected
    assert b"terraind_" in exchange(daemon, "GET http://localhost/metrics HTTP/1.1")[1]
    for target in ("ftp://localhost/", "http://localhost@evil.example/", "http:///healthz"):
        assert exchange(daemon, f"GET {target} HTTP/1.1")[0] == 400
    for line in ("OPTIONS *", "CONNECT localhost:80", "POST http://localhost/"):
        assert exchange(daemon, f"{line} HTTP/1.1")[0] == 405


def test_the_authority_of_an_absolute_target_replaces_host(start):
    daemon = start(PLANE + ALLOWING)
    assert fetch(daemon, "http://terrain.example/healthz", Host="evil.example")[0] == 200
    assert fetch(daemon, "http://evil.example/healthz", Host="localhost")[0] == 403
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Host": "evil.example"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
    for origin, status in (("http://localhost:81", 101), ("http://evil.example", 403)):
        assert fetch(daemon, "http://localhost:81/rpc", Origin=origin, **upgrade)[0] == status


def test_any_header_or_query_may_be_long(start):
    daemon = start(PLANE)
    for size in (1100, 15000):
        bearer = "Bearer " + "x" * size
        for name in ("Authorization", "Cookie", "Upgrade", "X-Forwarded-For"):
            assert fetch(daemon, "/healthz", **{name: bearer}) == (200, b"ok\n")
        assert fetch(daemon, "/healthz?token=" + "x" * size)[0] == 200
        assert fetch(daemon, "/healthz" + "x" * size)[0] == 404
        assert fetch(daemon, "/metrics", Authorization=bearer)[0] == 401
        assert fetch(daemon, "/healthz", Host="localhost:" + "0" * size)[0] == 403
        assert fetch(daemon, "/healthz", Origin="http://" + "x" * size)[0] == 403
        dial(daemon, header={"Authorization": bearer}).close()


def test_a_head_past_the_limit_is_told_the_limit(start):
    daemon = start(PLANE)
    limit = daemon.client().call("hello")["limits"]["http_head_bytes"]
    for head in ("GET /healthz HTTP/1.1\r\nAuthorization: {}", "GET /healthz?{} HTTP/1.1"):
        room = limit - len(head.format("") + "\r\n\r\n")
        assert exchange(daemon, head.format("x" * room))[0] == 200
        for size in (room + 1, 8 << 20):
            status, body = exchange(daemon, head.format("x" * size))
            assert status == 431 and b"16 KiB" in body


def test_a_request_may_come_byte_by_byte_but_not_for_ever(start):
    daemon = start(PLANE)
    slow, stalled = daemon.client().socket, daemon.client()
    stalled.socket.sendall(b"GET /")
    overlong = daemon.client().socket
    overlong.sendall(b"GET /" + b"x" * 20000)
    for byte in b"GET /healthz HTTP/1.0\r\n\r\n":
        slow.sendall(bytes([byte]))
    assert slow.makefile("rb").read().startswith(b"HTTP/1.1 200 ")
    assert stalled.is_closed()
    eventually(lambda: daemon.client().call("stats")["protocol_errors"] == 1)


def test_a_foreign_host_is_refused_unless_listed(start):
    daemon = start(PLANE + ALLOWING)
    for host in ("localhost", "LOCALHOST:1", "[::1]:7373", "[::1]", "terrain.example:443"):
        assert fetch(daemon, "/healthz", Host=host)[0] == 200
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example:7373", "a:b"):
        status, body = fetch(daemon, "/", Host=host)
        assert status == 403 and b"allowed_hosts" in body


def test_a_page_from_another_origin_is_refused_unless_listed(start):
    daemon = start(PLANE + ALLOWING)
    for origin in (
        f"http://127.0.0.1:{daemon.port}",
        "https://game.example",
        "http://localhost:3000",
    ):
        dial(daemon, origin=origin).close()
    dial(daemon, suppress_origin=True).close()
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1", "http://game.example"):
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            dial(daemon, origin=origin)
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        dial(daemon, origin="http://evil.example", host="evil.example")


def test_one_binary_frame_is_one_message_each_way(start):
    daemon = start(PLANE)
    socket = dial(daemon)
    requests = [[0, x, "chunk", [dict(lod=0, x=x, y=0, z=0)]] for x in range(100)]
    for request in requests[1:]:
        socket.send_binary(msgpack.packb(request))
    split = msgpack.packb(requests[0])
    socket.send_frame(websocket.ABNF.create_frame(split[:5], websocket.ABNF.OPCODE_BINARY, fin=0))
    socket.ping()
    socket.send_frame(websocket.ABNF.create_frame(split[5:], websocket.ABNF.OPCODE_CONT))
    replies = {reply[1]: reply[3] for reply in (msgpack.unpackb(socket.recv()) for _ in requests)}
    assert replies[0] == daemon.client().chunk(0, 0, 0, 0) and len(replies) == 100
    daemon.stop()
    assert socket.recv_data() == (websocket.ABNF.OPCODE_CLOSE, struct.pack(">H", 1001))


@pytest.mark.parametrize(
    "send, code",
    [
        (lambda socket: socket.send("text"), 1003),
        (lambda socket: socket.send_binary(msgpack.packb([0, 1, "hello", []])[:-1]), 1007),
        (lambda socket: socket.send_binary(msgpack.packb([0, 1, "hello", []]) * 2), 1007),
        (lambda socket: socket.send_binary(msgpack.packb([1, 1, None, None])), 1008),
        (
            lambda socket: socket.sock.sendall(b"\x82\xff" + struct.pack(">Q", 1 << 30) + bytes(5)),
            1009,
        ),
    ],
)
def test_a_wrong_frame_closes_with_its_cause(start, send, code):
    socket = dial(start(PLANE))
    send(socket)
    assert socket.recv_frame().data[:2] == struct.pack(">H", code)


def test_pings_that_are_never_read_are_bounded(start):
    daemon = start(PLANE)
    socket = dial(daemon).sock
    socket.settimeout(1)
    with pytest.raises(TimeoutError):
        for _ in range(500):
            socket.sendall((b"\x89\xfd" + bytes(4 + 125)) * 1000)
    socket.close()
    assert daemon.client().call("stats")["bytes_in"] < 32 << 20
