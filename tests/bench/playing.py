"""Players from terrainctl load, and what they cost the daemon."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from daemon import Daemon

SECONDS, LOADING = 120, 60
LOAD = f"load players --format meshopt --dig --json --seconds {SECONDS} --warm-up {LOADING}"


def loop_seconds(daemon: Daemon) -> float:
    """Returns the CPU time of the loop thread, which is the daemon's main thread."""
    return int(Path(f"/proc/{daemon.process.pid}/schedstat").read_text().split()[0]) / 1e9


def play(build: Path, scratch: Path, players: int, side: int) -> dict[str, Any]:
    """Prints a row of costs, and returns the latencies."""
    with Daemon(scratch / str(side), "[server]\ncache = 2GiB\n") as daemon:
        place = ["--server", f"127.0.0.1:{daemon.port}", "--data", daemon.data]
        crowd = ["--clients", str(players), "--area", str(side)]
        command = [build / "terrainctl", *LOAD.split(), *crowd, *place]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
            time.sleep(LOADING)
            sent, on_loop = daemon.client().call("stats")["bytes_out"], loop_seconds(daemon)
            cpu, began = daemon.cpu_seconds(), time.monotonic()
            result = json.loads(load.communicate()[0].splitlines()[0])
        seconds = time.monotonic() - began
        cores = (daemon.cpu_seconds() - cpu) / seconds
        loop = (loop_seconds(daemon) - on_loop) / seconds
        rate = (daemon.client().call("stats")["bytes_out"] - sent) / seconds / 1e6
        print(f"| {players} | {side // 1000} km | {cores:.2f} | {loop:.2f} | {rate:.0f} ", end="")
        print(f"| {daemon.peak_mib():,.0f} | {result['errors']} |", flush=True)
    return dict(result["latency_ms"])


def run(build: Path, scratch: Path) -> None:
    print("| Players | Square | Cores | Of which the loop | MB/s | Peak MiB | Errors |")
    print("|---" * 7 + "|")
    latencies = play(build, scratch, 500, 4000)
    play(build, scratch, 250, 56000)
    print("\n| Latency for the 500, ms | Count | p50 | p99 | p99.9 |\n|---|---|---|---|---|")
    for name, row in latencies.items():
        figures = " | ".join(f"{row[each]:.2f}" for each in ("p50", "p99", "p99.9"))
        print(f"| `{name}` | {row['count']} | {figures} |")
