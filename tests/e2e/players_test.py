"""A token for each player: what it allows, and how it ends."""

import base64
import hmac
import json
import resource
import signal
import threading
import time

import jwt
import pytest
from daemon import PLANE, DidNotStart, eventually, fetch, sphere
from fleet import shared
from players import log_in, sign
from views import Viewer
from web_test import dial

CLOSED = PLANE + "[server]\nanonymous = none\n"
HERE = dict(position=[0, 2, 0], radius=100)
BOX = [-50, -50, -50, 50, 50, 50]


def refusal_of(daemon, token):
    refused = daemon.client().refusal("hello", token=token)
    assert refused.code == "unauthorized" and token not in refused.message
    return refused.message


def sign_text(daemon, header, payload):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = encode(header.encode()) + b"." + encode(payload.encode())
    return (body + b"." + encode(hmac.digest(daemon.signing_key(), body, "sha256"))).decode()


def test_a_token_gives_its_role_and_no_more(start):
    daemon = start(CLOSED)
    assert (daemon.data / "signing.key").stat().st_mode & 0o777 == 0o600
    viewer = log_in(daemon, "Zoë 🎮", aud="game", extra=dict(any=[1]))
    assert viewer.chunk(0, 0, 0, 0)["triangles"] and viewer.call("hello")["role"] == "view"
    assert viewer.refusal("height", points=[[0, 0]]).code == "unauthorized"
    reader = log_in(daemon, "bob", role="read")
    assert reader.ground(0, 0) == 0.5
    for method in "grant", "revoke":
        assert reader.refusal(method, subject="ann").code == "unauthorized"


def test_each_bad_token_is_refused_by_its_cause_and_never_logged(start):
    daemon = start(CLOSED)
    now = int(time.time())
    claims = json.dumps(dict(sub="ann", iat=now, exp=now + 99))
    causes = [
        (sign(daemon, "ann", key=daemon.token("view")), "signing key"),
        (sign(daemon, "ann", algorithm="HS512"), "HS256"),
        (jwt.encode(json.loads(claims), None, "none"), "HS256"),
        (sign_text(daemon, '{"alg":"none"}', claims), "HS256"),
        (sign_text(daemon, '{"alg":"HS256","crit":["b64"]}', claims), "crit"),
        (sign_text(daemon, '{"alg":"HS256"}', "[]"), "JSON"),
        (sign(daemon, None), "sub"),
        (sign(daemon, 7), "sub"),
        (sign(daemon, "ann\0x"), "sub"),
        (sign(daemon, "x" * 257), "sub"),
        (sign(daemon, "ann", iat=None), "iat"),
        (sign(daemon, "ann", iat=now + 40), "iat"),
        (sign(daemon, "ann", iat=now * 1000, exp=now * 1001), "seconds"),
        (sign(daemon, "ann", nbf=now + 40), "nbf"),
        (sign(daemon, "ann", exp=None), "exp"),
        (sign(daemon, "ann", exp=now - 1), "expired"),
        (sign(daemon, "ann", role="edit"), "role"),
        (sign(daemon, "ann", role="read", box=BOX), "box"),
        (sign(daemon, "ann", box=BOX[:5]), "box"),
        (sign(daemon, "ann", box=BOX[::-1]), "box"),
        (sign(daemon, "ann", max_radius="500"), "max_radius"),
        (sign(daemon, "ann", max_rate=0), "max_rate"),
    ]
    for token, cause in causes:
        assert cause in refusal_of(daemon, token)
    log_in(daemon, "ann", iat=now + 25)
    assert daemon.client("read").call("stats")["token_refusals"] == len(causes)
    log = daemon.log.read_text()
    assert "eyJ" not in log and daemon.signing_key().decode() not in log


