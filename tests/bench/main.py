"""Runs benchmarks, each of which prints a Markdown table."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

BENCHMARKS = ["meshing", "edits", "viewing", "querying", "loading", "playing"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}")
    os.environ["TERRAIND"] = str(args.build / "terraind")
    sys.path.append(str(Path(__file__).parent.parent / "e2e"))
    for name in args.names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        # Beside the build, since /tmp may be memory and not a disk.
        with tempfile.TemporaryDirectory(dir=args.build) as scratch:
            importlib.import_module(name).run(args.build, Path(scratch))


if __name__ == "__main__":
    main()
