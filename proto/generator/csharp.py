"""Generates the C# package's types, and the methods that only pass a request on."""

import re
from dataclasses import replace
from html import escape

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
    coded_alone,
    pascal,
    reachable,
)

# These need libterrain's typed calls, or are the library's own business.
METHODS_BY_HAND = {"hello", "heartbeat", "cancel", "chunk", "view", "watch", "unwatch"}
RECORDS_BY_HAND = {"Debris"}

# All but the first would clash with a name in UnityEngine.
NAMES = {"Debris": "MeshData", "Quaternion": "Quat", "Color": "Rgb", "Material": "MaterialInfo"}

SCALAR_TYPES = {
    "bool": "bool",
    "int": "int",
    "count": "long",
    "number": "double",
    "text": "string",
    "bytes": "byte[]",
    "error": "TerrainException",
}
KEYWORDS = {"base", "checked", "default", "event", "fixed", "in", "lock", "object", "out", "params"}

# A Vec3 is mirrored as a point or a direction is, unless it is a size or a corner.
SIZES = {"half_size"}
CORNERS = {"min": "Mirror.Min(Min, Max)", "max": "Mirror.Max(Min, Max)"}
LATTICE_CORNERS = {
    ("Brush", "at"): "Mirror.PasteCorner(this, cellSize)",
    ("CopyArgs", "min"): "Mirror.CopyCorner(Min, Max, cellSize)",
    ("CopyArgs", "max"): "Mirror.CopyCorner(Max, Min, cellSize)",
}


def camel(name: str) -> str:
    word = name[0] + pascal(name)[1:]
    return "@" * (word in KEYWORDS) + word


def summary(*sentences: str) -> str:
    text = escape(" ".join(f"{each}." for each in sentences if each), quote=False)
    text = re.sub(r"\[([^][]*)\]\(.*?\)", r"\1", text)
    text = re.sub(r"`(.*?)`", r"<c>\1</c>", re.sub(r"\bnil\b", "null", text))
    return f"/// <summary>{text}</summary>"


def block(head: str, body: list[str]) -> list[str]:
    return [head, "{", *(line and f"    {line}" for line in body), "}"]


def paragraphs(each: list[list[str]]) -> list[str]:
    return [line for lines in each if lines for line in ["", *lines]][1:]


def is_shape(field: Field) -> bool:
    """An included shape stays an object of its own, so that one Shape serves everywhere."""
    return field.is_included and isinstance(field.type, Record) and field.type.name == "Shape"


def members(record: Record) -> list[Field]:
    """A class's properties: the record's keys, with those of what it includes."""
    found: list[Field] = []
    for field in record.fields:
        if isinstance(field.type, Variant):
            for value, case in field.type.cases.items():
                absent = f"the {field.type.by.name} is not `{value}`"
                found += [replace(each, optional=absent) for each in members(case)]
        elif field.is_included and isinstance(field.type, Record) and not is_shape(field):
            for each in members(field.type):
                found.append(replace(each, optional=each.optional or field.optional))
        else:
            found.append(field)
    return found


def is_needed(field: Field) -> bool:
    return field.is_required and not field.only


def member_type(field: Field) -> Type:
    is_plain = is_needed(field) or isinstance(field.type, Nullable)
    return field.type if is_plain else Nullable(field.type)


def type_name(type: Type) -> str:
    match type:
        case Scalar(name):
            return SCALAR_TYPES[name]
        case Nullable(item):
            return f"{type_name(item)}?"
        case ListOf(item):
            return f"IReadOnlyList<{type_name(item)}>"
        case MapOf(item):
            return f"IReadOnlyDictionary<string, {type_name(item)}>"
    return NAMES.get(type.name, type.name)


def is_reference(type: Type) -> bool:
    if isinstance(type, Scalar):
        return type.name in ("text", "bytes", "error")
    return isinstance(type, ListOf | MapOf | Record)


def read(type: Type) -> str:
    """The expression that reads a value from `reader`."""
    match type:
        case Scalar(name):
            return f"reader.Read{pascal(name)}()"
        case Nullable(item):
            return f"reader.SkipNil() ? default({type_name(type)}) : {read(item)}"
        case ListOf(item):
            return f"reader.ReadList(static reader => {read(item)})"
        case MapOf(item):
            return f"reader.ReadMap(static reader => {read(item)})"
        case Enum(name):
            return f"({name})reader.ReadEnum(Names.{name})"
    return f"new {type_name(type)}(reader)"