def test_a_granted_token_is_one_that_a_stock_library_reads(start):
    daemon = start(CLOSED)
    backend = daemon.client("edit")
    bounds = dict(box=BOX, max_radius=300.5, max_near=32, max_views=1, max_rate=50000)
    token = backend.call("grant", subject='a"b\\', ttl=60, **bounds)["token"]
    claims = jwt.decode(token, daemon.signing_key(), ["HS256"])
    assert 60 <= claims.pop("exp") - claims.pop("iat") <= 61
    assert claims == dict(sub='a"b\\', role="view", **bounds)
    assert daemon.client().call("hello", token=token)["role"] == "view"
    for bad in dict(subject=""), dict(role="edit"), dict(role="read", box=BOX), dict(ttl=0):
        assert backend.refusal("grant", **dict(subject="ann") | bad).code == "bad_request"


def test_a_view_past_a_bound_is_refused_by_name_and_stays_as_it_was(start):
    daemon = start(CLOSED.replace("[plane]", "cell_size = 0.3\n[plane]"))
    player = log_in(daemon, "ann", box=BOX, max_radius=100.1, max_near=10)
    viewer = Viewer(player, radius=100.1)
    viewer.move(50, 2, -50)
    for claim, past in dict(
        box=dict(position=[0, 50.01, 0]), max_radius=dict(radius=100.2), max_near=dict(near=10.1)
    ).items():
        refused = player.refusal("view", **HERE | past)
        assert refused.code == "unauthorized" and claim in refused.message
    assert player.refusal("chunk", lod=0, x=0, y=0, z=0).code == "unauthorized"
    assert viewer.settle()
    viewer.move(9000, 0, 0, radius=0)
    assert not viewer.settle() and not viewer.held
    assert "max_near" in log_in(daemon, "bob").refusal("view", **HERE, near=129).message


def test_views_are_counted_over_a_players_connections(start):
    daemon = start(CLOSED)
    first, second = log_in(daemon, "ann"), log_in(daemon, "ann")
    for id in range(4):
        (first if id else second).call("view", id=id, **HERE)
    assert "max_views" in second.refusal("view", id=9, **HERE).message
    second.call("view", position=[9, 2, 0], radius=50)
    log_in(daemon, "bob").call("view", **HERE)
    first.call("view", id=1, position=[0, 0, 0], radius=0)
    second.call("view", id=9, **HERE)
    assert "max_views" in first.refusal("view", id=1, **HERE).message
    second.socket.close()
    eventually(lambda: daemon.client("read").call("stats")["work_bytes"] and accepts(first))


def accepts(client):
    asked = client.send("view", id=1, **HERE)
    client.call("hello")
    return client.replies.pop(asked)[0] is None


def test_a_newer_token_rests_only_the_views_outside_its_bounds(start):
    daemon = start(CLOSED)
    player, backend = log_in(daemon, "ann"), daemon.client("edit")
    player.call("view", id=1, position=[500, 2, 0], radius=40)
    player.call("view", id=2, position=[0, 2, 0], radius=40)
    settled = set()
    while len(settled) < 2:
        update = player.notification()
        settled |= {update["id"]} if update.get("settled") else set()

    player.call("hello", token=sign(daemon, "ann", box=BOX, max_views=1))
    rested = player.notification()
    assert (rested["id"], rested["error"][0], rested["remove"]) == (1, "unauthorized", [])
    for x in 500, 0:
        backend.call("edit", brushes=[sphere("subtract", (x, 0, 0), 3)])
    while (update := player.notification()).get("revision") != 2:
        assert update["id"] == 2

    player.call("hello", token=sign(daemon, "ann"))
    player.call("view", id=1, position=[500, 2, 0], radius=40)
    while (update := player.notification())["id"] != 1:
        pass
    assert update["add"]


