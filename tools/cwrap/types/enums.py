"""`enum` under `types:`. C constants become the members of an enum.Enum or an enum.Flag."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property

from cwrap.model.ctype import CType
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.location import is_quoted, place_of
from cwrap.model.nodes import TypeEntry
from cwrap.model.scalars import DTYPES
from cwrap.model.text import character_literal, is_identifier, python_name, unshadowed
from cwrap.types.base import DefaultValue, FrameworkForm, ValueType
from cwrap.types.table import Family, TypeTable

ENUM = Key(
    "enum", on="type", type=dict[str, Code] | list[Code], doc="Python names with their C values, or a list of C names."
)
FLAGS = Key("flags", on="type", type=bool, doc="The enum is an `enum.Flag`, whose members combine.")


def _read_members(entry: TypeEntry) -> dict[str, str]:
    """The C++ value of each member, by its name in Python."""
    listed = entry.get(ENUM)
    pairs = listed.items() if isinstance(listed, Mapping) else [(name.rpartition("::")[2], name) for name in listed]
    members = {}
    for name, value in pairs:
        if not is_identifier(name) or name[0] == "_" or name == "mro" or python_name(name) in members or not value:
            hint = "give it a value, and a name that starts with a letter"
            raise Error(f"'{name}' cannot be a member of an enum", place_of(value, entry.at), hint)
        is_letter = len(value) == 1 and value.isalpha() and is_quoted(value)  # YAML has taken the quotes off 'N'
        members[python_name(name)] = character_literal(value) if is_letter else value
    if not members:
        raise Error("the enum has no members", entry.at, "write `enum: {name: C_VALUE}`")
    return members


class EnumType(ValueType):
    headers = ("cwrap/python/values/enums.h",)
    framework_form = FrameworkForm("enum", DTYPES["int64"])

    def __init__(self, entry: TypeEntry) -> None:
        self.cpp, self.name = entry.ctype.cpp, entry.class_name
        self.descriptor = f"class_{self.name}"  # the variable with the runtime's record of the class
        self.members = _read_members(entry)
        self.is_flag = bool(entry.get(FLAGS))
        if self.is_flag and entry.ctype.pointers:
            raise Error("pointers cannot be flags", entry.where(FLAGS), "remove `flags`")
        self.is_plain_data = not entry.ctype.pointers
        if not self.is_flag:
            self.has_invalid_bytes, self.field_arguments = True, (self.descriptor,)

    @cached_property
    def annotation(self) -> str:
        names = ", ".join(repr(str(name)) for name in self.members)
        return f"{self.name} | str" if self.is_flag else f"{self.name} | typing.Literal[{names}]"

    @property
    def result_annotation(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return self.descriptor

    def read(self, slot: str) -> str:
        return f"cwrap::read_enum<{self.cpp}>(call, {slot}, {self.descriptor})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_enum(call, {slot}, {self.descriptor})"

    def default(self, text: str) -> DefaultValue:
        """A default names a member as Python or C does. That of a flag may be `a | b`, or 0."""
        by_value = {value: name for name, value in self.members.items()}
        names = []
        for part in [part.strip() for part in text.split("|")] if self.is_flag else [text]:
            name = python_name(part) if python_name(part) in self.members else by_value.get(part)
            if name is None and self.is_flag and text == "0":
                return DefaultValue(f"static_cast<{self.cpp}>(0)")
            if name is None:
                raise Error(f"'{part}' is not a member of {self.name}", hint=suggest_or_list(part, self.members))
            names.append(name)
        values = [unshadowed(self.members[name]) for name in names]
        joined = values[0] if len(values) == 1 else " | ".join(f"cwrap::enum_bits({value})" for value in values)
        return DefaultValue(f"static_cast<{self.cpp}>({joined})", repr("|".join(names)))

    def pack(self, value: str) -> str:
        return f"cwrap::enum_to_python({self.descriptor}, {value})"

    def to_element(self, value: str) -> str:
        return f"cwrap::enum_value({self.descriptor}, cwrap::enum_bits({value}))"

    def pack_element(self, number: str) -> str:
        return f"cwrap::enum_with_value({self.descriptor}, {number})"


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None or entry.get(ENUM) is None:
        return None
    enum = EnumType(entry)
    # A dimension may name a member's C constant, and tracing then finds its value in the Python class.
    types.c_names.listed.update({value: f"{enum.name}.{name}" for name, value in enum.members.items()})
    return enum


FAMILY = Family("Enums", _resolve, keys=(ENUM, FLAGS))