def write(type: Type, value: str) -> str:
    """The expression that writes a value to `writer`."""
    match type:
        case Scalar():
            return f"writer.Write({value})"
        case ListOf(item):
            return f"writer.WriteList({value}, static (writer, item) => {write(item, 'item')})"
        case Enum(name):
            return f"writer.WriteEnum(Names.{name}, (int){value})"
        case Tuple() | Record():
            return f"{value}.Write(writer)"
    raise ValueError(f"C# cannot yet send an argument of the type {type_name(type)}")


def mirrored_items(type: Tuple) -> list[str]:
    """The items of a tuple's mirror image, in which z points the other way."""
    if type.name == "Quaternion":
        return ["0 - X", "0 - Y", "Z", "W"]
    opposite = {"z0": "z1", "z1": "z0"} | {each: each for each in type.items if each.endswith("z")}
    return [f"0 - {pascal(opposite[i])}" if i in opposite else pascal(i) for i in type.items]


def has_hand(type: Type) -> bool:
    """Whether a value differs from its mirror image."""
    return any(
        mirrored_items(each) != list(map(pascal, each.items))
        for each in reachable([type])
        if isinstance(each, Tuple)
    )


def mirror(type: Type, value: str) -> str:
    """The expression for a value's mirror image."""
    match type:
        case Nullable(item):
            return mirror(item, f"{value}?")
        case ListOf(item):
            return f"{value}.Map(item => {mirror(item, 'item')})"
        case Tuple():
            return f"{value}.Mirrored()"
    return f"{value}.Mirrored(cellSize)"


def parameters(fields: list[Field]) -> list[str]:
    return [f"{type_name(field.type)} {camel(field.name)}" for field in fields]


def enum_type(enum: Enum, first: int = 0, more: list[str] | None = None) -> list[str]:
    values = []
    for place, (name, doc) in enumerate(enum.values.items(), first):
        values.append([summary(doc or f"`{name}`"), f"{pascal(name)} = {place},"])
    head = summary(enum.doc or f"The protocol's `{enum.name}`")
    return [head, *block(f"public enum {enum.name}", paragraphs([*values, more or []]))]


def error_codes(enum: Enum) -> list[str]:
    """Their numbers are libterrain's."""
    own = Enum(enum.name, "", {"other": "A code that is newer than this library"})
    own.values["timed_out"] = "The daemon did not answer in time"
    own.values["disconnected"] = "The connection failed for good, and every later call fails too"
    more = [line.strip() for line in enum_type(own, 100)[3:-1]]
    return enum_type(replace(enum, doc="Why a call failed"), 1, more)


def tuple_type(type: Tuple) -> list[str]:
    name, item, names = type_name(type), Scalar(type.of), list(map(pascal, type.items))
    fields = [Field(each, item) for each in type.items]
    assignments = [f"{pascal(each)} = {camel(each)};" for each in type.items]
    reads = [f"reader.ExpectList({len(names)});", *(f"{each} = {read(item)};" for each in names)]
    writes = [f"writer.BeginList({len(names)});", *(f"{write(item, each)};" for each in names)]
    body = [
        [summary("Takes each number")]
        + block(f"public {name}({', '.join(parameters(fields))})", assignments),
        block(f"internal {name}(Reader reader)", reads),
        *(
            [summary(f"Its `{each}`"), f"public {type_name(item)} {pascal(each)} {{ get; }}"]
            for each in type.items
        ),
        block("internal void Write(Writer writer)", writes),
        [f"internal {name} Mirrored() => new({', '.join(mirrored_items(type))});"] * has_hand(type),
    ]
    head = summary(f"The numbers {', '.join(f'`{each}`' for each in type.items)}")
    return [head, *block(f"public readonly partial record struct {name}", paragraphs(body))]


