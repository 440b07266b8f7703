"""The lattice format's size and speed, beside meshopt's and VTK's, on the chunks of real views.

Set HEIGHTMAP to the path of a heightmap, such as an SRTM tile, to measure that too.
"""

import json
import os
import random
import statistics
import subprocess
from pathlib import Path
from typing import Any

from daemon import Daemon
from lattice_node import fetch_chunks, time_node
from meshing import time_vtk
from views import Viewer
from vtkmodules.vtkCommonCore import vtkSMPTools

VIEWS = 6
RADIUS = 1000
SPREAD = 30_000
ROUNDS = 5


def viewed_keys(daemon: Any) -> str:
    """A line for each chunk of the views. None starts on a map's sea, which is nearly free."""
    rng, client = random.Random(1), daemon.client()
    lines: list[str] = []
    views = 0
    for _ in range(100 * VIEWS):
        x, z = rng.uniform(-SPREAD, SPREAD), rng.uniform(-SPREAD, SPREAD)
        ray = dict(origin=[x, 9000, z], direction=[0, -1, 0], t_max=10_000)
        y = client.call("ray", **ray)["hit"]["position"][1]
        if abs(y) > 1 and views < VIEWS:
            viewer = Viewer(daemon.client(), radius=RADIUS, format="meshopt")
            viewer.move(x, y + 2, z)
            viewer.settle()
            lines += [" ".join(map(str, key)) for key in viewer.held]
            views += 1
    return "\n".join(lines)


def measure(build: Path, folder: Path, config: str) -> dict[str, float]:
    with Daemon(folder, config) as daemon:
        keys = viewed_keys(daemon).encode()
        chunks = fetch_chunks(daemon, keys)
    command = [build / "tests/bench/bench_lattice", daemon.config, folder / "samples"]
    rounds = []
    for _ in range(ROUNDS):
        ours = subprocess.run(command, input=keys, capture_output=True, check=True).stdout
        rounds.append(json.loads(ours) | time_node(chunks) | time_vtk(folder / "samples"))
    return {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}


def run(build: Path, scratch: Path) -> None:
    vtkSMPTools.Initialize(1)
    worlds = {"Default": ""}
    if path := os.environ.get("HEIGHTMAP"):
        file = Path(path).resolve()
        worlds[file.name] = f"[world]\nsource = heightmap\n[heightmap]\nfile = {file}\n"
    print("| World | Work | `lattice` | Peer | The peer's | Ratio |\n" + "|---" * 6 + "|")
    for name, config in worlds.items():
        m = measure(build, scratch / name, config)
        sizes = m["bytes"] / m["triangles"], m["meshopt_bytes"] / m["triangles"]
        for work, peer, digits, (ours, theirs) in (
            ("Bytes a triangle", "`meshopt`", 2, sizes),
            ("Encoding a chunk, µs", "`meshopt`", 0, (m["encoding"], m["meshopt_encoding"])),
            ("Decoding and meshing it, µs", "VTK's meshing", 0, (m["decoding"], m["vtk"])),
            ("The same in Node, µs", "VTK's meshing", 0, (m["node"], m["vtk"])),
        ):
            print(f"| {name} | {work} | {ours:.{digits}f} | {peer} ", end="")
            print(f"| {theirs:.{digits}f} | {ours / theirs:.2f} |")
