"""What the generators of C share. Code is a list of lines."""

from model import NOTICE, Enum, snake

Function = tuple[str, list[str]]  # a signature and a body


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def block(head: str, body: list[str]) -> list[str]:
    return [head, *indent(body)] if len(body) == 1 else [head + " {", *indent(body), "}"]


def function(signature: str, body: list[str]) -> list[str]:
    return [signature, "{", *indent(body), "}", ""]


def declaration(type: str, name: str) -> str:
    return type + name if type.endswith("*") else f"{type} {name}"


def comment(text: str) -> str:
    return f" /* {text} */" if text else ""


def strings(names: list[str]) -> str:
    return "{" + "".join(f'"{name}", ' for name in names) + "NULL}"


def constant(enum: Enum, value: str) -> str:
    return f"{enum.prefix}_{value.upper()}"


def count(enum: Enum) -> str:
    return snake(enum.name).upper() + "_COUNT"


def is_present(names: list[str], keys: list[str]) -> str:
    """Tests for any of these names in `values`, an array in the order of `keys`."""
    return " || ".join(f"values[{keys.index(name)}]" for name in names)


def file(purpose: str, includes: list[str], body: list[str], is_header: bool = False) -> str:
    lines = [f"/* {purpose}", f" * {NOTICE} */", "// clang-format off"]
    lines += ["#pragma once"] * is_header + [""]
    lines += [f"#include {name}" if name[0] == "<" else f'#include "{name}"' for name in includes]
    return "\n".join(lines + [""] * bool(includes) + body).rstrip() + "\n"


def module(
    name: str,
    purpose: str,
    includes: list[str],
    functions: list[Function],
    types: list[str] | None = None,
) -> dict[str, str]:
    """A header and its source file, by their paths."""
    public = [signature for signature, _ in functions if not signature.startswith("static ")]
    header = (types or []) + [f"{signature};" for signature in public]
    source = [line for signature, body in functions for line in function(signature, body)]
    return {
        f"src/{name}.gen.h": file(purpose, includes, header, is_header=True),
        f"src/{name}.gen.c": file("See the header.", [f"{name}.gen.h"], source),
    }