class Class:
    """The class of a record. One that is sent has a public constructor and setters."""

    def __init__(self, protocol: Protocol, record: Record, is_sent: bool, is_read: bool) -> None:
        self.protocol, self.record, self.is_sent, self.is_read = protocol, record, is_sent, is_read
        self.name = type_name(record)
        self.members = members(record)
        self.needed = [field for field in self.members if is_needed(field)]

    def constructor(self) -> list[str]:
        body = []
        for field in self.needed:
            value = camel(field.name)
            check = f" ?? throw new ArgumentNullException(nameof({value}))"
            body.append(f"{pascal(field.name)} = {value}{check * is_reference(field.type)};")
        head = f"public {self.name}({', '.join(parameters(self.needed))})"
        return [summary("Takes what is required. The other properties are optional")] + block(
            head, body
        )

    def property(self, field: Field) -> list[str]:
        notes = [field.doc or f"The protocol's `{field.name}`"]
        notes += [f"Only for {', '.join(f'`{v}`' for v in only)}" for only in field.only.values()]
        if field.default is not None:
            notes.append(f"Null means {str(field.default).lower()}")
        elif isinstance(field.optional, str):
            notes.append(f"Null means {field.optional}")
        type = member_type(field)
        setter = "set" if self.is_sent else "private set"
        start = " = null!;" * (self.is_read and is_reference(type))
        declaration = f"public {type_name(type)} {pascal(field.name)} {{ get; {setter}; }}{start}"
        return [summary(*notes), declaration]

    def factory(self, key: str, value: str, doc: str, fields: list[Field]) -> list[str]:
        """Makes the record with one value of the enum `key`, from the fields that go with it."""
        fields = sorted(fields, key=lambda field: not field.is_required)
        declared = [
            parameter if field.is_required else parameter.replace(" ", "? ") + " = null"
            for field, parameter in zip(fields, parameters(fields))
        ]
        values = ", ".join(f"{pascal(field.name)} = {camel(field.name)}" for field in fields)
        chosen = f"Terraind.{self.record.enum(key).name}.{pascal(value)}"
        return [
            summary(doc),
            f"public static {self.name} {pascal(value)}({', '.join(declared)}) =>",
            f"    new({chosen}) {{ {values} }};",
        ]

    def factories(self) -> list[list[str]]:
        if self.name == "Shape":
            shared = [f for f in self.members if f.name in ("material", "blend")]
            return [
                self.factory("kind", kind, f"A {kind}", self.protocol.shape_fields(kind) + shared)
                for kind in self.protocol.shapes
            ]
        return [
            self.factory(key, value, doc, [f for f in self.members if value in f.only.get(key, [])])
            for key in dict.fromkeys(key for field in self.members for key in field.only)
            for value, doc in self.record.enum(key).values.items()
        ]

    def reading(self) -> list[list[str]]:
        cases = []
        for field in self.members:
            name = pascal(field.name)
            if is_shape(field):
                cases += [f'case "{key.name}":' for key in self.protocol.records["Shape"].fields]
                cases += [f"    ({name} ??= new Shape(default(Kind))).ReadValue(reader, key);"]
            else:
                cases += [f'case "{field.name}":', f"    {name} = {read(member_type(field))};"]
            cases += ["    break;"]
        cases += ["default:", "    reader.Skip();", "    break;"]
        loop = "for (int left = reader.BeginMap(); left > 0; left--)"
        return [
            block(
                f"internal {self.name}(Reader reader)",
                block(loop, ["ReadValue(reader, reader.ReadText());"]),
            ),
            block(
                "internal void ReadValue(Reader reader, string key)", block("switch (key)", cases)
            ),
        ]

    def writing(self) -> list[list[str]]:
        body = []
        for field in self.members:
            value = pascal(field.name) if is_needed(field) else camel(field.name)
            lines = [f'writer.WriteKey(map, "{field.name}");', f"{write(field.type, value)};"]
            if is_shape(field):
                lines = [f"{value}.WritePairs(writer, map);"]
            test = f"if ({pascal(field.name)} is {{ }} {value})"
            body += lines if is_needed(field) else block(test, lines)
        return [
            ["internal void Write(Writer writer) => WritePairs(writer, writer.BeginMap());"],
            block("internal void WritePairs(Writer writer, int map)", body),
        ]

    def mirroring(self) -> list[str]:
        body = [f"var image = ({self.name})MemberwiseClone();"]
        for field in self.members:
            if field.name in SIZES:
                continue
            if has_hand(field.type) or type_name(field.type) == NAMES["Debris"]:
                name = pascal(field.name)
                image = LATTICE_CORNERS.get((self.name, field.name)) or CORNERS.get(field.name)
                body.append(f"image.{name} = {image or mirror(member_type(field), name)};")
        return block(f"internal {self.name} Mirrored(double cellSize)", [*body, "return image;"])

    def declaration(self) -> list[str]:
        body = [self.constructor()] * self.is_sent + list(map(self.property, self.members))
        body += self.factories() + self.writing() if self.is_sent else []
        body += self.reading() if self.is_read else []
        body += [self.mirroring()] * has_hand(self.record)
        head = summary(self.record.doc or f"The protocol's `{self.record.name}`")
        return [head, *block(f"public sealed partial class {self.name}", paragraphs(body))]


