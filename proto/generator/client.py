"""Generates libterrain's reading of results and notifications."""

import c
from messages import c_type, has_flag
from model import (
    Enum,
    Field,
    ListOf,
    MapOf,
    Nullable,
    Protocol,
    Record,
    Scalar,
    Tuple,
    Type,
    Variant,
    coded_alone,
    key_names,
    reachable,
    snake,
)

SCALAR_READERS = {
    "bool": "read_flag",
    "int": "read_integer",
    "count": "read_count",
    "number": "read_number",
    "text": "read_text",
    "bytes": "read_bytes",
    "error": "read_wire_error",
}


def decode_value(type: Type, value: str, to: str) -> str:
    match type:
        case Scalar(name):
            return f"{to} = {SCALAR_READERS[name]}(reply, {value});"
        case Enum(name):
            return f"{to} = ({name})read_choice(reply, {value}, {snake(name)}_names);"
        case Nullable(item):
            return decode_value(item, value, to)
        case ListOf():
            return f"{to} = read_list(reply, {value});"
        case MapOf():
            return f"{to} = read_map(reply, {value});"
    return f"wire_decode_{snake(type.name)}(reply, {value}, &{to});"


def decode_fields(record: Record, owner: str, keys: list[str]) -> list[str]:
    return [line for field in record.fields for line in decode_field(field, owner, keys)]


def decode_variant(variant: Variant, to: str, keys: list[str]) -> list[str]:
    """The keys that are present decide the case. Of cases that are alike, the first is chosen."""
    lines: list[str] = []
    seen: list[Record] = []
    for name, case in variant.cases.items():
        if case not in seen:
            test = f"{'else ' * bool(seen)}if ({c.is_present(key_names(case.fields), keys)})"
            choose = f"{to}.{snake(variant.by.name)} = {c.constant(variant.by, name)};"
            lines += c.block(test, [choose, *decode_fields(case, f"{to}.{name}.", keys)])
            seen.append(case)
    return lines


def decode_field(field: Field, owner: str, keys: list[str]) -> list[str]:
    to, flag = owner + field.name, f"{owner}has_{field.name}"
    if isinstance(field.type, Variant):
        lines = decode_variant(field.type, to, keys)
    elif isinstance(field.type, Record) and field.is_included:
        lines = decode_fields(field.type, to + ".", keys)
    else:
        lines = [decode_value(field.type, f"values[{keys.index(field.name)}]", to)]
    if has_flag(field):
        return c.block(f"if (set_flag(&{flag}, {c.is_present(key_names([field]), keys)}))", lines)
    return lines


def decoder(type: Record | Tuple) -> c.Function:
    if isinstance(type, Tuple):
        read = "read_numbers" if type.of == "number" else "read_integers"
        body = [f"{read}(reply, value, to->at, {len(type.items)});"]
    else:
        keys = key_names(type.fields)
        body = [
            f"static const char *const keys[] = {c.strings(keys)};",
            f"const Value *values[{len(keys)}] = {{0}};",
            "find_values(value, keys, values);",
            f"*to = ({c_type(type)}){{0}};",
            *decode_fields(type, "to->", keys),
        ]
    parameters = f"Reply *reply, const Value *value, {c_type(type)} *to"
    return f"void wire_decode_{snake(type.name)}({parameters})", body


def generate(protocol: Protocol) -> dict[str, str]:
    received = protocol.results + list(protocol.notifications.values())
    functions = [decoder(type) for type in reachable(received) if isinstance(type, Tuple)]
    functions += [decoder(record) for record in coded_alone(received) if record.fields]
    purpose = (
        "Reads results and notifications, as loosely as reply.h describes.\n"
        " * The struct points into the message, so a decoder copies what its user will keep."
    )
    includes = ["client/reply.h", "wire/messages.gen.h"]
    reads = [m.name for m in protocol.methods if "min_revision" in key_names(m.args.fields)]
    names = ", ".join(f'"{name}"' for name in reads)
    return {
        **c.module("client/replies", purpose, includes, functions),
        "src/client/reads.gen.h": c.file(
            "The methods that take `min_revision`.", [], [f"#define READ_METHODS {names}"], True
        ),
    }
