"""Generates the Godot add-on's methods, and the table of the keys whose values it converts."""

import re

from model import (
    NOTICE,
    Enum,
    Field,
    ListOf,
    MapOf,
    Method,
    Nullable,
    Protocol,
    Record,
    Scalar,
    Tuple,
    Type,
    Variant,
    keys,
)

ADDON = "engines/godot/addon"

# libterrain keeps state for these, so they cannot be called by name.
STATEFUL = ["hello", "heartbeat", "cancel", "view", "watch", "unwatch"]

# The scene's origin moves positions and heights, and leaves directions alone.
POSITIONS = ["at", "center", "from", "max", "min", "origin", "points", "position", "to"]
DIRECTIONS = ["direction", "half_size", "look", "motion", "normal", "up"]
HEIGHTS = ["below", "height", "heights"]

TUPLE_FORMS = {
    "Quaternion": "ROTATION",
    "Column": "COLUMN",
    "RayRow": "RAY",
    "Span": "SPAN",
    "BoxRow": "BOX",
    "Color": "COLOR",
}
FORMS = ["POSITION", "DIRECTION", "HEIGHT", *TUPLE_FORMS.values()]

SCALAR_TYPES = {
    "bool": "bool",
    "int": "int",
    "count": "int",
    "number": "float",
    "text": "String",
    "bytes": "PackedByteArray",
}

# A value's form, or the layouts of a map's keys. A list has the layout of its items.
Layout = str | dict[str, "Layout"]


def layout(type: Type, key: str = "") -> Layout:
    """It is empty if nothing in the type is converted."""
    match type:
        case ListOf(item) | Nullable(item):
            return layout(item, key)
        case MapOf(item):
            return {"*": layout(item)} if layout(item) else {}
        case Scalar("number") if key in HEIGHTS:
            return "HEIGHT"
        case Tuple("Vec3"):
            if key not in POSITIONS + DIRECTIONS:
                raise ValueError(f"add {key} to POSITIONS or DIRECTIONS in gdscript.py")
            return "POSITION" if key in POSITIONS else "DIRECTION"
        case Tuple(name):
            return TUPLE_FORMS.get(name, "")
        case Record():
            return key_layouts(type.fields)
        case Variant():
            return key_layouts([field for case in type.cases.values() for field in case.fields])
    return ""


def key_layouts(fields: list[Field]) -> dict[str, Layout]:
    layouts: dict[str, Layout] = {}
    for field in fields:
        found = layout(field.type, field.name)
        if field.is_included and isinstance(found, dict):
            layouts |= found
        elif found:
            layouts[field.name] = found
    return layouts


def literal(found: Layout, margin: str = "") -> str:
    if isinstance(found, str):
        return f"Form.{found}"
    inner = margin + "\t"
    lines = [f'{inner}"{key}": {literal(each, inner)},' for key, each in found.items() if each]
    return "\n".join(["{", *lines, margin + "}"])


def layouts_script(methods: list[Method]) -> str:
    return f"""# {NOTICE}
@tool
extends RefCounted
## By method, the keys whose values are converted. "*" stands for every key of a map.

enum Form {{ {", ".join(FORMS)} }}

const ARGUMENTS: Dictionary = {literal({each.name: layout(each.args) for each in methods})}

const RESULTS: Dictionary = {literal({each.name: layout(each.result) for each in methods})}
"""


def type_name(type: Type) -> str:
    match type:
        case Scalar(name):
            return SCALAR_TYPES[name]
        case Enum():
            return "String"
        case Tuple("Vec3"):
            return "Vector3"
        case ListOf():
            return "Array"
        case Record():
            return "Dictionary"
    return "Variant"


def function(method: Method) -> str:
    """Its parameters are the required keys, and then a Dictionary for the others."""
    fields = [field for _, field in keys(method.args)]
    required = [field for field in fields if field.is_required]
    optional = ", ".join(f"[code]{field.name}[/code]" for field in fields if not field.is_required)
    parameters = [f"{field.name}: {type_name(field.type)}" for field in required]
    arguments = "{" + ", ".join(f'"{field.name}": {field.name}' for field in required) + "}"
    summary = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", method.doc)
    lines = [re.sub("`(.*?)`", r"[code]\1[/code]", f"## {summary}. Needs the {method.role} role.")]
    if optional:
        parameters.append("options: Dictionary = {}")
        arguments = f"options.merged({arguments}, true)" if required else "options"
        lines.append(f"## Options: {optional}.")
    lines.append(f"func {method.name}({', '.join(parameters)}) -> Signal:")
    return "\n".join([*lines, f'\treturn request("{method.name}", {arguments})'])


def methods_script(methods: list[Method]) -> str:
    functions = "\n\n\n".join(map(function, methods))
    return f"""# {NOTICE}
@tool
@abstract
class_name TerrainMethods
extends Node3D
## The daemon's methods, for [StreamedTerrain]. Await one to get its [TerrainReply].

@warning_ignore_start("shadowed_variable", "shadowed_variable_base_class")
@warning_ignore_start("shadowed_global_identifier")


@abstract func request(method: String, arguments: Dictionary = {{}}) -> Signal


{functions}
"""


def generate(protocol: Protocol) -> dict[str, str]:
    methods = [method for method in protocol.methods if method.name not in STATEFUL]
    return {
        f"{ADDON}/layouts.gen.gd": layouts_script(protocol.methods),
        f"{ADDON}/methods.gen.gd": methods_script(methods),
    }
