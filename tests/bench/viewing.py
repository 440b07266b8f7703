"""Views of the default world: the first load, walking, and digging."""

import math
import random
import statistics
import time
from pathlib import Path
from typing import Any

from daemon import Daemon, sphere
from views import Viewer, size_of

WALKS = 30
STRIDE = 5
DISTANCE = 100


def one_walk(daemon: Any, rng: random.Random) -> dict[str, float]:
    editor = daemon.client("edit")
    viewer = Viewer(daemon.client(), radius=2000, format="meshopt")
    x, z, heading = rng.uniform(-1e5, 1e5), rng.uniform(-1e5, 1e5), rng.uniform(0, math.tau)
    eyes = editor.ground(x, z) + 2

    began = time.perf_counter()
    viewer.move(x, eyes, z)
    viewer.commit()
    first = time.perf_counter() - began
    viewer.settle()
    settle = time.perf_counter() - began
    load = sum(map(size_of, viewer.received))
    triangles = sum(chunk["triangles"] for chunk in viewer.received)
    held = sum(map(size_of, viewer.held.values()))

    walk = 0
    for _ in range(DISTANCE // STRIDE):
        x, z = x + STRIDE * math.cos(heading), z + STRIDE * math.sin(heading)
        viewer.move(x, editor.ground(x, z) + 2, z)
        walk += sum(map(size_of, viewer.settle()))

    dig = sphere("subtract", (x, editor.ground(x, z), z), 3.5)
    began = time.perf_counter()
    editor.send("edit", brushes=[dig])
    viewer.settle(1)
    return {
        "First commit, ms": first * 1e3,
        "Settled, ms": settle * 1e3,
        "First commit ÷ settled": first / settle,
        "First load, MB": load / 1e6,
        "Held when settled, MB": held / 1e6,
        "Bytes a triangle": load / triangles,
        f"Walking {DISTANCE} m ÷ first load": walk / load,
        "Chunks resent with an etag that was held": viewer.resent,
        "From sending an edit to its commit, ms": (time.perf_counter() - began) * 1e3,
    }


def run(build: Path, scratch: Path) -> None:
    walks = []
    for seed in range(WALKS):
        with Daemon(scratch / str(seed), "") as daemon:
            walks.append(one_walk(daemon, random.Random(seed)))
    print("| Measure | Mean | Most |\n|---|---|---|")
    for name in walks[0]:
        figures = [walk[name] for walk in walks]
        print(f"| {name} | {statistics.mean(figures):.3g} | {max(figures):.3g} |")
