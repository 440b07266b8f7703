"""Roles, tokens, and terrainctl's ways of finding them."""

import hashlib
import hmac
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from daemon import PLANE, TERRAINCTL, TERRAIND, Client, Daemon, DidNotStart, Refused

ALLOWED = {
    "none": ["hello"],
    "view": ["chunk", "view", "cancel"],
    "read": ["ray", "rays", "height", "sample", "sweep", "move", "watch", "unwatch", "stats"],
    "edit": ["edit", "log", "prune", "backup", "ticket"],
}


def may_call(client, method):
    try:
        client.call(method)
    except Refused as refused:
        return refused.code != "unauthorized"
    return True


def test_each_role_allows_its_methods_and_those_below(start):
    daemon, allowed = start(PLANE + "[server]\nanonymous = none\n"), []
    for role, methods in ALLOWED.items():
        allowed += methods
        client = daemon.client(role if role != "none" else None)
        assert client.call("hello")["role"] == role
        assert [m for each in ALLOWED.values() for m in each if may_call(client, m)] == allowed


def test_tokens_are_random_private_lasting_and_never_logged(start):
    daemon = start(PLANE)
    tokens = [daemon.token(role) for role in ("view", "read", "edit")]
    assert len({*tokens, start(PLANE, name="other").token("edit")}) == 4
    assert all(path.stat().st_mode & 0o077 == 0 for path in [daemon.data, *daemon.data.iterdir()])
    client = daemon.client()
    for wrong in ("", tokens[2][:-1], tokens[2] + "0", tokens[2] + "\0"):
        refused = client.refusal("hello", token=wrong)
        assert refused.code == "unauthorized" and tokens[2][:20] not in refused.message
    assert client.call("hello")["role"] == "read"
    daemon.stop()
    assert start(PLANE).token("edit") == tokens[2]
    assert not any(token[:20] in daemon.log.read_text() for token in tokens)


def test_a_token_file_of_ones_own(start, tmp_path):
    config = PLANE + "[server]\nedit_token_file = ../mine\n"
    (tmp_path / "mine").write_bytes(b"\xef\xbb\xbfopen sesame \r\n")
    daemon = start(config)
    assert daemon.client().call("hello", token="open sesame")["role"] == "edit"
    daemon.stop()
    with pytest.raises(DidNotStart, match="must all differ"):
        start(config + "view_token_file = ../mine\n")
    (tmp_path / "mine").write_text("\n")
    with pytest.raises(DidNotStart, match="must hold a token"):
        start(config)


def test_a_ticket_works_once_and_is_traded_for_a_pass(start):
    daemon = start(PLANE)
    link = json.loads(daemon.ctl("open", "--print", "--json", "--data", daemon.data).stdout)["link"]
    assert (
        link.startswith(f"http://127.0.0.1:{daemon.port}/#token=")
        and daemon.token("edit") not in link
    )
    ticket = link.split("=")[1]
    hello = daemon.client().call("hello", token=ticket)
    assert hello["role"] == "edit" and hello["token"] != daemon.token("edit")
    assert daemon.client().refusal("hello", token=ticket).code == "unauthorized"
    assert daemon.client().call("hello", token=hello["token"])["role"] == "edit"

    unused = daemon.client("edit").call("ticket")["ticket"]
    daemon.stop()
    client, traded = start(PLANE).client(), hello["token"]
    for wrong in unused, "f" + traded[1:], traded[:-1], traded + "0":
        assert client.refusal("hello", token=wrong).code == "unauthorized"
    assert client.call("hello", token=traded)["role"] == "edit"
    assert start(PLANE, name="other").client().refusal("hello", token=traded).code == "unauthorized"


def test_a_pass_ends_on_its_date(start):
    daemon = start(PLANE)
    key = hashlib.sha256(daemon.token("edit").encode()).digest()

    def pass_until(seconds):
        date = f"{int((time.time() + seconds) * 1e6):016x}"
        return date + hmac.digest(key, date.encode(), "sha256")[:24].hex()

    assert daemon.client().call("hello", token=pass_until(600))["role"] == "edit"
    assert daemon.client().refusal("hello", token=pass_until(-1)).code == "unauthorized"


@pytest.mark.parametrize("browser, opened", [("true", True), ("false", False), ("/none", False)])
def test_open_says_whether_the_browser_started(start, monkeypatch, browser, opened):
    daemon = start(PLANE)
    monkeypatch.setenv("BROWSER", browser)
    done = daemon.ctl("open", "--json", "--data", daemon.data)
    result = json.loads(done.stdout)
    assert result["opened"] == opened and "#token=" in result["link"]
    assert ("open the link yourself" in done.stderr) != opened


def test_the_default_worlds_token_brings_a_hint_to_name_the_world(start, tmp_path):
    (tmp_path / "home/terraind").mkdir(parents=True)
    (tmp_path / "home/terraind/edit.token").write_text("of the default world")
    assert "add the --config" in start(PLANE).ctl("open", "--print", status=1).stderr


