"""Checks that costs do not grow with connections, explored ground or a queue of chunks."""

import statistics
import time
from pathlib import Path

import msgpack
from daemon import Client, Daemon

COLD_CHUNKS = 5000


def cost_of_load(daemon: Daemon, words: str) -> float:
    """The daemon's CPU a request, in microseconds."""
    cpu, requests = daemon.cpu_seconds(), daemon.client().call("stats")["requests"]
    daemon.ctl("load", *words.split())
    requests = daemon.client().call("stats")["requests"] - requests
    return float((daemon.cpu_seconds() - cpu) / requests * 1e6)


def grow(scratch: Path) -> None:
    print("| Load | CPU a request, µs | Peak MiB |\n|---|---|---|")
    for clients in (500, 5000):
        with Daemon(scratch / f"hot{clients}", "") as daemon:
            cost = cost_of_load(daemon, f"hot --format meshopt --rate 10000 --clients {clients}")
            print(f"| Hot chunks, {clients:,} connections | {cost:.1f} | {daemon.peak_mib():.0f} |")
    with Daemon(scratch / "cold", "") as daemon:
        for region in range(1, 11):
            cost = cost_of_load(daemon, f"cold --rate 5000 --count 16000 --center {region}e4,0")
            if region in (1, 10):
                area = f"{region * 16000 * 32 * 32 / 1e6:.0f} km² explored"
                print(f"| Cold chunks, {area} | {cost:.0f} | {daemon.peak_mib():.0f} |", flush=True)


def time_ray(client: Client) -> float:
    began = time.perf_counter()
    client.ground(0, 0)
    return (time.perf_counter() - began) * 1000


def cold_chunks(row: int) -> bytes:
    keys = (dict(lod=0, x=i, y=-1, z=100 * row) for i in range(COLD_CHUNKS))
    return b"".join(msgpack.packb([0, 1 << 20 | key["x"], "chunk", [key]]) for key in keys)


def overtake(scratch: Path) -> None:
    rows: dict[str, list[float]] = {}
    with Daemon(scratch / "queue", "") as daemon:
        other = daemon.client()
        other.ground(0, 0)
        for row in range(1, 22):
            same = daemon.client()
            rows.setdefault("Alone", []).append(time_ray(other))
            began = time.perf_counter()
            same.socket.sendall(cold_chunks(row))
            rows.setdefault("Sent after them, on their connection", []).append(time_ray(same))
            rows.setdefault("On another connection", []).append(time_ray(other))
            while len(same.replies) < COLD_CHUNKS:
                same.receive()
            rows.setdefault("The last chunk", []).append((time.perf_counter() - began) * 1000)
    print(f"\n| A warm ray, and {COLD_CHUNKS:,} cold chunks | Median ms |\n|---|---|")
    for name, times in rows.items():
        print(f"| {name} | {statistics.median(times):.2f} |")


def run(build: Path, scratch: Path) -> None:
    grow(scratch)
    overtake(scratch)
