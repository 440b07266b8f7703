"""Generates the TypeScript client's types, and the methods that only pass a request on."""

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
    key_names,
    keys,
    reachable,
    snake,
)

SCALAR_TYPES = {
    "bool": "boolean",
    "int": "number",
    "count": "number",
    "number": "number",
    "text": "string",
    "bytes": "Uint8Array",
    "error": "WireError",
}


def doc(text: str, margin: str = "") -> list[str]:
    without_links = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text)
    return [f"{margin}/** {without_links}. */"] if text else []


def union(values: list[str]) -> str:
    return " | ".join(f'"{value}"' for value in values)


def letter(enum: Enum) -> str:
    """The name of the type parameter for an enum, such as M for RayMode."""
    return snake(enum.name).split("_")[-1][0].upper()


class Types:
    """An enum that chooses a variant is a type parameter, so that a result's type follows from
    the arguments."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.all = reachable(
            protocol.arguments + protocol.results + list(protocol.notifications.values())
        )
        self.generic = [type.by for type in self.all if isinstance(type, Variant)]

    def parameters(self, type: Type) -> list[Enum]:
        used = [each.by if isinstance(each, Variant) else each for each in reachable([type])]
        return [enum for enum in self.generic if enum in used]

    def declared_parameters(self, type: Type) -> str:
        each = [
            f'{letter(e)} extends {e.name} = "{next(iter(e.values))}"'
            for e in self.parameters(type)
        ]
        return f"<{', '.join(each)}>" if each else ""

    def name(self, type: Type) -> str:
        match type:
            case Scalar(name):
                return SCALAR_TYPES[name]
            case Nullable(item):
                return f"{self.name(item)} | null"
            case ListOf(Nullable() as item):
                return f"({self.name(item)})[]"
            case ListOf(item):
                return f"{self.name(item)}[]"
            case MapOf(item):
                return f"Record<string, {self.name(item)}>"
            case Variant(name, by):
                return f"{name}[{letter(by)}]"
            case Enum() if type in self.generic:
                return letter(type)
        letters = ", ".join(map(letter, self.parameters(type)))
        return f"{type.name}<{letters}>" if letters else type.name

    def member(self, field: Field, is_required: bool) -> str:
        return f"{field.name}{'' if is_required else '?'}: {self.name(field.type)}"

    def object(self, fields: list[Field]) -> str:
        lines = []
        for field in fields:
            lines += [*doc(field.doc, "  "), f"  {self.member(field, field.is_required)};"]
        return "\n".join(["{", *lines, "}"])

    def cases(self, record: Record) -> tuple[str, dict[str, list[Field]]]:
        """The key, such as `kind`, that decides which others apply, and those for each value."""
        if record.name == "Shape":
            return "kind", {kind: self.protocol.shape_fields(kind) for kind in self.protocol.shapes}
        for key in (key for field in record.fields for key in field.only):
            values = record.enum(key).values
            return key, {v: [f for f in record.fields if v in f.only.get(key, [])] for v in values}
        return "", {}

    def included(self, fields: list[Field]) -> list[str]:
        names = [(self.name(field.type), field.optional) for field in fields if field.is_included]
        return [f"Partial<{name}>" if is_optional else name for name, is_optional in names]

    def alternatives(self, key: str, cases: dict[str, list[Field]]) -> str:
        lines = []
        every = dict.fromkeys(name for fields in cases.values() for name in self.included(fields))
        for value, fields in cases.items():
            alike = [each for each in cases if cases[each] == fields]
            if value == alike[0]:
                members = [self.member(f, f.is_required) for f in fields if not f.is_included]
                own = "{ " + "; ".join([f"{key}: {union(alike)}", *members]) + " }"
                # A case without an included record still names its keys, so code may read them.
                present = self.included(fields)
                absent = [f"{{ [K in keyof {n}]?: never }}" for n in every if n not in present]
                lines.append("  | " + " & ".join([own, *present, *absent]))
        return "\n".join(["(", *lines, ")"])

    def record(self, record: Record) -> str:
        if record.one_of:
            return " | ".join(
                self.name(f.type) if f.is_included else f"{{ {self.member(f, True)} }}"
                for f in record.fields
            )
        key, cases = self.cases(record)
        varying = {key, *(field.name for fields in cases.values() for field in fields)}
        common = [field for field in record.fields if field.name not in varying]
        own = [field for field in common if not field.is_included]
        parts = self.included(common) + [self.object(own)] * bool(own)
        parts += [self.alternatives(key, cases)] * bool(cases)
        return " & ".join(parts) or "Record<string, never>"

    def declaration(self, type: Type) -> list[str]:
        match type:
            case Enum(name):
                return [*doc(type.doc), f"export type {name} = {union(list(type.values))};", ""]
            case Tuple(name, _, items):
                return [f"export type {name} = [{', '.join(f'{i}: number' for i in items)}];", ""]
            case Variant(name):
                cases = [f"  {value}: {case.name};" for value, case in type.cases.items()]
                return [f"export interface {name} {{", *cases, "}", ""]
            case Record(name):
                head = f"export type {name}{self.declared_parameters(type)}"
                return [*doc(type.doc), f"{head} = {self.record(type)};", ""]
        return []

    def method(self, method: Method) -> list[str]:
        args = f"args: {self.name(method.args)}, " if method.args.fields else ""
        if args and not any(field.is_required for _, field in keys(method.args)):
            args = f"args: {self.name(method.args)} = {{}}, "
        name = method.name + self.declared_parameters(method.args)
        return [
            "",
            *doc(method.doc, "  "),
            f"  {name}({args}options?: CallOptions): Promise<{self.name(method.result)}> {{",
            f'    return this.session.call("{method.name}", {"args" if args else "{}"}, options);',
            "  }",
        ]


def generate(protocol: Protocol) -> dict[str, str]:
    types = Types(protocol)
    codes = union(list(protocol.enums["ErrorCode"].values))
    messages = [
        "/** The protocol's arguments and results, named as on the wire. Lengths are metres. */",
        "",
        "/** Later daemons may add more. */",
        f"export type ErrorCode = {codes} | (string & {{}});",
        "",
        "export type WireError = [code: ErrorCode, message: string];",
        "",
        *(line for type in types.all for line in types.declaration(type)),
    ]

    reads = [m.name for m in protocol.methods if "min_revision" in key_names(m.args.fields)]
    reading = [
        "/** The methods that take `min_revision`. */",
        f"export const READS = new Set([{union(reads).replace(' |', ',')}]);",
    ]

    methods = [
        line for m in protocol.methods if not m.typescript_by_hand for line in types.method(m)
    ]
    words = set(re.findall(r"\w+", " ".join(line for line in methods if "/**" not in line)))
    used = sorted(words & {*protocol.enums, *protocol.tuples, *protocol.records})
    calls = [
        f'import type {{ {", ".join(used)} }} from "./messages.gen.js";',
        'import type { CallOptions, Session } from "./session.js";',
        "",
        "/** The methods of `Client` that only send their arguments and return the result. */",
        "export abstract class Calls {",
        "  protected constructor(protected readonly session: Session) {}",
        *methods,
        "}",
    ]
    files = {"messages": messages, "reads": reading, "calls": calls}
    return {
        f"clients/src/{name}.gen.ts": "\n".join([f"// {NOTICE}", *lines]).rstrip() + "\n"
        for name, lines in files.items()
    }
