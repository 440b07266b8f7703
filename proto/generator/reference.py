"""Generates the tables of proto/README.md, and leaves its prose as it is.

A table goes between `<!-- generated: NAME -->` and `<!-- end -->`. NAME is a method, a type,
`methods` for the list of methods, or `the rest` for all that has no place of its own.
"""

import re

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
    key_names,
    reachable,
)

PLACE = re.compile(r"<!-- generated: ([\w ]+) -->\n.*?<!-- end -->", re.DOTALL)
SCALAR_NAMES = {"int": "integer", "error": "`[code, message]`"}


def table(head: list[str], rows: list[list[str]]) -> list[str]:
    lines = [re.sub(" +", " ", f"| {' | '.join(cells)} |") for cells in [head, *rows]]
    return [lines[0], "|---" * len(head) + "|", *lines[1:], ""] if rows else []


def code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def link(type: Enum | Record) -> str:
    return f"[{type.name}](#type-{type.name.lower()})"


def type_name(type: Type) -> str:
    match type:
        case Scalar(name):
            return SCALAR_NAMES.get(name, name)
        case Tuple(items=items):
            return f"`[{', '.join(items)}]`"
        case Nullable(item):
            return f"{type_name(item)} or nil"
        case ListOf(item):
            return f"list of {type_name(item)}"
        case MapOf(item):
            return f"map of {type_name(item)}"
        case Enum() | Record():
            return link(type)
    raise ValueError(f"{type.name} can only be included")


def default(field: Field) -> str:
    if field.default is not None:
        return (
            f"`{field.default}`" if isinstance(field.default, str) else str(field.default).lower()
        )
    return (
        field.optional if isinstance(field.optional, str) else "optional" if field.optional else ""
    )


class Reference:
    def __init__(self, protocol: Protocol, placed: list[str]) -> None:
        self.protocol = protocol
        self.placed = placed

    def notes(self, field: Field) -> str:
        high, limit = (
            None if b is None else f"{self.protocol.limit(b):,}" for b in (field.max, field.limit)
        )
        notes = [f"Only for {code(values)}" for values in field.only.values()]
        if high:
            notes.append(f"From {field.min or 0:,} to {high}")
        elif field.min is not None:
            notes.append(f"At least {field.min:,}")
        if limit:
            notes.append(
                f"At most {limit} {'items' if isinstance(field.type, ListOf) else 'bytes'}"
            )
        return ". ".join(filter(None, [field.doc, *notes]))

    def rows(self, record: Record, is_optional: bool = False) -> list[list[str]]:
        rows = []
        for field in record.fields:
            type = field.type
            if isinstance(type, Variant):
                for value, case in type.cases.items():
                    rows.append(
                        [code(key_names(case.fields)), f"as in {link(case)}", "", f"For `{value}`"]
                    )
            elif isinstance(type, Record) and field.is_included and type.name in self.placed:
                names = code(key_names([field]))
                rows.append([names, f"as in {link(type)}", default(field), self.notes(field)])
            elif isinstance(type, Record) and field.is_included:
                rows += self.rows(type, is_optional or bool(field.optional))
            else:
                absent = default(field) or "optional" * is_optional
                rows.append([code([field.name]), type_name(type), absent, self.notes(field)])
        return rows

    def record(self, record: Record, heading: str) -> list[str]:
        rows = self.rows(record)
        if any(row[2] for row in rows):
            return table([heading, "Type", "Default", ""], rows)
        return table([heading, "Type", ""], [[key, type, notes] for key, type, _, notes in rows])

    def type(self, type: Enum | Record) -> list[str]:
        heading = anchor("type-" + type.name.lower()) + type.name
        lines = [type.doc + ".", ""] if type.doc else []
        if isinstance(type, Record):
            return lines + self.record(type, heading)
        meanings = type.values
        if type.name == "Kind":
            meanings = {
                name: "Takes "
                + code(shape.required)
                + f", and optionally {code(shape.optional)}" * bool(shape.optional)
                for name, shape in self.protocol.shapes.items()
            }
        return lines + table(
            [heading, ""], [[code([value]), doc] for value, doc in meanings.items()]
        )

    def method(self, method: Method) -> list[str]:
        lines = [
            anchor("method-" + method.name)
            + f"`{method.name}` {method.doc[0].lower()}{method.doc[1:]}.",
            "",
        ]
        lines += self.record(method.args, "Argument")
        if not isinstance(method.result, Record) or method.result.name in self.placed:
            return lines + [f"The result is a {type_name(method.result)}.", ""]
        return lines + (self.record(method.result, "Result") or ["The result is an empty map.", ""])

    def the_rest(self) -> list[str]:
        protocol = self.protocol
        roots = protocol.arguments + protocol.results
        used = reachable(roots + list(protocol.notifications.values()))
        linked: list[Type] = [type for type in used if isinstance(type, Enum)]
        linked += [
            r for r in coded_alone(roots + list(protocol.notifications.values())) if r not in roots
        ]
        linked += [case for t in used if isinstance(t, Variant) for case in t.cases.values()]
        types = {t.name: t for t in linked if isinstance(t, (Enum, Record))}
        lines = []
        for method in protocol.methods:
            lines += self.method(method) if method.name not in self.placed else []
        for name, type in sorted(types.items()):
            lines += self.type(type) if name not in self.placed else []
        return lines

    def fill(self, place: re.Match[str]) -> str:
        name, methods = place[1], {method.name: method for method in self.protocol.methods}
        if name == "methods":
            rows = [
                [f"[`{m.name}`](#method-{m.name})", f"`{m.role}`", m.doc] for m in methods.values()
            ]
            lines = table(["Method", "Least role", ""], rows)
        elif name == "the rest":
            lines = self.the_rest()
        elif name in methods:
            lines = self.method(methods[name])
        else:
            lines = self.type(self.protocol.enums.get(name) or self.protocol.records[name])
        return "\n".join([f"<!-- generated: {name} -->", "", *lines, "<!-- end -->"])


def generate(protocol: Protocol, page: str) -> str:
    return PLACE.sub(Reference(protocol, PLACE.findall(page)).fill, page)
