"""Compares a secondary with its cold primary, and a pool of two workers with a pool of one."""

import json
import statistics
import subprocess
from pathlib import Path

from chart import Figure


def run(build: Path, scratch: Path) -> list[Figure]:
    output = subprocess.check_output([build / "tests/bench/bench_making"])
    *levels, pool = map(json.loads, output.splitlines())
    print("| Level | Cold primary, µs | Secondary: x face | y face | z face | Mean ÷ primary |")
    print("|---" * 6 + "|")
    for level in levels:
        faces = level["faces"]
        level["share"] = statistics.mean(faces) / level["primary"]
        times = [level["primary"], *((faces[i] + faces[i + 1]) / 2 for i in (0, 2, 4))]
        columns = " | ".join(f"{each / 1000:.0f}" for each in times)
        print(f"| {level['lod']} | {columns} | {level['share']:.2f} |")
    scaling = pool["two"] / pool["one"]
    print(f"\nCold chunks a second: {pool['one']:,.0f} with one worker, ", end="")
    print(f"{pool['two']:,.0f} with two: {scaling:.2f} times")
    return [
        Figure("Secondary, one face", "cold primary", 1 / levels[0]["share"]),
        Figure("Two workers", "one", scaling),
    ]
