"""terrainctl with players' tokens."""

import json
import socket
import subprocess
import threading

import jwt
import msgpack
import pytest
from daemon import PLANE, TERRAINCTL
from players import log_in

CLOSED = PLANE + "[server]\nanonymous = none\n"


def granted(daemon, tmp_path, *flags):
    file = tmp_path / "player.token"
    file.write_text(daemon.ctl("grant", "ann", *flags, "--data", daemon.data).stdout)
    return file


def test_grant_prints_a_token_with_every_claim_and_revoke_ends_it(start, tmp_path):
    daemon = start(CLOSED)
    bounds = "--box -1,-2,-3,4,5,6 --max-radius 70 --max-near 8 --max-views 2 --max-rate 9e5"
    file = granted(daemon, tmp_path, "--ttl", 60, *bounds.split())
    (token,) = file.read_text().splitlines()
    claims = jwt.decode(token, daemon.signing_key(), ["HS256"])
    expected = dict(box=[-1, -2, -3, 4, 5, 6], max_radius=70, max_near=8, max_views=2, max_rate=9e5)
    assert {name: claims[name] for name in expected} == expected
    player = daemon.client().call("hello", token=token)["player"]
    assert 30 < player.pop("expires_in") <= 61 and player == expected | dict(subject="ann")

    revoked = daemon.ctl("revoke", "ann", "--data", daemon.data, "--json")
    assert json.loads(revoked.stdout) == dict(revoked="ann")
    assert "revoked" in daemon.ctl("info", "--token-file", file, status=1).stderr
    again = daemon.ctl("grant", "ann", "--role", "read", "--data", daemon.data, "--json")
    assert daemon.client().call("hello", **json.loads(again.stdout))["role"] == "read"


@pytest.mark.parametrize("flag", ["--max-radius=0", "--max-views=0", "--role=edit", "--box=1,2"])
def test_a_wrong_claim_prints_no_token(start, flag):
    daemon = start(CLOSED)
    done = daemon.ctl("grant", "ann", flag, "--data", daemon.data, status=2)
    assert done.stdout == "" and flag.split("=")[0] in done.stderr


def test_a_name_in_stats_stays_text(start):
    daemon = start(CLOSED)
    name = 'Zoë "%s" \\'
    with_name = log_in(daemon, name)
    assert f"player:{name} " in daemon.ctl("stats", "--data", daemon.data).stdout
    assert f"player:{name}" in json.loads(
        daemon.ctl("stats", "--data", daemon.data, "--json").stdout
    )
    assert with_name.call("hello")["player"]["subject"] == name


def test_a_load_test_takes_a_players_token(start, tmp_path):
    daemon = start(CLOSED)
    file = granted(daemon, tmp_path, "--role", "read")
    flags = "players --clients 3 --radius 100 --area 100 --seconds 1 --json".split()
    done = daemon.ctl("load", *flags, "--token-file", file)
    assert json.loads(done.stdout.splitlines()[0])["errors"] == 0


def test_a_full_daemon_is_tried_again_and_its_text_stays_text(start):
    info = start(PLANE).client().call("hello")
    info["limits"].pop("heartbeat_ms")
    busy = (["busy", "full"], None)
    scripts = [[(None, info)], [busy], [busy], [(None, info), (None, {"a\x1b[2J\x9bb": 1})]]

    def serve(listener):
        for script in scripts:
            with listener.accept()[0] as peer:
                for reply in script:
                    request = msgpack.unpackb(peer.recv(4096))
                    peer.sendall(msgpack.packb([1, request[1], *reply]))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        command = [TERRAINCTL, "stats", "--server", f"127.0.0.1:{listener.getsockname()[1]}"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == ["a?[2J?b", "1"], done.stderr
