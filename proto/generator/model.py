"""Reads proto/protocol.toml into the types that each language's generator works from."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Iterator

Table = dict[str, Any]


@dataclass
class Scalar:
    name: str  # one of SCALARS


@dataclass
class Enum:
    name: str
    prefix: str  # of its C constants
    values: dict[str, str]  # each with its doc
    doc: str = ""
    any_case: bool = False


@dataclass
class Tuple:
    name: str
    of: str
    items: list[str]


@dataclass
class ListOf:
    item: Type


@dataclass
class MapOf:
    """A map from names that are not known beforehand."""

    item: Type


@dataclass
class Nullable:
    item: Type


@dataclass
class Record:
    name: str
    fields: list[Field]
    doc: str = ""
    one_of: bool = False  # exactly one of its fields is present
    is_stored: bool = False  # the daemon holds its pairs already coded


@dataclass
class Variant:
    """The keys of one of several records, chosen by an argument of the request."""

    name: str
    by: Enum
    cases: dict[str, Record]


Type = Scalar | Enum | Tuple | ListOf | MapOf | Nullable | Record | Variant
SCALARS = ["bool", "int", "count", "number", "text", "bytes", "error"]


@dataclass
class Field:
    name: str
    type: Type
    is_included: bool = False  # its type's keys are keys of the enclosing map
    doc: str = ""
    optional: bool | str = False  # text says what its absence means
    default: bool | float | str | None = None
    min: float | None = None
    max: float | str | None = None  # text names a limit
    limit: int | str | None = None  # the most bytes or items
    fixed_width: bool = False  # always sent as 8 bytes, which a client can overwrite
    only: dict[str, list[str]] = field(default_factory=dict)  # an enum's key, and its values

    @property
    def is_required(self) -> bool:
        return not self.optional and self.default is None


@dataclass
class Shape:
    required: list[str]
    optional: list[str] = field(default_factory=list)


@dataclass
class Method:
    name: str
    args: Record
    result: Type
    doc: str
    role: str
    served_when_busy: bool = False
    typescript_by_hand: bool = False


def snake(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def pascal(name: str) -> str:
    return name.title().replace("_", "")


def parts(type: Type) -> list[Type]:
    """The types that a type is directly made of."""
    match type:
        case ListOf(item) | MapOf(item) | Nullable(item):
            return [item]
        case Record():
            return [each.type for each in type.fields]
        case Variant():
            return list(type.cases.values())
    return []


def reachable(types: list[Type]) -> list[Type]:
    """The types and all that they are made of, each once, and after its parts."""
    found: list[Type] = []
    for type in types:
        found += [each for each in [*reachable(parts(type)), type] if each not in found]
    return found


def keys(record: Record, path: str = "") -> Iterator[tuple[str, Field]]:
    """The fields of a record and of those that it includes, each with the path to its record."""
    for each in record.fields:
        if each.is_included and isinstance(each.type, Record):
            yield from keys(each.type, f"{path}{each.name}.")
        else:
            yield path, each


def key_names(fields: list[Field]) -> list[str]:
    """Every key that these fields can put in their map, each once."""
    names: list[str] = []
    for each in fields:
        if isinstance(each.type, Variant):
            names += key_names([f for case in each.type.cases.values() for f in case.fields])
        elif each.is_included and isinstance(each.type, Record):
            names += key_names(each.type.fields)
        else:
            names.append(each.name)
    return list(dict.fromkeys(names))


def coded_alone(types: list[Type]) -> list[Record]:
    """The records that are maps of their own somewhere in these types, and not just included."""
    whole = list(types)
    for type in reachable(types):
        if isinstance(type, Record):
            whole += [each.type for each in type.fields if not each.is_included]
        elif not isinstance(type, Variant):
            whole += parts(type)
    return [each for each in reachable(types) if isinstance(each, Record) and each in whole]


class Protocol:
    """A type must be described before it is used. A mistake raises an error that names it."""

    def __init__(self, table: Table) -> None:
        self.version: int = table["version"]
        self.limits: dict[str, int] = table["limits"]
        self.shapes = {name: Shape(**each) for name, each in table["shapes"].items()}
        self.enums = {name: Enum(name, **each) for name, each in table["enum"].items()}
        self.enums["Kind"] = Enum("Kind", "KIND", dict.fromkeys(self.shapes, ""), any_case=True)
        self.tuples = {name: Tuple(name, **each) for name, each in table["tuple"].items()}
        self.records: dict[str, Record] = {}
        self._variants: Table = table["variant"]
        for name, each in table["record"].items():
            self._add_record(name, **each)
        self.notifications = {
            name: self.records[record] for name, record in table["notifications"].items()
        }
        self.methods = [self._method(name, **each) for name, each in table["method"].items()]

    @property
    def arguments(self) -> list[Type]:
        return [method.args for method in self.methods if method.args.fields]

    @property
    def results(self) -> list[Type]:
        return [method.result for method in self.methods]

    @property
    def shape_keys(self) -> list[Field]:
        """The keys of a shape that hold numbers."""
        fields = self.records["Shape"].fields
        return [f for f in fields if isinstance(f.type, Tuple) or f.type == Scalar("number")]

    def limit(self, bound: float | str) -> float:
        return self.limits[bound] if isinstance(bound, str) else bound

    def _type(self, text: str) -> Type:
        if text.endswith("?"):
            return Nullable(self._type(text[:-1]))
        if found := re.fullmatch(r"(list|map)<(.*)>", text):
            return (ListOf if found[1] == "list" else MapOf)(self._type(found[2]))
        if text in SCALARS:
            return Scalar(text)
        if variant := self._variants.get(text):
            cases = {value: self.records[name] for value, name in variant["cases"].items()}
            if list(cases) != list(self.enums[variant["by"]].values):
                raise ValueError(f"{text} needs one case for each {variant['by']}, in order")
            return Variant(text, self.enums[variant["by"]], cases)
        named: dict[str, Type] = {**self.enums, **self.tuples, **self.records}
        if text not in named:
            raise ValueError(f"the type {text} is not described before its use")
        return named[text]

    def _field(self, name: str, type: str = "", include: str = "", **rest: Any) -> Field:
        return Field(name, self._type(include or type), bool(include), **rest)

    def _add_record(self, name: str, fields: Table | None = None, **rest: Any) -> Record:
        record = Record(name, [self._field(k, **v) for k, v in (fields or {}).items()], **rest)
        for each in record.fields:
            each.optional = each.optional or record.one_of
        self.records[name] = record
        return record

    def _method(
        self, name: str, result: Table | str, args: Table | None = None, **rest: Any
    ) -> Method:
        arguments = self._add_record(pascal(name) + "Args", args)
        names = key_names(arguments.fields)
        if (
            "min_revision" in names
            and [n for n in names if n != "at_revision"][-1] != "min_revision"
        ):
            raise ValueError(f"{name} must take min_revision last, where libterrain overwrites it")
        if isinstance(result, str):
            return Method(name, arguments, self._type(result), **rest)
        return Method(name, arguments, self._add_record(pascal(name) + "Result", result), **rest)
