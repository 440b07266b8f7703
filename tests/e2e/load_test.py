"""terrainctl load, briefly and on loopback."""

import json
import os
import re
import socket
import subprocess
import threading
import time

import msgpack
import pytest
from daemon import PLANE, TERRAINCTL, eventually

PLAYERS = "players --clients 3 --radius 200 --area 100 --seconds 1.5".split()


def load(daemon, *args, status=0):
    done = daemon.ctl("load", *args, "--json", status=status)
    return json.loads(done.stdout.splitlines()[0]), done.stderr


@pytest.mark.parametrize("scenario", ["cold", "hot"])
def test_chunks_are_as_cold_or_as_hot_as_asked(start, scenario):
    daemon = start("")
    result, _ = load(daemon, scenario, "--count", 300, "--verify")
    assert (result["requests"], result["errors"], result["cracks"]) == (300, 0, 0)
    assert result["seam_checks"] > 400 and result["bytes_received"] > 300 * 5000
    chunk = result["latency_ms"]["chunk"]
    assert chunk["count"] == 300 and 0 < chunk["p50"] <= chunk["p99"] <= chunk["max"]
    assert daemon.client().call("stats")["chunk_hits"] == (300 if scenario == "hot" else 0)


def test_players_dig_only_with_the_flag_and_a_token(start):
    daemon = start("")
    result, _ = load(daemon, *PLAYERS, "--verify", "--data", daemon.data)
    assert result["cracks"] == 0 and result["latency_ms"]["ray"]["count"] == 45
    assert "--token-file" in load(daemon, *PLAYERS, "--dig", status=2)[1]
    reader = ["--token-file", daemon.data / "read.token"]
    assert "edit token" in load(daemon, *PLAYERS, "--dig", *reader, status=1)[1]
    assert daemon.client().call("stats")["edits"] == 0

    result, _ = load(daemon, *PLAYERS, "--verify", "--dig", "--data", daemon.data)
    assert result["cracks"] == 0 and result["latency_ms"]["edit"]["count"] == 1
    assert daemon.client("edit").call("log")["entries"][0]["tag"] == "load"


@pytest.mark.parametrize("scenario", [["cold", "--count", 100], PLAYERS])
def test_lattice_takes_fewer_bytes_whether_or_not_it_is_decoded(start, scenario):
    daemon = start("")
    packed, _ = load(daemon, *scenario, "--format", "packed")
    for checks in [], ["--verify"]:
        result, _ = load(daemon, *scenario, "--format", "lattice", *checks)
        assert result["bytes_received"] < packed["bytes_received"] / 4
        assert result["latency_ms"].keys() == packed["latency_ms"].keys()
    assert result["cracks"] == 0 and result["seam_checks"] > 100


def test_a_dig_is_timed_in_lattice_with_a_bound_on_the_rate(start):
    daemon = start(PLANE)
    options = "--format lattice --max-rate 32000 --dig --seconds 2.5 --clients 3 --radius 200"
    result, _ = load(daemon, "players", *options.split(), "--data", daemon.data)
    assert result["latency_ms"]["edit_to_commit"]["count"] == 1
    assert "no use" in load(daemon, "rays", "--max-rate", 32000, status=2)[1]


def test_a_stall_shows_in_the_requests_that_it_held_up(start):
    daemon = start(PLANE)
    command = daemon.ctl_command(*"load rays --rate 200 --seconds 2 --max-p99 300 --json".split())
    observer = daemon.client()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        eventually(lambda: observer.call("stats")["queries"] > 4096)
        with daemon.frozen():
            time.sleep(1)
        output, complaint = run.communicate()
    assert run.returncode == 1 and b"--max-p99" in complaint
    assert json.loads(output.splitlines()[0])["latency_ms"]["ray"]["p99"] > 800


def test_a_terminal_shows_the_figures_as_it_runs(start):
    screen, terminal = os.openpty()
    command = start(PLANE).ctl_command("load", "hot", "--seconds", "0.5")
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 4096).decode()
    assert re.search(r"\d+/s +p50 [\d.]+ +p99 [\d.]+ +p99.9 [\d.]+ ms +0 errors +\d+ MB", shown)


def test_errors_and_a_low_rate_set_the_exit_status(start):
    daemon = start(PLANE)
    assert "--min-rate" in load(daemon, "rays", "--count", 9, "--min-rate", 2000, status=1)[1]
    vast = ["players", "--count", 1, "--radius", 1e9, "--center", "0,0"]
    daemon = start(PLANE.replace("plane\n", "plane\ncell_size = 0.01\n", 1), name="fine")
    result, complaint = load(daemon, *vast, status=1)
    assert "--max-errors" in complaint and "chunks" in result["first_error"]
    assert load(daemon, *vast, "--max-errors", 1)[0]["errors"] == 1


def shift_chunks(value):
    """Lifts every mesh with an odd x by one unit, which leaves each whole but its seams open."""
    if isinstance(value, dict) and value.get("positions") and value["x"] % 2:
        numbers = memoryview(bytearray(value["positions"])).cast("H")
        for i in range(1, len(numbers), 3):
            numbers[i] += 1
        value["positions"] = numbers.tobytes()
    for inner in (
        value.values() if isinstance(value, dict) else value if type(value) is list else []
    ):
        shift_chunks(inner)
    return value


@pytest.mark.parametrize("scenario", [["cold", "--count", "50"], PLAYERS])
def test_verify_finds_a_crack(start, scenario):
    daemon = start(PLANE)
    listener = socket.create_server(("127.0.0.1", 0))

    def relay(source, target):
        for message in msgpack.Unpacker(source.makefile("rb", buffering=0)):
            target.sendall(msgpack.packb(shift_chunks(message)))

    def accept():
        for _ in range(5):
            ends = listener.accept()[0], socket.create_connection(("127.0.0.1", daemon.port))
            for pair in ends, ends[::-1]:
                threading.Thread(target=relay, args=pair, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    server = f"--server=127.0.0.1:{listener.getsockname()[1]}"
    done = subprocess.run([TERRAINCTL, "load", *scenario, "--verify", server], capture_output=True)
    assert done.returncode == 1 and b"found a crack" in done.stderr
