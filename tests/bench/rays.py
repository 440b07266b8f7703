"""Warm rays on one thread, beside Embree."""

import json
import subprocess
from pathlib import Path

from chart import Figure


def run(build: Path, scratch: Path) -> list[Figure]:
    output = subprocess.check_output([build / "tests/bench/bench_rays"])
    *kinds, index = map(json.loads, output.splitlines())
    print("| Rays | Hit | Agree to 1 cm | Ours, ns | Embree's | Ratio |\n" + "|---" * 6 + "|")
    for kind in kinds:
        print(f"| {kind['name']} | {kind['hits']:.0%} | {kind['agree']:.3%} ", end="")
        print(
            f"| {kind['ours']:.0f} | {kind['theirs']:.0f} | {kind['ours'] / kind['theirs']:.2f} |"
        )
    print(f"\nIndex a chunk, over {index['chunks']}: {index['ours'] / 1000:.1f} KB, ", end="")
    print(f"Embree's {index['theirs'] / 1000:.0f} KB: {index['ours'] / index['theirs']:.3f} of it")
    return [Figure(kind["name"], "Embree", kind["theirs"] / kind["ours"]) for kind in kinds]
