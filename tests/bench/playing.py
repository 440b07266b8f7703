"""500 players from terrainctl load, and what they cost the daemon."""

import json
import subprocess
import time
from pathlib import Path

from daemon import Daemon

SECONDS, LOADING = 60, 30
LOAD = f"load players --clients 500 --format meshopt --dig --seconds {SECONDS} --json"


def run(build: Path, scratch: Path) -> None:
    with Daemon(scratch, "[server]\ncache = 2GiB\n") as daemon:
        place = ["--server", f"127.0.0.1:{daemon.port}", "--data", daemon.data]
        command = [build / "terrainctl", *LOAD.split(), *place]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
            time.sleep(LOADING)
            cpu, began = daemon.cpu_seconds(), time.monotonic()
            result = json.loads(load.communicate()[0].splitlines()[0])
        cores = (daemon.cpu_seconds() - cpu) / (time.monotonic() - began)
        print(f"{cores:.2f} cores after {LOADING} s, {daemon.peak_mib():.0f} MiB peak, ", end="")
        print(f"{result['errors']} errors, {result['bytes_received'] / 1e9:.1f} GB sent\n")
    print("| Latency, ms | Count | p50 | p99 | p99.9 |\n|---|---|---|---|---|")
    for name, row in result["latency_ms"].items():
        figures = " | ".join(f"{row[each]:.2f}" for each in ("p50", "p99", "p99.9"))
        print(f"| `{name}` | {row['count']} | {figures} |")