def test_a_rate_holds_over_all_of_a_players_connections(start):
    daemon = start(CLOSED)
    rate, seconds, received = 200_000, 1.0, []
    began = time.monotonic()
    clients = [log_in(daemon, "ann", max_rate=rate) for _ in range(3)]
    clients[0].call("view", position=[0, 2, 0], radius=2000, format="agk")
    for client in clients[1:]:
        client.socket.sendall(client.request("chunk", lod=0, x=0, y=0, z=0, format="agk") * 20)

    def read(client):
        size = 0
        while time.monotonic() < began + seconds:
            size += len(client.socket.recv(1 << 20))
        received.append(size)

    readers = [threading.Thread(target=read, args=(client,)) for client in clients]
    for reader in readers:
        reader.start()
    assert log_in(daemon, "bob").chunk(0, 0, 0, 0, format="agk")["triangles"]
    for reader in readers:
        reader.join()
    assert sum(received) <= rate * (time.monotonic() - began + 0.15)
    assert len(received) == 3 and min(received) > 0


def test_a_paced_reply_comes_whole(start):
    daemon = start(CLOSED)
    asked = dict(format="agk", lod=0, x=0, y=0, z=0)
    expected = daemon.client("view").call("chunk", **asked)
    player = log_in(daemon, "ann", max_rate=2_000_000)
    ids = [player.send("chunk", **asked) for _ in range(4)]
    player.socket.shutdown(1)
    assert all(player.result(id) == expected for id in ids)


def test_a_token_that_expires_closes_its_views_unless_it_is_replaced(start):
    daemon = start(CLOSED)
    lapsing, renewed, idle = (log_in(daemon, name, exp=time.time() + 1) for name in "abc")
    for client in lapsing, renewed:
        client.call("view", **HERE)
    renewed.call("hello", token=sign(daemon, "b"))
    assert lapsing.is_closed()
    eventually(lambda: idle.call("hello")["role"] == "none")
    renewed.call("view", **HERE)


def test_a_revocation_ends_earlier_tokens_for_good_but_not_a_later_grant(start, store):
    daemon = start(CLOSED)
    backend = daemon.client("edit")
    granted = backend.call("grant", subject="ann")["token"]
    ahead = sign(daemon, "ann", iat=int(time.time()) + 25)
    ann, bob = log_in(daemon, "ann"), log_in(daemon, "bob")
    for client in ann, bob:
        client.call("view", **HERE)

    for _ in range(2):
        backend.call("revoke", subject="ann")
        assert ann.is_closed() and bob.call("view", **HERE)
        for token in granted, ahead, sign(daemon, "ann"):
            assert "revoked" in refusal_of(daemon, token)
        earlier, granted = granted, backend.call("grant", subject="ann")["token"]
        ann = daemon.client()
        ann.call("hello", token=granted)
        ann.call("view", **HERE)

    daemon.kill()
    daemon = start(CLOSED)
    assert "revoked" in refusal_of(daemon, earlier)
    assert daemon.client().call("hello", token=granted)["role"] == "view"


def test_a_revocation_reaches_a_whole_fleet_and_any_daemon_grants_after_it(
    start, postgres, tmp_path
):
    config = shared(CLOSED, postgres.address(postgres.new_database()), tmp_path)
    one, two = start(config, name="one"), start(config, name="two")
    backends = one.client("edit"), two.client("edit")
    for _ in range(5):
        token = backends[1].call("grant", subject="ann")["token"]
        players = [daemon.client() for daemon in (one, two)]
        for player in players:
            player.call("hello", token=token)
            player.call("view", **HERE)
        backends[0].call("revoke", subject="ann")
        fresh = backends[1].call("grant", subject="ann")["token"]
        assert all(player.is_closed() for player in players)
        for daemon in one, two:
            assert "revoked" in refusal_of(daemon, token)
            daemon.client().call("hello", token=fresh)


