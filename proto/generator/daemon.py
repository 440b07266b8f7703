"""Generates the daemon's argument checking and its table of methods."""

import c
from messages import c_type, has_flag
from model import (
    Enum,
    Field,
    ListOf,
    Protocol,
    Record,
    Scalar,
    Tuple,
    Type,
    coded_alone,
    key_names,
    keys,
    reachable,
    snake,
)


def bound(value: float | str | None, otherwise: str) -> str:
    if isinstance(value, str):
        return "MAX_" + value.upper()
    return otherwise if value is None else str(value)


def read_value(field: Field, key: int, to: str) -> str:
    """An expression that reads one argument, and is true if that was given."""
    low, high, limit = field.min, field.max, bound(field.limit, "SIZE_MAX")
    match field.type:
        case Scalar("bool"):
            call, rest = "bool", f"&{to}"
        case Scalar("int"):
            call, rest = "integer", f"{bound(low, 'INT64_MIN')}, {bound(high, 'INT64_MAX')}, &{to}"
        case Scalar("count"):
            call, rest = "count", f"{bound(low, '0')}, {bound(high, 'INT64_MAX')}, &{to}"
        case Scalar("number"):
            call, rest = "number", f"{bound(low, '-INFINITY')}, {bound(high, 'INFINITY')}, &{to}"
        case Scalar("text" | "bytes" as name):
            call, rest = name, f"{limit}, &{to}"
        case Tuple(of="number", items=items):
            call, rest = "numbers", f"{to}.at, {len(items)}"
        case ListOf():
            call, rest = "list", f"{limit}, &{to}"
        case Enum(name, any_case=any_case):
            call = "choice_in_any_case" if any_case else "choice"
            rest = f"{snake(name)}_names, &choice"
        case Record(name):
            read = f"wire_read_{snake(name)}(values[{key}], &{to}, error)"
            return f"args_has(&args, {key}) && args_nested(&args, {key}, {read})"
        case _:
            raise ValueError(f"the argument {field.name} has a type that arguments cannot have")
    return f"args_{call}(&args, {key}, {rest})"


def read_field(field: Field, key: int, owner: str) -> list[str]:
    to, flag = owner + field.name, f"{owner}has_{field.name}"
    read = read_value(field, key, to)
    lines = []
    if isinstance(field.type, Enum):
        if field.default is not None:
            lines += [f"{to} = {c.constant(field.type, str(field.default))};"]
        found = [f"{to} = ({field.type.name})choice;"] + [f"{flag} = true;"] * has_flag(field)
        return lines + c.block(f"if ({read})", found)
    if isinstance(field.default, str):
        lines += [f'{to} = text_of("{field.default}");']
    elif isinstance(field.default, list):
        lines += [f"{to}.at[{i}] = {number};" for i, number in enumerate(field.default)]
    elif field.default:
        lines += [f"{to} = {str(field.default).lower()};"]
    if has_flag(field):
        return lines + [f"{flag} = {read};"]
    return lines + [f"(void)({read});" if isinstance(field.type, Record) else f"{read};"]


def required_keys(field: Field) -> list[str]:
    """The keys that must be given if the field is."""
    if field.is_included and isinstance(field.type, Record):
        inner = [each for each in field.type.fields if each.is_required and not each.only]
        return [name for each in inner for name in required_keys(each)]
    return [field.name]


def check_presence(record: Record, owner: str, names: list[str]) -> list[str]:
    """Checks the keys whose presence depends on other keys."""
    lines = []
    for field in record.fields:
        flag = f"{owner}has_{field.name}"
        require = f"args_require(&args, {bits(required_keys(field), names)});"
        if field.is_included and isinstance(field.type, Record):
            lines += check_presence(field.type, f"{owner}{field.name}.", names)
            if has_flag(field):
                lines += [f"{flag} = {c.is_present(key_names([field]), names)};"]
                lines += c.block(f"if ({flag})", [require])
        for key, values in field.only.items():
            enum = record.enum(key)
            chosen = " || ".join(f"{owner}{key} == {c.constant(enum, v)}" for v in values)
            others = [value for value in enum.values if value not in values]
            message = f"{field.name} is only for {' or '.join(values)}"
            if len(others) < len(values):
                message = f"{' or '.join(others)} takes no {field.name}"
            fail = f'args_fail(error, "{message}");'
            lines += c.block(f"if ({flag} && !({chosen}))", [fail])
            lines += c.block(f"if ({chosen})", [require]) * field.is_required
    return lines


