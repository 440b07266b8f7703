"""A view above many buried shapes, beside the same view without them."""

import itertools
import random
import statistics
from pathlib import Path
from typing import Any

from daemon import Daemon
from views import Viewer

COUNT = 20_000
RADIUS = 200
ROUNDS = 3
DEPTHS = (6, 16), (70, 150), (300, 400)
CASES = [
    ("Added", ["add"], 0.0),
    ("Subtracted", ["subtract"], 0.0),
    ("Both in turn, a quarter blended", ["add", "subtract"], 0.25),
]
JOINS = [("Added", "min(solid, ball)"), ("Subtracted", "max(solid, -ball)")]
RECIPE_CONFIG = "[world]\nsource = recipe\n[recipe]\nfile = world.lua\n"
LAND = """
local land = y - 30 * noise2{ wavelength = 256, octaves = 5 }
local solid = max(land, 2 - 30 * abs(noise3{ wavelength = 110, seed = 1 }) - max(-60 - y, 0))
"""

Point = tuple[float, float, float]


def view_cost(folder: Path, config: str, eyes: float) -> tuple[float, int]:
    """Returns the daemon's CPU time for a first load, and the triangles that it sent."""
    times = []
    for _ in range(ROUNDS):
        with Daemon(folder, config) as daemon:
            viewer = Viewer(daemon.client(), radius=RADIUS, format="meshopt")
            began = daemon.cpu_seconds()
            viewer.move(0, eyes, 0)
            viewer.settle()
            times.append(daemon.cpu_seconds() - began)
    return statistics.median(times), sum(chunk["triangles"] for chunk in viewer.received)


def places_under(client: Any, depths: tuple[int, int]) -> list[Point]:
    rng = random.Random(1)
    columns = [(rng.uniform(-RADIUS, RADIUS), rng.uniform(-RADIUS, RADIUS)) for _ in range(COUNT)]
    return [(x, client.ground(x, z) - rng.uniform(*depths), z) for x, z in columns]


def sections(places: list[Point], ops: list[str], blended: float) -> str:
    rng = random.Random(2)
    lines = []
    for i, (x, y, z) in enumerate(places):
        kind, size = rng.choice(["sphere", "box", "capsule", "cylinder"]), rng.uniform(1, 2)
        lines += [f"[shape.{i}]", f"op = {ops[i % len(ops)]}", f"kind = {kind}"]
        if kind in ("sphere", "box"):
            lines.append(f"center = {x:.2f} {y:.2f} {z:.2f}")
        else:
            lines.append(
                f"from = {x - 1:.2f} {y:.2f} {z:.2f}\nto = {x + 1:.2f} {y:.2f} {z + 1:.2f}"
            )
        lines.append(f"half_size = {size:.2f} 1 1.5" if kind == "box" else f"radius = {size:.2f}")
        if rng.random() < blended:
            lines.append("blend = 1")
    return "\n".join(lines) + "\n"


def write_recipe(folder: Path, places: list[Point], join: str) -> Path:
    rng = random.Random(2)
    balls = "".join(
        f"{{{x:.2f}, {y:.2f}, {z:.2f}, {rng.uniform(1, 2):.2f}}},\n" for x, y, z in places
    )
    folder.mkdir(exist_ok=True)
    (folder / "world.lua").write_text(
        f"{LAND}for _, at in ipairs{{ {balls} }} do\n"
        "  local ball = sphere{ center = { at[1], at[2], at[3] }, radius = at[4] }\n"
        f"  solid = {join}\n"
        "end\n"
        "return { solid = solid, ground = land }\n"
    )
    return folder


def survey(folder: Path, config: str) -> tuple[float, dict[str, list[Point]]]:
    """Returns the height of the viewer's eyes, and places for shapes at each depth."""
    with Daemon(folder, config) as daemon:
        client = daemon.client()
        layers = {f"{a} to {b}": places_under(client, (a, b)) for a, b in DEPTHS}
        return client.ground(0, 0) + 2, layers


def print_row(name: str, cost: tuple[float, int], bare: tuple[float, int]) -> None:
    ratio, triangles = cost[0] / bare[0], cost[1] / bare[1]
    figures = f"{cost[0] * 1e3:.0f} | {bare[0] * 1e3:.0f} | {ratio:.2f} | {triangles:.2f}"
    print(f"| {name} | {figures} | {ratio - (triangles - 1):.2f} |", flush=True)


def run(build: Path, scratch: Path) -> None:
    print("| In | Shapes | Depth, m | CPU, ms | Without | Ratio | Triangles | Net ratio |")
    print("|---|---|---|---|---|---|---|---|")
    eyes, layers = survey(scratch / "bare", "")
    for (name, ops, blended), (depth, places) in itertools.product(CASES, layers.items()):
        cost = view_cost(scratch / "shapes", sections(places, ops, blended), eyes)
        print_row(f"Config | {name} | {depth}", cost, view_cost(scratch / "bare", "", eyes))

    bare = write_recipe(scratch / "bare", [], "solid")
    eyes, layers = survey(bare, RECIPE_CONFIG)
    for (name, join), (depth, places) in itertools.product(JOINS, layers.items()):
        cost = view_cost(write_recipe(scratch / "balls", places, join), RECIPE_CONFIG, eyes)
        print_row(f"Recipe | {name} | {depth}", cost, view_cost(bare, RECIPE_CONFIG, eyes))
