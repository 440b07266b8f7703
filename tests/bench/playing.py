"""500 players from terrainctl load, and what they cost the daemon."""

import json
import subprocess
import time
from pathlib import Path

from daemon import Daemon

SECONDS, LOADING = 120, 60
LOAD = f"load players --clients 500 --format meshopt --dig --json --seconds {SECONDS}"
LOAD += f" --warm-up {LOADING}"


def loop_seconds(daemon: Daemon) -> float:
    """The loop is the main thread."""
    return int(Path(f"/proc/{daemon.process.pid}/schedstat").read_text().split()[0]) / 1e9


def run(build: Path, scratch: Path) -> None:
    with Daemon(scratch, "[server]\ncache = 2GiB\n") as daemon:
        place = ["--server", f"127.0.0.1:{daemon.port}", "--data", daemon.data]
        command = [build / "terrainctl", *LOAD.split(), *place]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
            time.sleep(LOADING)
            before = daemon.client().call("stats")
            on_loop = loop_seconds(daemon)
            cpu, began = daemon.cpu_seconds(), time.monotonic()
            result = json.loads(load.communicate()[0].splitlines()[0])
        seconds = time.monotonic() - began
        print(f"{(daemon.cpu_seconds() - cpu) / seconds:.2f} cores after {LOADING} s, ", end="")
        print(f"{(loop_seconds(daemon) - on_loop) / seconds:.2f} of them the loop's, ", end="")
        print(f"{daemon.peak_mib():.0f} MiB peak, {result['errors']} errors. A second:")
        after = daemon.client().call("stats")
        for name in ("bytes_out", "view_chunks", "encodings_made", "primaries_made"):
            print(f"- {name}: {(after[name] - before[name]) / seconds:,.0f}")
        print()
    print("| Latency, ms | Count | p50 | p99 | p99.9 |\n|---|---|---|---|---|")
    for name, row in result["latency_ms"].items():
        figures = " | ".join(f"{row[each]:.2f}" for each in ("p50", "p99", "p99.9"))
        print(f"| `{name}` | {row['count']} | {figures} |")
