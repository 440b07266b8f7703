"""Walking bodies: on one thread beside Bullet, and then through a daemon."""

import json
import math
import random
import subprocess
from pathlib import Path
from typing import Any

from chart import Figure
from daemon import Daemon

BODIES = 2000
TICKS = 90


def capsule_of(body: dict[str, Any]) -> dict[str, Any]:
    x, y, z = body["position"]
    return {"kind": "capsule", "from": [x, y - 0.5, z], "to": [x, y + 0.5, z], "radius": 0.4}


def seconds_a_body(daemon: Daemon, do_block: bool) -> float:
    """The daemon's CPU time. The first round caches the ground, and the second is measured."""
    client, rng = daemon.client(), random.Random(1)
    points = [[rng.uniform(-300, 300), rng.uniform(-300, 300)] for _ in range(BODIES)]
    heights = client.call("height", points=points)["heights"]
    for _ in range(2):
        bodies: list[dict[str, Any]] = []
        for i, ((x, z), y) in enumerate(zip(points, heights)):
            motion = [math.cos(i) / 6, -0.2, math.sin(i) / 6]
            body = dict(position=[x, y + 1.2, z], radius=0.4, half_height=0.5, motion=motion)
            bodies.append(body | (dict(shape=i) if do_block else {}))
        before = daemon.cpu_seconds()
        for _ in range(TICKS):
            shapes = [capsule_of(body) for body in bodies if do_block]
            results = client.call("move", bodies=bodies, shapes=shapes)["results"]
            for body, result in zip(bodies, results):
                body["position"] = result["position"]
    return float(daemon.cpu_seconds() - before) / (TICKS * BODIES)


def run(build: Path, scratch: Path) -> list[Figure]:
    m = json.loads(subprocess.check_output([build / "tests/bench/bench_moving"]))
    print("| Controller | µs a body | Metres covered, of 30 |\n|---|---|---|")
    print(f"| `move` | {m['ours'] / 1000:.1f} | {m['our_metres']:.1f} |")
    print(f"| Bullet's | {m['theirs'] / 1000:.1f} | {m['their_metres']:.1f} |")
    print(f"\n`move` takes {m['ours'] / m['theirs']:.2f} of Bullet's time.\n")
    print("| Through a daemon | CPU, µs a body | Bodies a core at 30 Hz |\n|---|---|---|")
    with Daemon(scratch / "world", "") as daemon:
        for name, do_block in ("Bodies alone", False), ("Each also a shape", True):
            seconds = seconds_a_body(daemon, do_block)
            print(f"| {name} | {seconds * 1e6:.1f} | {round(1 / (30 * seconds), -2):,.0f} |")
    return [Figure("Move a body", "Bullet", m["theirs"] / m["ours"])]
