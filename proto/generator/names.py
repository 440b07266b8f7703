"""Generates the protocol's enums, limits and kinds of shape, for all of the C code."""

import c
from model import NOTICE, Enum, Protocol, Tuple, snake


def enum_type(enum: Enum, count: str, first: list[str]) -> list[str]:
    values = [f"{c.constant(enum, name)},{c.comment(doc)}" for name, doc in enum.values.items()]
    head = [f"/* {enum.doc}. */"] * bool(enum.doc) + [f"typedef enum {enum.name} {{"]
    return [*head, *c.indent([*first, *values, count]), f"}} {enum.name};", ""]


def macro(head: str, rows: list[str]) -> list[str]:
    return [" \\\n    ".join([f"#define {head}", *rows]), ""]


def error_codes(protocol: Protocol) -> str:
    codes = protocol.enums["ErrorCode"]
    plain = Enum(codes.name, codes.prefix, dict.fromkeys(codes.values, ""))
    body = enum_type(plain, c.count(plain), ["ERROR_NONE,"])
    body += macro("ERROR_CODE_NAMES", ['"ok",', *(f'"{name}",' for name in codes.values)])
    return c.file("The protocol's error codes.", [], body, is_header=True)


def key_bits(keys: list[str]) -> str:
    return " | ".join(f"1U << SHAPE_{key.upper()}" for key in keys) or "0"


def shape_macros(protocol: Protocol) -> list[str]:
    rows = [
        f"KEY(SHAPE_{key.name.upper()}, {key.name}, "
        f"{len(key.type.items) if isinstance(key.type, Tuple) else 1})"
        for key in protocol.shape_keys
    ]
    lines = ["/* Each numeric key of a shape: its ShapeKey, its name, and how many numbers. */"]
    lines += macro("SHAPE_KEYS(KEY)", rows)
    lines += ["/* Each kind of shape, in the order of Kind. */"]
    lines += macro("SHAPE_KINDS(KIND)", [f"KIND({n})" for n in protocol.shapes])
    lines += ["/* Initialisers for a kind's name, and for the ShapeKey bits of its keys. */"]
    for name, shape in protocol.shapes.items():
        bits = f".required = {key_bits(shape.required)}, .optional = {key_bits(shape.optional)}"
        lines += macro(f"{name.upper()}_DESCRIPTION", [f'.name = "{name}", {bits}'])
    return lines


def generate(protocol: Protocol) -> dict[str, str]:
    keys = dict.fromkeys((key.name for key in protocol.shape_keys), "")
    enums = [enum for enum in protocol.enums.values() if enum.name != "ErrorCode"]
    enums.append(Enum("ShapeKey", "SHAPE", keys, "The numeric keys, named alike in the config"))

    header = [f"#define PROTOCOL_VERSION {protocol.version}"]
    header += [f"#define PROTOCOL_METHOD_COUNT {len(protocol.methods)}", ""]
    header += [f"#define MAX_{name.upper()} {value}" for name, value in protocol.limits.items()]
    header += [""]
    source = []
    for enum in enums:
        count = c.count(enum)
        names = f"const char *const {snake(enum.name)}_names[{count} + 1]"
        header += [*enum_type(enum, count, []), f"extern {names};", ""]
        source += [f"{names} = {c.strings(list(enum.values))};"]
    header += shape_macros(protocol)
    header += ["/* The ShapeKey bits of the keys that each kind requires or may have. */"]
    header += ["extern const unsigned kind_keys[KIND_COUNT];"]
    rows = [key_bits(each.required + each.optional) + "," for each in protocol.shapes.values()]
    source += ["", "const unsigned kind_keys[KIND_COUNT] = {", *c.indent(rows), "};"]

    purpose = "The protocol's limits, enums and kinds of shape. Each list of names ends with NULL."
    files = "".join(f"  '{name}.c',\n" for name in protocol.shapes)
    return {
        "src/base/error_codes.gen.h": error_codes(protocol),
        "src/wire/protocol.gen.h": c.file(purpose, [], header, is_header=True),
        "src/wire/protocol.gen.c": c.file(
            "The names of the protocol's enums.", ["wire/protocol.gen.h", "<stddef.h>"], source
        ),
        "src/engine/field/shapes/meson.build": f"# {NOTICE}\nshape_sources = files(\n{files})\n",
    }