def call(method: Method) -> list[list[str]]:
    """The method, and a short form of it that takes only the required arguments."""
    doc = summary(method.doc, f"It needs the `{method.role}` role")
    name, args = f"{pascal(method.name)}Async", type_name(method.args)
    token = "CancellationToken cancellationToken = default"
    is_empty = isinstance(method.result, Record) and not method.result.fields
    head = f"public {'Task' if is_empty else f'Task<{type_name(method.result)}>'} {name}"

    def image(type: Type, value: str) -> str:
        return (
            f"static ({value}, cellSize) => {mirror(type, value)}," if has_hand(type) else "null,"
        )

    steps = [
        "static (args, writer) => args.Write(writer),",
        image(method.args, "args"),
        f"static reader => {'true' if is_empty else read(method.result)},",
        image(method.result, "result"),
        "cancellationToken);",
    ]
    if not method.args.fields:
        steps[0] = "static (_, writer) => writer.BeginMap(),"
        first = f'    CallAsync("{method.name}", string.Empty,'
        return [[doc, f"{head}({token}) =>", first, *(f"        {each}" for each in steps)]]
    checked = "args ?? throw new ArgumentNullException(nameof(args))"
    needed = [field for field in members(method.args) if is_needed(field)]
    values = ", ".join(camel(field.name) for field in needed)
    return [
        [
            doc,
            f"{head}({args} args, {token}) =>",
            f'    CallAsync("{method.name}", {checked},',
            *(f"        {each}" for each in steps),
        ],
        [
            doc,
            f"{head}({', '.join([*parameters(needed), token])}) =>",
            f"    {name}(new {args}({values}), cancellationToken);",
        ],
    ]


def file(usings: list[str], declarations: list[list[str]]) -> str:
    head = ["// <auto-generated/>", f"// {NOTICE}", "#nullable enable"]
    imports = [f"using {name};" for name in ["System", "System.Collections.Generic", *usings]]
    return "\n".join(paragraphs([head, imports, ["namespace Terraind;"], *declarations])) + "\n"


def generate(protocol: Protocol) -> dict[str, str]:
    methods = [method for method in protocol.methods if method.name not in METHODS_BY_HAND]
    arguments: list[Type] = [method.args for method in methods if method.args.fields]
    results = [protocol.records["Info"], *(method.result for method in methods)]
    sent, received = coded_alone(arguments), coded_alone(results)
    every = reachable(arguments + results)
    enums = [type for type in every if isinstance(type, Enum)]
    codes = protocol.enums["ErrorCode"]

    types = [error_codes(codes), *map(enum_type, enums)]
    types += [tuple_type(type) for type in every if isinstance(type, Tuple)]
    types += [
        Class(protocol, record, record in sent, record in received).declaration()
        for record in coded_alone(arguments + results)
        if record.fields and record.name not in RECORDS_BY_HAND
    ]
    names = [
        f"internal static readonly string[] {enum.name} = {{ {', '.join(quoted)} }};"
        for enum in [codes, *enums]
        for quoted in [[f'"{value}"' for value in enum.values]]
    ]
    types.append(block("internal static class Names", names))

    calls = paragraphs([lines for method in methods for lines in call(method)])
    return {
        "engines/csharp/src/Messages.gen.cs": file([], types),
        "engines/csharp/src/Calls.gen.cs": file(
            ["System.Threading", "System.Threading.Tasks"],
            [block("public sealed partial class TerrainClient", calls)],
        ),
    }
