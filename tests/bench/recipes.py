"""Sampling recipes beside the built-in `noise` source, on one thread."""

import json
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONFIGS = HERE.parents[1] / "configs"


def run(build: Path, scratch: Path) -> None:
    same_work = scratch / "same_work.ini"
    same_work.write_text(f"[world]\nsource = recipe\n[recipe]\nfile = {HERE / 'same_work.lua'}\n")
    worlds = {
        "`noise`": CONFIGS / "noise.ini",
        "The same work": same_work,
        "The island": CONFIGS / "island.ini",
        "The planet": CONFIGS / "planet.ini",
    }
    print("| Level | World | Crossings | Sampling µs | ÷ `noise` | Materials µs ", end="")
    print("| ÷ `noise`'s sampling |\n" + "|---" * 7 + "|")
    for lod in (0, 3, 6):
        command = [str(build / "tests/bench/bench_recipes"), str(lod), *map(str, worlds.values())]
        results = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
        unit = results[0]["sampling"]
        for name, result in zip(worlds, results):
            print(f"| {lod} | {name} | {result['crossings']:,.0f} ", end="")
            for part in ("sampling", "materials"):
                print(f"| {result[part]:.0f} | {result[part] / unit:.2f} ", end="")
            print("|", flush=True)
