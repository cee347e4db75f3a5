"""`enum`: C constants as an enum.Enum or enum.Flag."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property

from cwrap.analysis.kind import Kind, Spellings, Travel
from cwrap.model.ctype import CType
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.location import is_quoted, place_of
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.scalars import DTYPES
from cwrap.model.text import character_literal, is_identifier, python_name, unshadowed
from cwrap.pipeline.base_kind import BaseKind
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.types.entries import class_name, doc_literal, member_stub

ENUM = Key(
    "enum", on="type", type=dict[str, Code] | list[Code], doc="Python names with their C values, or a list of C names."
)
FLAGS = Key("flags", on="type", type=bool, doc="The enum is an `enum.Flag`, whose members combine.")


def _members(entry: TypeEntry) -> dict[str, str]:
    listed = entry.get(ENUM)
    pairs = listed.items() if isinstance(listed, Mapping) else [(name.rpartition("::")[2], name) for name in listed]
    members = {}
    for name, value in pairs:
        at = place_of(value, entry.at)
        if not is_identifier(name) or name[0] == "_" or name == "mro" or python_name(name) in members or not value:
            raise Error(
                f"'{name}' cannot be a member of an enum", at, "give it a value, and a name that starts with a letter"
            )
        is_letter = len(value) == 1 and value.isalpha() and is_quoted(value)  # YAML has taken its quotes
        members[python_name(name)] = character_literal(value) if is_letter else value
    if not members:
        raise Error("the enum has no members", entry.at, "write `enum: {name: C_VALUE}`")
    return members


class EnumKind(BaseKind):
    headers = ("cwrap/python/values/enums.h",)
    travel = Travel("enum", DTYPES["int64"])

    def __init__(self, entry: TypeEntry) -> None:
        self.cpp = entry.ctype.cpp
        self.members = _members(entry)
        self.is_flag = bool(entry.get(FLAGS))
        if self.is_flag and entry.ctype.pointers:
            raise Error("pointers cannot be flags", entry.where(FLAGS), "remove `flags`")
        self.enum = name = class_name(entry)
        self.descriptor = f"class_{name}"

    @cached_property
    def annotation(self) -> str:
        names = ", ".join(repr(str(name)) for name in self.members)
        return f"{self.enum} | str" if self.is_flag else f"{self.enum} | typing.Literal[{names}]"

    @property
    def result_annotation(self) -> str:
        return str(self.enum)

    @property
    def identity(self) -> Hashable:
        return self.descriptor

    def read(self, slot: str) -> str:
        return f"cwrap::read_enum<{self.cpp}>(call, {slot}, {self.descriptor})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_enum(call, {slot}, {self.descriptor})"

    def pack(self, value: str) -> str:
        return f"cwrap::enum_to_python({self.descriptor}, {value})"

    def travelling(self, value: str) -> str:
        return f"cwrap::enum_value({self.descriptor}, cwrap::enum_bits({value}))"

    def pack_travelled(self, number: str) -> str:
        return f"cwrap::enum_with_value({self.descriptor}, {number})"

    def default(self, text: str) -> Spellings:
        by_value = {value: name for name, value in self.members.items()}
        names = []
        parts = [part.strip() for part in text.split("|")] if self.is_flag else [text]
        for part in parts:
            name = python_name(part) if python_name(part) in self.members else by_value.get(part)
            if name is None and self.is_flag and text == "0":
                return Spellings(f"static_cast<{self.cpp}>(0)")
            if name is None:
                raise Error(f"'{part}' is not a member of {self.enum}", hint=suggest_or_list(part, self.members))
            names.append(name)
        values = [unshadowed(self.members[name]) for name in names]
        joined = values[0] if len(values) == 1 else " | ".join(f"cwrap::enum_bits({value})" for value in values)
        return Spellings(f"static_cast<{self.cpp}>({joined})", repr("|".join(names)))


class Enums(Plugin):
    keys = (ENUM, FLAGS)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(ENUM) is None:
            return None
        kind = EnumKind(entry)
        ctx.c_names.listed.update({value: f"{kind.enum}.{name}" for name, value in kind.members.items()})
        return kind

    def process_module(self, module: Module, out: Output) -> None:
        for entry, kind in out.ctx.kinds.declared(EnumKind):
            name, cpp = str(kind.enum), kind.cpp
            out.export(name, entry.at)
            out.variables.append(f"cwrap::EnumClass {kind.descriptor}")
            members = "".join(
                f'\n    {{"{key}", static_cast<{cpp}>({unshadowed(value)})}},' for key, value in kind.members.items()
            )
            settings = f'"{name}", {doc_literal(entry)}, /* flags */ {str(kind.is_flag).lower()}'
            out.at_import(f"cwrap::add_enum<{cpp}>(module, {kind.descriptor}, {settings}, {{{members}\n}});", entry.at)
            header = f"class {name}(enum.{'Flag' if kind.is_flag else 'Enum'}):"
            body = tuple(
                member_stub(f"{key} = typing.cast(int, ...)", key in ("name", "value")) for key in kind.members
            )
            out.classes.append(ClassStub(name, header, body, entry.get("doc", "")))
