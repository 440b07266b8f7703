"""Runs benchmarks, each of which prints a Markdown table."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

import chart

CHARTED = ["meshing", "making", "serving", "rays", "moving"]
BENCHMARKS = [*CHARTED, "scaling", "playing", "sharing", "edits", "viewing", "querying", "loading"]
BENCHMARKS += ["streaming", "undoing", "lattice", "recipes", "burying"]
ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}")
    os.environ["TERRAIND"] = str(args.build / "terraind")
    os.environ["TERRAINCTL"] = str(args.build / "terrainctl")
    sys.path.append(str(ROOT / "tests/e2e"))
    names = args.names or BENCHMARKS
    figures: list[chart.Figure] = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # Beside the build, since /tmp may be memory and not a disk.
        with tempfile.TemporaryDirectory(dir=args.build) as scratch:
            figures += importlib.import_module(name).run(args.build, Path(scratch)) or []
    if set(names) >= set(CHARTED):
        chart.draw(figures, ROOT / "docs/speed.svg")
        print("\nDrew docs/speed.svg")


if __name__ == "__main__":
    main()
