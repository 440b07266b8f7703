"""Durable edits through one daemon and through three, beside pgbench, and what following costs."""

import contextlib
import itertools
import os
import random
import re
import selectors
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from daemon import Client, Daemon, cpu_seconds, sphere
from fleet import PASSWORD, Postgres, postgres_program, shared

SECONDS, WRITERS = 8, 24
ids = itertools.count()


def send_dig(client: Client, rng: random.Random, spread: float) -> None:
    center = (rng.uniform(-spread, spread), 0, rng.uniform(-spread, spread))
    brush = sphere(rng.choice(["add", "subtract"]), center, 2)
    client.send("edit", brushes=[brush], id=str(next(ids)))


def edit_rate(daemons: list[Daemon], writers: int, spread: float) -> float:
    """Each writer sends its next edit when the last is acknowledged."""
    rng, done = random.Random(1), 0
    with selectors.DefaultSelector() as waiting:
        for daemon in itertools.islice(itertools.cycle(daemons), writers):
            client = daemon.client("edit")
            waiting.register(client.socket, selectors.EVENT_READ, client)
            send_dig(client, rng, spread)
        began = time.monotonic()
        while time.monotonic() < began + SECONDS:
            for key, _ in waiting.select():
                key.data.result(key.data.last_id)
                send_dig(key.data, rng, spread)
                done += 1
    return done / (time.monotonic() - began)


def pgbench_rate(postgres: Postgres, scratch: Path, writers: int) -> float:
    script = scratch / "update.sql"
    script.write_text("UPDATE counter SET count = count + 1")
    options = f"-n -M prepared -c {writers} -T {SECONDS} -h 127.0.0.1 -p {postgres.port} -U terrain"
    output = subprocess.check_output(
        [postgres_program("pgbench"), *options.split(), "-f", script, "postgres"],
        env=os.environ | {"PGPASSWORD": PASSWORD},
        text=True,
    )
    return float(re.findall(r"tps = ([\d.]+)", output)[0])


def delays(daemons: list[Daemon]) -> str:
    editor, watcher, rng = daemons[0].client("edit"), daemons[1].client(), random.Random(2)
    watcher.call("watch", min=[-1e6] * 3, max=[1e6] * 3)
    times = []
    for i in range(1000):
        brush = sphere("subtract", (rng.uniform(-2000, 2000), 0, 9000 + 10 * i), 2)
        began = time.perf_counter()
        sent = editor.send("edit", brushes=[brush])
        while watcher.notification()["min"][2] < brush["center"][2] - 5:
            pass
        times.append((time.perf_counter() - began) * 1000)
        editor.result(sent)
    return f"{statistics.median(times):.1f} | {statistics.quantiles(times, n=100)[98]:.1f}"


@contextlib.contextmanager
def fleet(postgres: Postgres, scratch: Path, count: int) -> Iterator[list[Daemon]]:
    world = f"world-{next(ids)}"
    config = shared("[world]\nsource = plane\n", postgres.address(), scratch, world)
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Daemon(scratch / f"{world}-{i}", config)) for i in range(count)]


def print_rates(postgres: Postgres, scratch: Path) -> None:
    print("| Daemons | Writers | Digs lie within | Edits a second | pgbench | Ratio | Conflicts |")
    print("|---" * 7 + "|")
    postgres.sql("CREATE TABLE counter AS SELECT 0 AS count")
    peer = {writers: pgbench_rate(postgres, scratch, writers) for writers in (1, WRITERS)}
    for count, writers, side in (
        (1, 1, 4000),
        (1, WRITERS, 4000),
        (3, WRITERS, 4000),
        (3, WRITERS, 20),
    ):
        with fleet(postgres, scratch, count) as daemons:
            rate = edit_rate(daemons, writers, side / 2)
            stats = [daemon.client().call("stats") for daemon in daemons]
        conflicts = sum(each["commit_conflicts"] for each in stats)
        share = conflicts / (conflicts + sum(each["commits"] for each in stats))
        print(f"| {count} | {writers} | {side:,} m | {rate:,.0f} | {peer[writers]:,.0f} ", end="")
        print(f"| {rate / peer[writers]:.2f} | {share:.0%} |", flush=True)


def open_distant_views(daemon: Daemon, count: int) -> list[Client]:
    viewers = [daemon.client() for _ in range(count)]
    for viewer in viewers:
        viewer.call("view", id=1, position=[1e5, 2, 0], radius=100, format="meshopt")
        while not viewer.notification().get("settled"):
            pass
    return viewers


def print_costs(postgres: Postgres, scratch: Path, views: int) -> None:
    """One daemon takes all the edits, and the other only follows."""
    size = "SELECT pg_database_size('postgres')"
    sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'terraind'"
    sessions += " ORDER BY backend_start"
    with fleet(postgres, scratch, 2) as daemons:
        viewers = open_distant_views(daemons[1], views)
        pids = [each.process.pid for each in daemons] + [pid for (pid,) in postgres.sql(sessions)]
        cpu, bytes_before = list(map(cpu_seconds, pids)), postgres.sql(size)[0][0]
        edit_rate(daemons[:1], WRITERS, 2000)
        edits = daemons[0].client().call("stats")["edits"]
        costs = [(cpu_seconds(pid) - before) / edits * 1e6 for pid, before in zip(pids, cpu)]
        grown = (postgres.sql(size)[0][0] - bytes_before) / edits
        print(f"| {len(viewers)} | {costs[0]:.0f} + {costs[2]:.0f} ", end="")
        print(f"| {costs[1]:.0f} + {costs[3]:.0f} | {grown / 1000:.1f} | {delays(daemons)} |")


def run(build: Path, scratch: Path) -> None:
    # Not in /tmp, which may be memory and not a disk.
    with Postgres(parent="/var/tmp") as postgres:
        print_rates(postgres, scratch)
        print("\n| The follower's views | Making, µs | Following, µs | KB | Delay, ms | Its p99 |")
        print("|---" * 6 + "|")
        for views in (0, 500):
            print_costs(postgres, scratch, views)
