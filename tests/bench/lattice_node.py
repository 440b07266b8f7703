"""Times the TypeScript client's decoding of the lattice format, for lattice.py."""

import subprocess
from pathlib import Path
from typing import Any

import msgpack

ROOT = Path(__file__).resolve().parents[2]


def fetch_chunks(daemon: Any, keys: bytes) -> bytes:
    """Each line of `keys` is a chunk's level, x, y and z. Gives those that have triangles."""
    client = daemon.client()
    chunks = [client.chunk(*map(int, key.split()), format="lattice") for key in keys.splitlines()]
    return bytes(msgpack.packb([chunk for chunk in chunks if chunk["triangles"]]))


def time_node(chunks: bytes) -> dict[str, float]:
    """Mean microseconds a chunk."""
    command = [str(ROOT / "clients/test/run"), "timing"]
    return {"node": float(subprocess.check_output(command, input=chunks))}
