#!/usr/bin/env python3
"""Checks that the code depends only in the directions that src/layers.toml allows."""

import argparse
import graphlib
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


class Use(NamedTuple):
    """A line of one file that needs another. Paths are relative to src/."""

    file: str
    line: int
    target: str
    symbol: str = ""  # empty for an include

    def __str__(self) -> str:
        how = f"uses {self.symbol} from" if self.symbol else "includes"
        return f"src/{self.file}:{self.line}: {how} {self.target}"


class Tree:
    def __init__(self, src: Path) -> None:
        self.src = src
        self.layers: dict[str, dict[str, Any]] = tomllib.loads((src / "layers.toml").read_text())
        paths = sorted(src.rglob("*.[ch]"))
        self.lines = {str(p.relative_to(src)): p.read_text().splitlines() for p in paths}
        self.includes = {file: list(self.read_includes(file)) for file in self.lines}

    def read_includes(self, file: str) -> Iterator[Use]:
        for number, line in enumerate(self.lines[file], 1):
            if match := INCLUDE.match(line):
                beside = ((self.src / file).parent / match[1]).resolve()
                is_beside = '"' in match[0] and beside.is_file() and beside.is_relative_to(self.src)
                yield Use(
                    file, number, str(beside.relative_to(self.src)) if is_beside else match[1]
                )

    def layers_around(self, file: str) -> list[str]:
        """The file's own layer, and then those of the folders above it."""
        return [str(path) for path in (Path(file), *Path(file).parents) if str(path) in self.layers]

    def rule(self, file: str, key: str) -> Any:
        layers = (self.layers[name] for name in self.layers_around(file))
        return next((layer[key] for layer in layers if key in layer), None)

    def objection(self, file: str, header: str) -> str | None:
        """Why the file may not include the header, if it may not."""
        layer = self.layers_around(file)[0]
        if header not in self.lines:
            system = self.rule(file, "system")
            if system is not None and header not in system:
                return f"{layer} may use only the C standard library"
            if any(fnmatch(header, pattern) for pattern in self.rule(file, "bans") or []):
                return f"{layer} may not use that header"
        elif (around := self.layers_around(header)) and around[0] != layer:
            order = list(self.layers)
            if around[0] not in self.layers[layer].get("uses", order[: order.index(layer)]):
                return f"{layer} may not use {around[0]}"
            if header in (self.rule(header, "private") or []):
                return f"that header is private to {around[0]}"
        return None

    def reach(self, header: str) -> list[str]:
        """The header, and then every header that it brings in."""
        found = [header]
        for each in found:
            found += [use.target for use in self.includes.get(each, []) if use.target not in found]
        return found


def check_includes(tree: Tree) -> Iterator[str]:
    for file, uses in tree.includes.items():
        if not tree.layers_around(file):
            yield f"src/{file}:1: is in no layer of src/layers.toml"
            continue
        for use in uses:
            for header in tree.reach(use.target):
                if objection := tree.objection(file, header):
                    through = f", and so {header}" if header != use.target else ""
                    yield f"{use}{through}, but {objection}"
                    break


def symbols(path: Path, option: str) -> list[str]:
    output = subprocess.check_output(["nm", "--extern-only", "--portability", option, path])
    return [line.split()[0] for line in output.decode().splitlines()]


def symbol_uses(tree: Tree, build: Path, files: list[str]) -> Iterator[Use]:
    """These show a dependency even where one header declares the functions of many files."""
    sources = {tree.src / file: file for file in files}
    objects = {
        sources[path]: build / entry["output"]
        for entry in json.loads((build / "compile_commands.json").read_text())
        if (path := (build / entry["file"]).resolve()) in sources
    }
    owners = {name: file for file, o in objects.items() for name in symbols(o, "--defined-only")}
    for file, path in objects.items():
        for name in symbols(path, "--undefined-only"):
            if name in owners:
                word = re.compile(rf"\b{re.escape(name)}\b")
                numbers = (n for n, line in enumerate(tree.lines[file], 1) if word.search(line))
                yield Use(file, next(numbers, 1), owners[name], name)


def check_cycles(uses: list[Use]) -> Iterator[str]:
    """A source file and its header count as one."""
    graph: dict[str, dict[str, Use]] = {}
    for use in uses:
        user, used = use.file.removesuffix(".c"), use.target.removesuffix(".c")
        user, used = user.removesuffix(".h"), used.removesuffix(".h")
        if user != used:
            graph.setdefault(user, {}).setdefault(used, use)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            steps = [graph[user].pop(used) for user, used in zip(cycle, cycle[1:])]
            yield "\n    ".join([f"cycle: {' -> '.join(cycle)}", *map(str, steps)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("src", type=Path, help="the folder that holds layers.toml")
    parser.add_argument("build", type=Path, help="a build folder whose objects are up to date")
    args = parser.parse_args()
    tree = Tree(args.src.resolve())
    problems = list(check_includes(tree))
    for folder in (name for name, layer in tree.layers.items() if layer.get("acyclic")):
        files = [file for file in tree.lines if folder in tree.layers_around(file)]
        includes = [use for file in files for use in tree.includes[file] if use.target in files]
        problems += check_cycles([*includes, *symbol_uses(tree, args.build, files)])
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
