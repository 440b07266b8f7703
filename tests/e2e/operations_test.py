"""Metrics, health, logs, signals and systemd."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from daemon import PATIENCE_S, PLANE, ROOT, TERRAIND, Client, eventually, fetch, sphere

DIG = dict(brushes=[sphere("subtract", (0, 0, 0), 3)])
PRIVATE = PLANE + "[server]\nanonymous = none\n"


def scrape(daemon, token):
    status, body = fetch(
        daemon, "/metrics", **dict(Authorization=f"Bearer {token}") if token else {}
    )
    return status, body.decode()


def test_metrics_need_the_read_role_and_count_what_happened(start):
    daemon = start(PRIVATE)
    for token in None, "guess", daemon.token("view"):
        assert scrape(daemon, token)[0] == 401
    client = daemon.client("edit")
    client.call("edit", **DIG)
    client.chunk(0, 0, 0, 0)
    client.refusal("chunk")
    client.refusal('evil"} 1\n')
    client.socket.sendall(b"\xc1")
    assert client.is_closed()

    status, text = scrape(daemon, daemon.token("read"))
    assert status == 200 and "evil" not in text
    for line in [
        'requests_total{method="chunk"} 2',
        'errors_total{method="chunk",code="bad_request"} 1',
        'errors_total{method="unknown",code="unknown_method"} 1',
        'request_duration_seconds_bucket{method="edit",le="+Inf"} 1',
        'request_duration_seconds_count{method="chunk"} 2',
        'disconnects_total{reason="protocol"} 1',
        "store_commits_total 1",
        "edits_pending 0",
        "work_bytes 0",
    ]:
        assert f"\nterraind_{line}\n" in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_health_follows_the_store(start):
    daemon = start(PLANE)
    editor = daemon.client("edit")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, -1))
    assert editor.refusal("edit", **DIG).code == "unavailable"
    assert fetch(daemon, "/healthz") == (503, b"The last edit could not be stored.\n")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    editor.call("edit", **DIG)
    assert fetch(daemon, "/healthz")[0] == 200


def test_the_log_has_levels_and_counts_a_flood(start):
    daemon = start(PLANE + "[server]\nlog = warning\n")
    for _ in range(100):
        client = daemon.client()
        client.socket.sendall(b"\xc1")
        assert client.is_closed()
    daemon.stop()
    lines = daemon.log.read_text().splitlines()
    assert all(re.match(r"\S+Z warning: ", line) for line in lines)
    assert len(lines) == 21 and "80 more lines, the last: closing" in lines[-1]


def test_text_cannot_forge_a_line():
    done = subprocess.run([TERRAIND, "--config", "a\nb\x1b\x9bü"], capture_output=True, text=True)
    assert done.stderr.count("\n") == 1 and r"a\x0ab\x1b\xc2\x9bü: " in done.stderr


def test_sighup_takes_the_role_from_those_whose_token_changed(start):
    daemon = start(PRIVATE)
    old = daemon.token("edit")
    editor, reader, watcher, page = [daemon.client(role) for role in ("edit", "read", "edit", None)]
    watcher.call("watch", min=[0, 0, 0], max=[1, 1, 1])
    page_pass = page.call("hello", token=editor.call("ticket")["ticket"])["token"]

    (daemon.data / "edit.token").write_text(daemon.token("read"))
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "keeping the old tokens" in daemon.log.read_text())
    editor.call("edit", **DIG)

    (daemon.data / "edit.token").unlink()
    daemon.process.send_signal(signal.SIGHUP)
    assert watcher.is_closed()
    for client, token in (editor, old), (page, page_pass):
        assert client.refusal("edit", **DIG).code == "unauthorized"
        assert client.refusal("hello", token=token).code == "unauthorized"
    assert reader.call("stats")["edits"] == 1
    assert daemon.client("edit").call("edit", **DIG)["revision"] == 2


def test_a_restart_under_systemd_refuses_no_connection(tmp_path):
    listener = socket.create_server(("127.0.0.1", 0))
    manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    manager.bind(str(tmp_path / "notify"))
    manager.settimeout(PATIENCE_S)
    env = dict(NOTIFY_SOCKET=manager.getsockname(), WATCHDOG_USEC="400000", LISTEN_FDS="1")
    activate = ["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh"]
    for revision in 1, 2:
        early = Client(listener.getsockname()[1])
        asked = early.send("hello")
        command = [*activate, TERRAIND, "--data", tmp_path / "data"]
        daemon = subprocess.Popen(command, stdin=listener, env=os.environ | env)
        try:
            assert manager.recv(99) == b"READY=1"
            assert early.result(asked)["role"] == "read"
            early.call("hello", token=(tmp_path / "data/edit.token").read_text().strip())
            assert early.call("edit", **DIG)["revision"] == revision
            assert [manager.recv(99) for _ in range(2)] == [b"WATCHDOG=1"] * 2
            daemon.terminate()
            while (said := manager.recv(99)) == b"WATCHDOG=1":
                pass
            assert said == b"STOPPING=1" and daemon.wait(PATIENCE_S) == 0
        finally:
            daemon.kill()
        manager.settimeout(0.01)
        with pytest.raises(TimeoutError):
            while True:
                manager.recv(99)
        manager.settimeout(PATIENCE_S)


def test_the_units_are_sound_and_sandboxed(tmp_path):
    shutil.copy(ROOT / "systemd/terraind.socket", tmp_path)
    for name in "terraind.service", "terraind@.service":
        text = (Path(TERRAIND).parent / "systemd" / name).read_text()
        (tmp_path / name).write_text(re.sub(r"(?<=ExecStart=)\S+", str(TERRAIND), text))
        analyze = ["systemd-analyze", "--man=no", tmp_path / name]
        verified = subprocess.run([analyze[0], "verify", *analyze[1:]], capture_output=True)
        assert (verified.returncode, verified.stderr) == (0, b"")
        security = ["security", "--offline=true", "--threshold=20"]
        subprocess.run([analyze[0], *security, *analyze[1:]], check=True)