def test_sighup_takes_a_new_key_and_a_bad_one_changes_nothing(start):
    daemon = start(CLOSED)
    old, player, backend = sign(daemon, "ann"), log_in(daemon, "ann"), daemon.client("view")
    player.call("view", **HERE)
    (daemon.data / "signing.key").write_text(daemon.token("view"))
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "keeping the old tokens" in daemon.log.read_text())
    assert player.call("hello", token=old)

    (daemon.data / "signing.key").write_bytes(b"\xef\xbb\xbf " + b"new key " * 5 + b"\r\n")
    daemon.process.send_signal(signal.SIGHUP)
    assert player.is_closed() and backend.chunk(0, 0, 0, 0)
    assert "signing key" in refusal_of(daemon, old)
    assert log_in(daemon, "ann", key=("new key " * 5).strip())


def test_the_key_may_not_be_a_token_that_players_hold(start, tmp_path):
    (tmp_path / "secret").write_text("x" * 40)
    with pytest.raises(DidNotStart, match="must all differ"):
        start(CLOSED + "view_token_file = ../secret\nsigning_key_file = ../secret\n")


def test_only_an_operator_sees_who_holds_most(start):
    daemon = start(PLANE + "[server]\nanonymous = read\n")
    name = 'a"n\\n'
    player = log_in(daemon, name, role="read")
    Viewer(player, radius=4000, near=128).move(0, 2, 0)
    backend = daemon.client("read")

    def holders(client):
        return [key for key in client.call("stats") if ":" in key]

    eventually(lambda: holders(backend)[0] == f"player:{name}")
    assert not holders(player) and not holders(daemon.client())
    line = b'terraind_holder_bytes{kind="player",name="a\\"n\\\\n"} '
    assert line in fetch(daemon, "/metrics", Authorization=f"Bearer {daemon.token('read')}")[1]
    assert b"terraind_holder_bytes{" not in fetch(daemon, "/metrics")[1]


def role_over_websocket(daemon, header):
    socket = dial(daemon, header=[header])
    socket.send_binary(b"\x94\x00\x01\xa5hello\x90")
    reply = socket.recv()
    return next(
        role for role in ("none", "view", "read") if f"role\xa4{role}" in reply.decode("latin1")
    )


@pytest.mark.parametrize(
    "header",
    ["Forwarded: for=192.0.2.1", "x-forwarded-for: 192.0.2.1", "X-Real-IP: ::1", "Via: 1.1 a"],
)
def test_a_forwarded_request_has_no_role_by_default(start, header):
    daemon = start(PLANE)
    assert role_over_websocket(daemon, header) == "none"
    assert role_over_websocket(daemon, "Cookie: a=b") == "read"
    assert fetch(daemon, "/metrics", **dict([header.split(": ")]))[0] == 401
    assert fetch(daemon, "/healthz", **dict([header.split(": ")]))[0] == 200
    chosen = start(PLANE + "[server]\nanonymous = view\n", name="chosen")
    assert role_over_websocket(chosen, header) == "view"


def test_allowed_hosts_take_the_default_role_away(start):
    config = PLANE + "[server]\nallowed_hosts = terrain.example\n"
    assert start(config).client().call("hello")["role"] == "none"
    chosen = start(config + "anonymous = read\n", name="chosen")
    assert chosen.client().call("hello")["role"] == "read"


def test_one_player_cannot_take_every_connection(start):
    files = (160, 160)
    daemon = start(CLOSED, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, files))
    hog = [log_in(daemon, "hog")]
    hog += [log_in(daemon, "hog") for _ in range(hog[0].call("hello")["limits"]["connections"] - 1)]
    assert daemon.client().refusal("hello", token=sign(daemon, "hog")).code == "busy"
    strangers = [daemon.client() for _ in range(50)]
    assert strangers[0].is_closed()
    assert log_in(daemon, "ann").chunk(0, 0, 0, 0) and hog[-1].is_closed()
    assert daemon.client("edit").call("grant", subject="bob") and hog[0].chunk(0, 0, 0, 0)
    assert fetch(daemon, "/healthz")[0] == 200