def bits(chosen: list[str], names: list[str]) -> str:
    return hex(sum(1 << names.index(name) for name in chosen))


def reader(record: Record) -> c.Function:
    fields = list(keys(record))
    names = key_names(record.fields)
    if len(names) != len(fields) or len(names) > 64:
        raise ValueError(f"{record.name} may have 64 keys, which must all differ")
    required = required_keys(Field("", record, is_included=True))
    body = [
        f"static const char *const keys[] = {c.strings(names)};",
        f"const Value *values[{len(names)}] = {{0}};",
        "const Args args = args_open(map, keys, values, error);",
        *["int choice;"] * any(isinstance(field.type, Enum) for _, field in fields),
        *[f"args_require(&args, {bits(required, names)});"] * bool(required),
        f"*to = ({c_type(record)}){{0}};",
    ]
    for key, (path, field) in enumerate(fields):
        body += read_field(field, key, "to->" + path)
    body += [*check_presence(record, "to->", names), "return args_ok(error);"]
    parameters = f"const Value *map, {c_type(record)} *to, Error *error"
    return f"bool wire_read_{snake(record.name)}({parameters})", body


def item_reader(item: Type) -> c.Function:
    match item:
        case Record(name):
            read = f"args_item_nested(list, i, wire_read_{snake(name)}(&list->values[i], to, error)"
        case Tuple(name, "number", items):
            read = f'args_item_numbers(list, i, "[{", ".join(items)}]", to->at, {len(items)}'
        case Scalar("text" | "count" as name):
            read = f"args_item_{name}(list, i, to"
        case _:
            raise ValueError(f"an argument cannot be a list of {item}")
    parameters = f"const Collection *list, size_t i, {c_type(item)} *to, Error *error"
    return f"bool wire_read_{snake(name)}_at({parameters})", [f"return {read}, error);"]


def methods(protocol: Protocol) -> dict[str, str]:
    header, source, rows = [], [], []
    for method in protocol.methods:
        name, struct = method.name, c_type(method.args)
        if method.args.fields:
            header += [f"bool method_{name}(Call *call, const {struct} *args);"]
            read = f"wire_read_{snake(method.args.name)}(call->args, &args, &call->error)"
            body = [f"{struct} args;", f"return {read} && method_{name}(call, &args);"]
        else:
            header += [f"bool method_{name}(Call *call);"]
            body = [f"return args_none(call->args, &call->error) && method_{name}(call);"]
        source += c.function(f"static bool serve_{name}(Call *call)", body)
        role = c.constant(protocol.enums["Role"], method.role)
        rows += [f'{{"{name}", serve_{name}, {role}}},']
    source += ["const Method method_table[PROTOCOL_METHOD_COUNT] = {", *c.indent(rows), "};"]
    return {
        "src/server/methods/methods.gen.h": c.file(
            "The methods, which get arguments that have passed the description's checks.",
            ["server/methods/arguments.gen.h", "server/session/call.h"],
            header,
            is_header=True,
        ),
        "src/server/method_table.gen.c": c.file(
            "Reads each method's arguments, and calls the method.",
            ["server/method_table.h", "server/methods/methods.gen.h"],
            source,
        ),
    }


def generate(protocol: Protocol) -> dict[str, str]:
    functions = [reader(record) for record in coded_alone(protocol.arguments)]
    lists = [type for type in reachable(protocol.arguments) if isinstance(type, ListOf)]
    functions += [item_reader(each.item) for each in lists]
    purpose = (
        "Reads and checks a request's arguments, and the items of their lists. Any thread.\n"
        " * The struct points into the message. On failure, the error names the argument."
    )
    includes = ["wire/args.h", "wire/messages.gen.h"]
    return c.module("server/methods/arguments", purpose, includes, functions) | methods(protocol)
