"""Views in the lattice format beside meshopt: bytes, the wait for a dig, and the daemon's CPU."""

import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from daemon import Daemon

FORMATS = ("lattice", "meshopt")
PLACES = 10
WARM_UP, MEASURED = 40, 50  # seconds
CROWD = 500


@dataclass
class Costs:
    kb_a_second: float  # for each player
    cores: float
    dig_ms: float  # at p99; infinite if no dig showed


def load_command(daemon: Daemon, form: str, options: str) -> list[Any]:
    words = f"load players --radius 1000 --format {form} --json {options}".split()
    return list(daemon.ctl_command(*words, "--data", daemon.data))


def first_load_mb(scratch: Path, form: str) -> float:
    """Each run ends just before the player's first step."""
    sizes = []
    with Daemon(scratch / form, "") as daemon:
        for seed in range(PLACES):
            options = f"--clients 1 --count 10 --area 100000 --seed {seed}"
            result = json.loads(subprocess.check_output(load_command(daemon, form, options)))
            assert "first_load" in result["latency_ms"], "the view did not settle in time"
            sizes.append(result["bytes_received"])
    return float(statistics.mean(sizes)) / 1e6


def play(scratch: Path, form: str, players: int, options: str) -> Costs:
    # The run outlasts what is measured, so that no player leaves before then.
    options += f" --clients {players} --warm-up {WARM_UP} --seconds {WARM_UP + MEASURED + 1}"
    with Daemon(Path(tempfile.mkdtemp(dir=scratch)), "[server]\ncache = 2GiB\n") as daemon:
        observer = daemon.client()

        def totals_after(seconds: float) -> tuple[float, ...]:
            time.sleep(seconds)
            return observer.call("stats")["bytes_out"], daemon.cpu_seconds(), time.monotonic()

        with subprocess.Popen(load_command(daemon, form, options), stdout=subprocess.PIPE) as load:
            before, after = totals_after(WARM_UP), totals_after(MEASURED)
            result = json.loads(load.communicate()[0].splitlines()[0])
    assert load.returncode == 0, result
    sent, cpu, seconds = (end - start for start, end in zip(before, after))
    dig = result["latency_ms"].get("edit_to_commit", {"p99": float("inf")})
    return Costs(sent / seconds / players / 1000, cpu / seconds, dig["p99"])


def print_row(name: str, figures: list[float], digits: int) -> None:
    ours, theirs = figures
    print(f"| {name} | {ours:,.{digits}f} | {theirs:,.{digits}f} ", end="")
    print(f"| {ours / theirs:.2f} |", flush=True)


def run(build: Path, scratch: Path) -> None:
    print("| Measure | `lattice` | `meshopt` | Ratio |\n|---|---|---|---|")
    print_row("A first load, MB", [first_load_mb(scratch, form) for form in FORMATS], 2)

    alone = [play(scratch, form, 50, "--area 100000") for form in FORMATS]
    print_row("A player who walks alone, KB/s", [each.kb_a_second for each in alone], 1)

    slow = [play(scratch, form, 100, "--dig --max-rate 32000") for form in FORMATS]
    print_row("A dig shows at `max_rate` 32,000, p99 ms", [each.dig_ms for each in slow], 0)

    crowd = [play(scratch, form, CROWD, "--dig") for form in FORMATS]
    name = f"A player in a digging crowd of {CROWD}, KB/s"
    print_row(name, [each.kb_a_second for each in crowd], 1)
    print_row(f"Daemon's cores for those {CROWD}", [each.cores for each in crowd], 2)

    twice = play(scratch, "lattice", 2 * CROWD, "--dig")
    name = f"Daemon's cores for {2 * CROWD:,} in `lattice`, and {CROWD} in `meshopt`"
    print_row(name, [twice.cores, crowd[1].cores], 2)
