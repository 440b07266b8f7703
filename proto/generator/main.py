"""Writes the files that come from proto/protocol.toml, or checks that they are up to date."""

import argparse
import sys
import tomllib
from pathlib import Path

import client
import csharp
import daemon
import gdscript
import messages
import names
import reference
import typescript
from model import Protocol, Table

ROOT = Path(__file__).resolve().parents[2]


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def load(path: str) -> Table:
    return tomllib.loads(read(path))


def generate() -> dict[str, str]:
    """The text of each generated file, by its path."""
    protocol = Protocol(load("proto/protocol.toml"))
    return {
        **names.generate(protocol),
        **messages.generate(protocol),
        **daemon.generate(protocol),
        **client.generate(protocol),
        **typescript.generate(protocol),
        **csharp.generate(protocol),
        **gdscript.generate(protocol),
        "proto/README.md": reference.generate(protocol, read("proto/README.md")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    check = parser.parse_args().check
    files = generate()
    stale = [p for p, text in files.items() if not (ROOT / p).exists() or read(p) != text]
    if check and stale:
        sys.exit(f"Run scripts/generate. These files are stale: {', '.join(stale)}")
    for path in stale:
        (ROOT / path).write_text(files[path], encoding="utf-8", newline="\n")
        print("wrote", path)


if __name__ == "__main__":
    main()
