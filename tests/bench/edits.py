"""What edits cost: with a long history, at start-up, and with many writers."""

import collections
import os
import random
import select
import sqlite3
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from daemon import Client, Daemon, sphere

Brush = dict[str, Any]
SECONDS = 4


def stream(editor: Client, brushes: Iterable[Brush]) -> None:
    """Sends one edit for each brush, pipelined."""
    sent: collections.deque[int] = collections.deque()
    for brush in brushes:
        sent.append(editor.send("edit", brushes=[brush]))
        if len(sent) > 128:
            editor.result(sent.popleft())
    for request in sent:
        editor.result(request)


def digs_on_the_ground(client: Client, rng: random.Random, count: int, side: float) -> list[Brush]:
    digs = []
    for first in range(0, count, 1000):
        places = [
            (rng.uniform(0, side), rng.uniform(0, side)) for _ in range(min(1000, count - first))
        ]
        results = client.call("rays", rays=[[x, 200, z, 0, -1, 0, 400] for x, z in places])[
            "results"
        ]
        digs += [sphere("subtract", result["hit"]["position"], 3.5) for result in results]
    return digs


def history(scratch: Path) -> None:
    rng = random.Random(1)

    def brush() -> Brush:
        center = [rng.uniform(0, 32), rng.uniform(-32, 0), rng.uniform(0, 32)]
        return dict(sphere(rng.choice(["add", "subtract"]), center, 3.5))

    with Daemon(scratch / "young", "") as young, Daemon(scratch / "old", "") as old:
        editors = [young.client("edit"), old.client("edit")]
        for editor, count in zip(editors, (200, 20000)):
            stream(editor, (brush() for _ in range(count)))
        times: list[list[float]] = [[], []]
        for _ in range(100):
            for editor, taken in zip(editors, times):
                began = time.perf_counter()
                editor.call("edit", brushes=[brush()])
                editor.chunk(0, 0, -1, 0)
                taken.append(time.perf_counter() - began)
    short, long = (statistics.median(taken) * 1e3 for taken in times)
    print(f"| An edit and the refetch of its chunk, after 200 brushes there | {short:.2f} ms |")
    print(f"| The same after 20,000 | {long:.2f} ms, {long / short:.2f} times that |")


def start_up(scratch: Path) -> None:
    with Daemon(scratch / "scattered", "") as daemon:
        bare = daemon.peak_mib()
        editor = daemon.client("edit")
        stream(editor, digs_on_the_ground(editor, random.Random(2), 100000, 20000))
    began = time.perf_counter()
    with Daemon(scratch / "scattered", "") as daemon:
        seconds = time.perf_counter() - began
        read = int(Path(f"/proc/{daemon.process.pid}/io").read_text().split()[1]) / 2**20
        stats = daemon.client().call("stats")
        size = (daemon.data / "world.sqlite").stat().st_size / 2**20
        print(f"| Start-up after 100,000 digs over 20 km by 20 km | {seconds:.2f} s |")
        print(f"| What it reads | {read:.0f} of {size:.0f} MiB, {stats['bricks_read']} bricks |")
        print(f"| The index in memory | {stats['index_bytes_at_start'] / 2**20:.0f} MiB", end="")
        print(f"; the process grows by {daemon.peak_mib() - bare:.0f} MiB |")


def edit_rate(daemon: Daemon, writers: int) -> float:
    """Each writer sends its next edit when the last is acknowledged."""
    editors = {(editor := daemon.client("edit")).socket: editor for _ in range(writers)}
    digs = iter(digs_on_the_ground(daemon.client(), random.Random(writers), 30000, 2000))
    for editor in editors.values():
        editor.send("edit", brushes=[next(digs)])
    began, count = time.perf_counter(), 0
    while time.perf_counter() - began < SECONDS:
        for ready in select.select(list(editors), [], [])[0]:
            editor = editors[ready]
            editor.result(editor.last_id)
            editor.send("edit", brushes=[next(digs)])
            count += 1
    return count / (time.perf_counter() - began)


def sqlite_rate(path: Path) -> float:
    store = sqlite3.connect(path, isolation_level=None)
    store.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (n)")
    began, count = time.perf_counter(), 0
    while time.perf_counter() - began < SECONDS:
        store.execute("INSERT INTO t VALUES (?)", [count := count + 1])
    store.close()
    return count / SECONDS


def writers(build: Path, scratch: Path) -> None:
    slow = {"LD_PRELOAD": str(build / "tests/bench/libslow_disk.so"), "SYNC_DELAY_US": "5000"}
    disks: dict[str, dict[str, str]] = {"5 ms added to each sync": slow, "the real disk": {}}
    for disk, settings in disks.items():
        rates = []
        for count in (1, 16):
            with Daemon(scratch / f"{disk} {count}", "", env=os.environ | settings) as daemon:
                rates.append(edit_rate(daemon, count))
        print(f"| Edits a second with {disk}: 1 writer, 16 writers | {rates[0]:.0f}, ", end="")
        print(f"{rates[1]:.0f}: {rates[1] / rates[0]:.1f} times |")
    print(f"| One-row SQLite transactions a second, real disk | {sqlite_rate(scratch / 't'):.0f} |")


def run(build: Path, scratch: Path) -> None:
    print("| Measure | Result |\n|---|---|")
    history(scratch)
    writers(build, scratch)
    start_up(scratch)
