"""Generates a C struct for each record, and the functions that write those structs."""

import c
from model import (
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
    coded_alone,
    keys,
    reachable,
    snake,
)

SCALAR_TYPES = {
    "bool": "bool",
    "int": "int64_t",
    "count": "uint64_t",
    "number": "double",
    "text": "Text",
    "bytes": "Bytes",
    "error": "const Error *",
}
SCALAR_PACKERS = {
    "bool": "pack_bool(out, {0});",
    "int": "pack_int(out, {0});",
    "count": "pack_uint(out, {0});",
    "number": "pack_double(out, {0});",
    "text": "pack_text(out, {0}.bytes, {0}.size);",
    "bytes": "pack_bytes(out, {0}.data, {0}.size);",
    "error": "pack_error(out, {0});",
}


def c_type(type: Type) -> str:
    match type:
        case Scalar(name):
            return SCALAR_TYPES[name]
        case Nullable(item):
            return c_type(item)
        case ListOf() | MapOf():
            return "Collection"
        case Enum(name) | Tuple("Vec3" as name):
            return name
    return "Wire" + type.name


def has_flag(field: Field) -> bool:
    return bool(field.optional or field.only) or isinstance(field.type, Nullable)


def struct(type: Type) -> list[str]:
    members = []
    match type:
        case Tuple(name) if name != "Vec3":
            size = len(type.items)
            members = [f"{SCALAR_TYPES[type.of]} at[{size}];{c.comment(', '.join(type.items))}"]
        case Variant():
            cases = [f"{c_type(case)} {value};" for value, case in type.cases.items()]
            members = [f"{type.by.name} {snake(type.by.name)};", "union {", *c.indent(cases), "};"]
        case Record():
            members = [f"{c.declaration(c_type(f.type), f.name)};" for f in type.fields]
            members += [f"bool has_{f.name};" for f in type.fields if has_flag(f)]
            members += ["Bytes coded; /* its pairs, sent as they are */"] * type.is_stored
    if not members:
        return []
    return [f"typedef struct {c_type(type)} {{", *c.indent(members), f"}} {c_type(type)};", ""]


def defaults(method: Method) -> list[str]:
    """Names the numeric defaults other than 0, for callers that must fill a whole struct."""
    return [
        f"#define DEFAULT_{method.name.upper()}_{field.name.upper()} {field.default}"
        for _, field in keys(method.args)
        if field.default and type(field.default) in (int, float)
    ]


def pack_value(type: Type, value: str) -> list[str]:
    match type:
        case Scalar(name):
            return [SCALAR_PACKERS[name].format(value)]
        case Enum(name):
            return [f"pack_choice(out, {snake(name)}_names, {c.count(type)}, {value});"]
        case Tuple(of=of, items=items):
            return [
                f"pack_{'doubles' if of == 'number' else 'ints'}(out, {value}.at, {len(items)});"
            ]
        case ListOf() | MapOf():
            return [f"{value}.pack(out, &{value});"]
        case Record(name):
            return [f"wire_pack_{snake(name)}(out, &{value});"]
    raise ValueError(f"{value} has a type that cannot be sent")


def pack_field(field: Field, owner: str) -> list[str]:
    value, flag = owner + field.name, f"{owner}has_{field.name}"
    key = f'map_key(&map, "{field.name}");'
    match field.type:
        case Nullable(item):
            present = c.block(f"if ({flag})", pack_value(item, value))
            return [key, *present, *c.block("else", ["pack_nil(out);"])]
        case Record(is_stored=True, fields=fields) if any(map(has_flag, fields)):
            lines = [f"map_append_map(&map, {value}.coded);"]
        case Record(is_stored=True, fields=fields):
            lines = [f"map_append_pairs(&map, {value}.coded, {len(fields)});"]
        case Record(name=name) if field.is_included:
            lines = [f"add_{snake(name)}_pairs(&map, &{value});"]
        case Variant(by=by, cases=cases):
            lines = []
            for name, case in cases.items():
                pairs = [line for f in case.fields for line in pack_field(f, f"{value}.{name}.")]
                lines += c.block(f"if ({value}.{snake(by.name)} == {c.constant(by, name)})", pairs)
        case _ if field.fixed_width:
            lines = [key, f"pack_uint64(out, {value});"]
        case _:
            lines = [key, *pack_value(field.type, value)]
    return c.block(f"if ({flag})", lines) if has_flag(field) else lines


def packer(record: Record, verb: str) -> c.Function:
    parameter = f", const {c_type(record)} *from" if record.fields else ""
    pairs = [line for field in record.fields for line in pack_field(field, "from->")]
    body = ["MapWriter map = map_begin(out);", *pairs, "map_end(&map);"]
    return f"void wire_{verb}(Buffer *out{parameter})", body


def included(records: list[Record]) -> list[Record]:
    """The records whose keys stand in the maps of these, each after those that it includes."""
    found: dict[str, Record] = {}
    for field in (field for record in records for field in record.fields):
        if isinstance(field.type, Record) and field.is_included and not field.type.is_stored:
            found |= {each.name: each for each in [*included([field.type]), field.type]}
    return list(found.values())


def pair_adder(record: Record) -> c.Function:
    name = f"add_{snake(record.name)}_pairs"
    pairs = [line for field in record.fields for line in pack_field(field, "from->")]
    uses_out = any("(out" in line for line in pairs)
    body = ["Buffer *out = map->out;"] * uses_out + [line.replace("&map", "map") for line in pairs]
    return f"static void {name}(MapWriter *map, const {c_type(record)} *from)", body


def notifier(name: str, record: Record) -> c.Function:
    signature, body = packer(record, "notify_" + name)
    return signature, [f'rpc_begin_notification(out, "{name}");', *body]


def generate(protocol: Protocol) -> dict[str, str]:
    replies = protocol.arguments + protocol.results
    notifications: list[Type] = list(protocol.notifications.values())
    records = [
        r for r in coded_alone(replies + notifications) if r in replies or r not in notifications
    ]
    functions = [pair_adder(r) for r in included([*records, *protocol.notifications.values()])]
    functions += [packer(record, "pack_" + snake(record.name)) for record in records]
    functions += [notifier(name, record) for name, record in protocol.notifications.items()]

    types = [line for method in protocol.methods for line in defaults(method)] + [""]
    types += [line for type in reachable(replies + notifications) for line in struct(type)]
    purpose = (
        "The protocol's messages as structs, and the functions that write them. Any thread.\n"
        " * A struct owns nothing. `has_NAME` is false for a key that is missing or nil."
    )
    includes = ["wire/protocol.gen.h", "wire/rpc.h"]
    return c.module("wire/messages", purpose, includes, functions, types)
