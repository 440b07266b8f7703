"""Compares closed forms with marching, and measures warm queries per second."""

import random
import subprocess
import time
from pathlib import Path
from typing import Any

import msgpack
from daemon import Client, Daemon

COUNT = 4096


def rates(daemon: Daemon, client: Client, method: str, calls: list[dict[str, Any]]) -> str:
    """The best of five passes, after one that warms the cache."""
    stream = b"".join(msgpack.packb([0, i, method, [args]]) for i, args in enumerate(calls))
    passes = []
    for _ in range(6):
        began, cpu = time.perf_counter(), daemon.cpu_seconds()
        client.socket.sendall(stream)
        for i in range(len(calls)):
            client.result(i)
        passes.append((time.perf_counter() - began, daemon.cpu_seconds() - cpu))
    wall, cpu = min(passes[1:])
    return f"{COUNT / wall:,.0f} | {cpu / COUNT * 1e6:.1f}"


def cases(client: Client) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    rng = random.Random(1)
    columns = [[rng.uniform(-150, 150), rng.uniform(-150, 150)] for _ in range(COUNT)]
    heights = client.call("height", points=columns)["heights"]
    eyes = [[x, y + 1.7, z] for (x, z), y in zip(columns, heights)]
    ways = [[rng.gauss(0, 1), rng.gauss(0, 0.1), rng.gauss(0, 1)] for _ in eyes]
    rays = [[*eye, *way, 100] for eye, way in zip(eyes, ways)]
    singles = [dict(origin=eye, direction=way, t_max=100) for eye, way in zip(eyes, ways)]
    hitboxes = [dict(kind="sphere", center=eye, radius=0.5) for eye in eyes[:100]]
    steps = [one | dict(t_max=2, radius=0.4, half_height=0.5) for one in singles]
    return {
        "`ray`, pipelined": ("ray", singles),
        "`rays`": ("rays", [dict(rays=rays)]),
        "`rays` with 100 hitboxes": ("rays", [dict(rays=rays, shapes=hitboxes)]),
        "`rays` on the field": ("rays", [dict(rays=rays, surface="field")]),
        "`height`": ("height", [dict(points=columns)]),
        "`sample`": ("sample", [dict(points=[[x, y - 2, z] for x, y, z in eyes])]),
        "`sweep`, pipelined": ("sweep", steps),
    }


def run(build: Path, scratch: Path) -> None:
    print("| Shape | Hits | Agree to 10⁻⁸ | Closed form, ns | Marching, ns | Ratio |")
    print("|---|---|---|---|---|---|", flush=True)
    subprocess.run([build / "tests/bench/bench_tracing"], check=True)
    print("\n| Query | A second | The daemon's CPU, µs each |\n|---|---|---|")
    with Daemon(scratch, "") as daemon:
        client = daemon.client()
        for name, (method, calls) in cases(client).items():
            print(f"| {name} | {rates(daemon, client, method, calls)} |", flush=True)
