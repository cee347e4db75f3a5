"""`handle` under `types:`. An opaque C pointer, such as `FILE*`, becomes an object of a Python class.

Who owns a handle, and which handles keep which alive, depends on the function. analysis/ownership.py decides that.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import ArgumentEntry, Code, Key, Rule
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import python_name
from cwrap.types.base import InstanceType, PythonClass, ValueType
from cwrap.types.table import Family, TypeTable

HANDLE = Key("handle", on="type", type=str, doc="The name of the Python class for this pointer type.")
FREE = Key(
    "free",
    on="type",
    type=Code,
    doc="The C function that frees a handle or a descriptor. For a handle, also C++ with `$pointer` and `$Parent`.",
)
FREE_RAISES = Key(
    "raises",
    on="type",
    type=list[Rule],
    doc="When a handle's `free` has failed, by its `result`. Default: if that is negative. `[]`: never.",
)
FIELDS = Key(
    "fields",
    on="type",
    type=list[ArgumentEntry],
    doc="A handle's attributes, each a declarator or an argument with its keys. One that is `const` is read-only.",
)


@dataclass(eq=False)
class HandleType(InstanceType):
    ctype: CType  # as the function spells it, which may add `const`
    entry: TypeEntry
    has_storage: bool = False  # it is an output for which the wrapper allocates the struct, and C only fills it
    is_allocated: bool = False  # the same, but the type's `allocate` makes it
    is_consumed: bool = False  # it is an argument that C takes over

    headers = ("cwrap/python/handles/handles.h",)
    can_be_null = True

    def __post_init__(self) -> None:
        self.cpp = self.ctype.cpp
        self.is_const = self.ctype.const and self.ctype.pointers > 0
        self.pointer = dataclasses.replace(self.entry.ctype, const=False).cpp  # the type that `free` takes
        self.free: str | None = self.entry.get(FREE)
        self.allocate: str | None = self.entry.get("allocate")  # by name, since the key is a plugin's
        self.free_rules = self.entry.get(FREE_RAISES)
        self.owner = PythonClass(python_name(self.entry.get(HANDLE)), is_handle=True)
        self.descriptor = self.owner.descriptor

    def is_borrowed(self, has_free: bool) -> bool:
        return self.is_const and not has_free

    def read(self, slot: str) -> str:
        consumed = ", /* consumed */ true" if self.is_consumed else ""
        return f"cwrap::read_handle<{self.cpp}>(call, {slot}, {self.descriptor}{consumed})"

    def read_as_item(self, slot: str) -> str:
        return f"cwrap::read_listed_handle<{self.cpp}>(call, {slot}, {self.descriptor})"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || cwrap::type_of(call.object({slot})) == {self.owner.type_object})"

    def pack(self, value: str) -> str:
        return f"cwrap::borrowed_handle(call, {self.descriptor}, {value})"


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None:
        return None
    if entry.get(HANDLE):
        return HandleType(ctype, entry)
    for key in (FREE_RAISES, FIELDS) if entry.get("array") else (FREE, FREE_RAISES, FIELDS):  # a descriptor has `free`
        if entry.get(key):
            raise Error(f"`{key.name}` belongs to a handle", entry.where(key), "add `handle: Name`")
    return None


FAMILY = Family("HandleTypes", _resolve, keys=(HANDLE, FREE, FREE_RAISES, FIELDS))
