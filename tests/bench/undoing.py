"""What undo records and loose pieces add to a dig, and what a revert costs in a long log."""

import collections
import os
import random
import statistics
import time
from pathlib import Path
from typing import Any

from daemon import Client, Daemon
from edits import Brush, digs_on_the_ground

DIGS = 10000
ROUNDS = 20
SIDE_PER_ROOT_DIG = 63  # metres; it keeps the density of digs the same in logs of any length


def stream(editor: Client, edits: list[dict[str, Any]]) -> None:
    sent: collections.deque[int] = collections.deque()
    for edit in edits:
        sent.append(editor.send("edit", **edit))
        if len(sent) > 16:
            editor.result(sent.popleft())
    for request in sent:
        editor.result(request)


def cost_of_digs(scratch: Path, name: str, side: float) -> None:
    """The three daemons take turns, so that a busy machine slows them alike."""
    cases: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "released": (dict(program=os.environ["RELEASED_TERRAIND"]), {}),
        "plain": ({}, {}),
        "loose": ({}, dict(loose=50)),
    }
    config = "[server]\nhistory = 1\n"
    daemons = {key: Daemon(scratch / f"{name} {key}", config, **cases[key][0]) for key in cases}
    editors = {key: daemon.client("edit") for key, daemon in daemons.items()}
    with Daemon(scratch / f"{name} scout", "") as scout:
        digs = digs_on_the_ground(scout.client(), random.Random(3), DIGS, side)
    cpu = {key: -daemon.cpu_seconds() for key, daemon in daemons.items()}
    for turn in range(ROUNDS):
        for key, editor in editors.items():
            stream(editor, [dict(brushes=[dig], **cases[key][1]) for dig in digs[turn::ROUNDS]])
    time.sleep(3)  # until the replaced bricks are deleted
    disk = {}
    for key, daemon in daemons.items():
        cpu[key] += daemon.cpu_seconds()
        daemon.stop()
        pages, free, size = (
            daemon.tamper(f"PRAGMA {what}")[0][0]
            for what in ("page_count", "freelist_count", "page_size")
        )
        disk[key] = (pages - free) * size
    for what, totals, scale, unit in ("CPU", cpu, 1e6, "µs"), ("Disk", disk, 1, "bytes"):
        print(f"| {what} for a dig, {name} | {totals['plain'] / DIGS * scale:.0f} {unit}, ", end="")
        print(f"{totals['plain'] / totals['released']:.2f} times 0.1.0's |")
    print(
        f"| CPU with `loose: 50`, {name} | {cpu['loose'] / cpu['plain']:.2f} times that without |"
    )


def fill_log(daemon: Daemon, count: int) -> Client:
    editor = daemon.client("edit")
    side = SIDE_PER_ROOT_DIG * count**0.5
    digs: list[Brush] = digs_on_the_ground(editor, random.Random(4), count, side)
    stream(
        editor, [dict(brushes=[dig], tag=f"p{i % (count // 100)}") for i, dig in enumerate(digs)]
    )
    return editor


def cost_of_reverts(scratch: Path) -> None:
    with Daemon(scratch / "short", "") as short, Daemon(scratch / "long", "") as long:
        editors = [fill_log(short, 1000), fill_log(long, 100000)]
        times: list[list[float]] = [[], []]
        for player in range(9):
            for editor, taken in zip(editors, times):
                began = time.perf_counter()
                assert editor.call("revert", of=dict(tag=f"p{player}"))["added"]
                taken.append(time.perf_counter() - began)
    few, many = (statistics.median(taken) * 1e3 for taken in times)
    print(f"| Reverting a tag's 100 digs among 1,000 | {few:.0f} ms |")
    print(f"| Among 100,000 | {many:.0f} ms, {many / few:.2f} times that |")


def run(build: Path, scratch: Path) -> None:
    print("| Measure | Result |\n|---|---|")
    cost_of_digs(scratch, "scattered", SIDE_PER_ROOT_DIG * DIGS**0.5)
    cost_of_digs(scratch, "overlapping", 400)
    cost_of_reverts(scratch)
