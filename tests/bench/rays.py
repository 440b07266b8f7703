"""Warm rays on one thread, beside Embree."""

import json
import subprocess
from pathlib import Path

from chart import Figure


def run(build: Path, scratch: Path) -> list[Figure]:
    output = subprocess.check_output([build / "tests/bench/bench_rays"])
    *kinds, index = map(json.loads, output.splitlines())
    print("| Rays | Hit | Agree to 1 cm | In a batch, ns | Embree's | Ratio ", end="")
    print("| One at a time, ns | Ratio |\n" + "|---" * 8 + "|")
    for kind in kinds:
        print(f"| {kind['name']} | {kind['hits']:.0%} | {kind['agree']:.3%} ", end="")
        ours, theirs, alone = kind["ours"], kind["theirs"], kind["alone"]
        print(f"| {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} ", end="")
        print(f"| {alone:.0f} | {alone / theirs:.2f} |")
    print(f"\nIndex a chunk, over {index['chunks']}: {index['ours'] / 1000:.1f} KB, ", end="")
    print(f"Embree's {index['theirs'] / 1000:.0f} KB: {index['ours'] / index['theirs']:.3f} of it")
    return [Figure(kind["name"], "Embree", kind["theirs"] / kind["ours"]) for kind in kinds]
