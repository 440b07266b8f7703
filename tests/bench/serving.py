"""The server's CPU for a cached chunk, beside Redis's for a GET of as many bytes."""

import contextlib
import socket
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import msgpack
from chart import Figure
from daemon import Daemon, cpu_seconds, eventually, free_port
from fleet import is_listening

CHUNKS, REQUESTS, ROUNDS = 256, 16384, 5

Exchange = tuple[bytes, int]  # a request, and the size of its reply


def cached_chunks(daemon: Daemon, form: str) -> list[Exchange]:
    client = daemon.client()
    exchanges = []
    for x, z in (divmod(i, 16) for i in range(CHUNKS)):
        y = int(client.ground(32 * x + 16, 32 * z + 16) // 32)
        args = dict(lod=0, x=x, y=y, z=z, format=form)
        reply = msgpack.packb([1, 1, None, client.call("chunk", **args)])
        exchanges.append((msgpack.packb([0, 1, "chunk", [args]]), len(reply)))
    return exchanges


def command(*words: bytes) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def exchange(port: int, exchanges: list[Exchange], depth: int, count: int) -> None:
    """One connection, which sends `depth` requests and then reads their replies."""
    batches = [exchanges[i : i + depth] for i in range(0, len(exchanges), depth)]
    joined = [(b"".join(each for each, _ in b), sum(size for _, size in b)) for b in batches]
    sink = bytearray(1 << 20)
    with socket.create_connection(("127.0.0.1", port), 60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for i in range(count // depth):
            requests, left = joined[i % len(joined)]
            connection.sendall(requests)
            while left:
                left -= connection.recv_into(sink)


@contextlib.contextmanager
def redis(scratch: Path) -> Iterator[tuple[int, int]]:
    """Yields the port and process id of a Redis server.

    In Debian, redis-server is the same program as redis-check-rdb.
    """
    port = free_port()
    options = f"redis-server --bind 127.0.0.1 --port {port} --save".split() + [""]
    with subprocess.Popen(
        options, executable="redis-check-rdb", cwd=scratch, stdout=subprocess.DEVNULL
    ) as server:
        try:
            eventually(lambda: is_listening(port))
            yield port, server.pid
        finally:
            server.terminate()


def store_alike(port: int, chunks: list[Exchange]) -> list[Exchange]:
    sizes = {b"%d" % i: size for i, (_, size) in enumerate(chunks)}
    sets = [(command(b"SET", key, bytes(size)), len(b"+OK\r\n")) for key, size in sizes.items()]
    exchange(port, sets, 1, len(sets))
    return [(command(b"GET", key), len(b"$%d\r\n\r\n" % n) + n) for key, n in sizes.items()]


def microseconds(pid: int, port: int, exchanges: list[Exchange], depth: int) -> float:
    before = cpu_seconds(pid)
    exchange(port, exchanges, depth, REQUESTS)
    return float(cpu_seconds(pid) - before) / REQUESTS * 1e6


def run(build: Path, scratch: Path) -> list[Figure]:
    print("| Format | Mean KB | Requests at once | Our CPU, µs | Redis's | Ratio |")
    print("|---" * 6 + "|")
    figures = []
    with Daemon(scratch, "") as daemon, redis(scratch) as (port, pid):
        for form in ("packed", "meshopt"):
            chunks = cached_chunks(daemon, form)
            sides = (daemon.process.pid, daemon.port, chunks), (
                pid,
                port,
                store_alike(port, chunks),
            )
            for depth in (1, 16):
                rounds = [[microseconds(*side, depth) for side in sides] for _ in range(ROUNDS)]
                ours, theirs = (
                    statistics.median(times[side] for times in rounds) for side in (0, 1)
                )
                size = statistics.mean(size for _, size in chunks) / 1000
                print(f"| `{form}` | {size:.0f} | {depth} | {ours:.1f} | {theirs:.1f} ", end="")
                print(f"| {ours / theirs:.2f} |", flush=True)
                if form == "packed":
                    name = "Cached chunk, pipelined" if depth > 1 else "Cached chunk"
                    figures.append(Figure(name, "Redis GET", theirs / ours))
    return figures