OUTSIDE = "192.0.2.1"


def meet_strangers():
    """Runs in a network namespace of its own, which has an address beyond loopback."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", f"{OUTSIDE}/32", "dev", "lo"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder), PLANE, "--listen", f"{OUTSIDE}:0")
        try:
            idle, wordy, known = (Client(daemon.port, OUTSIDE) for _ in range(3))
            assert idle.call("hello")["role"] == "none"
            wordy.socket.sendall(wordy.request("hello", token="x" * 5000)[:100])
            assert wordy.is_closed() and idle.call("hello")
            known.call("hello", token=daemon.token("read"))
            assert idle.is_closed()
            assert known.call("rays", rays=[[0.1, 9.1, 0.1, 0.1, -1.1, 0.1, 99.1]] * 20000)
        finally:
            daemon.stop()
        for role, name in ("none", "stranger_message_bytes"), ("view", "guest_message_bytes"):
            config = f"{PLANE}[server]\nanonymous = {role}\n"
            with Daemon(Path(folder), config, "--listen", f"{OUTSIDE}:0") as daemon:
                client = Client(daemon.port, OUTSIDE)
                limit = client.call("hello")["limits"][name]
                sample = limit - 99
                room = limit - (len(client.request("hello", token="x" * sample)) - sample)
                assert client.refusal("hello", token="x" * room).code == "unauthorized"
                client.socket.sendall(client.request("hello", token="x" * (room + 1))[:100])
                assert client.is_closed()


def test_strangers_get_no_role_small_messages_and_little_time():
    namespace = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("ip") or subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("cannot make a network namespace")
    script = "import access_test; access_test.meet_strangers()"
    subprocess.run(
        [*namespace, sys.executable, "-c", script], cwd=Path(__file__).parent, check=True
    )


def test_terrainctl_edits_watches_and_reads_the_log(start):
    daemon = start(PLANE + "[server]\ndata = world.data\nanonymous = none\n")

    def ctl(*args):
        lines = daemon.ctl(*args, "--config", daemon.config, "--json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    (built,) = ctl("build", "0,10,0", "--box", "2,2,2", "--material", "snow", "--tag", "ann\x1b[2J")
    assert built["added"] == {"snow": 64}
    assert ctl("paint", "0,10,0", "--radius", 9, "--material", "sand")[0]["added"] == {"sand": 64}
    assert ctl("dig", "0,5,0", "--to", "0,15,0", "--radius", 9)[0]["removed"]["sand"] == 64
    assert ctl("flatten", "99,0,0", "--height", 2, "--tag", "bob")[0]["added"]["rock"]
    assert ctl("smooth", "99,2,0", "--strength", 0.5)[0]["revision"] == 5
    assert ctl("ray", "0,30,0", "0,-1,0", "--at", 1)[0]["hit"]["material"] == "snow"

    def revisions(*args):
        return [line["revision"] for line in ctl(*args)]

    assert revisions("watch", "--since", 0, "--min", "50,-9,-9", "--count", 2) == [4, 5]
    assert revisions("log", "--tag", "bob") == [4] and revisions("log", "--max", "50,99,99") == [
        1,
        2,
        3,
    ]
    assert revisions("log", "--from", "1h", "--since", 3) == [4, 5]
    assert revisions("log", "--to", "2020-01-01") == []
    assert "tag: ann?[2J  " in daemon.ctl("log", "--data", daemon.data).stdout
    assert "--box" in daemon.ctl("dig", "0,0,0", "--rotation", "0,0,0,1", status=2).stderr


def test_terrainctl_finds_a_token_in_a_file_or_the_environment(start):
    daemon = start(PLANE)
    assert "--config" in daemon.ctl("dig", "0,0,0", status=1).stderr
    assert daemon.ctl("dig", "0,0,0", "--token-file", daemon.data / "edit.token")
    assert daemon.ctl("dig", "0,0,0", env=os.environ | {"TERRAIN_TOKEN": daemon.token("edit")})


def test_the_default_worlds_token_goes_only_to_this_machines_usual_names():
    with subprocess.Popen([TERRAIND, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE) as daemon:
        try:
            address = daemon.stdout.readline().split()[-1]
            assert b"removed" in subprocess.check_output(
                [TERRAINCTL, "dig", "0,0,0", "--server", address]
            )
        finally:
            daemon.terminate()
    with socket.create_server(("127.0.0.2", 0)) as elsewhere:
        command = [TERRAINCTL, "dig", "0,0,0", "--server", "%s:%d" % elsewhere.getsockname()]
        with subprocess.Popen(command), elsewhere.accept()[0] as connection:
            assert connection.recv(4096).endswith(b"hello\x91\x80")


def test_with_no_anonymous_role_a_local_stranger_has_a_strangers_limits(start):
    client = start("[server]\nanonymous = none\n").client()
    client.send("hello", token="x" * 5000)
    assert client.is_closed() and not client.replies
