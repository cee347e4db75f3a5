"""`pybind11` under `types:`, for an object of a C++ class that pybind11 has bound elsewhere."""

from __future__ import annotations

from cwrap.model.ctype import CType
from cwrap.model.keys import Key
from cwrap.model.text import unshadowed
from cwrap.types.base import InstanceType, PythonClass, ValueType
from cwrap.types.table import Family, TypeTable

PYBIND11 = Key(
    "pybind11", on="type", type=str, doc="The Python name of the class that pybind11 has bound for this type."
)


class BoundClassType(InstanceType):
    headers = ("cwrap/python/values/pybind11.h",)

    def __init__(self, ctype: CType, name: str) -> None:
        self.ctype, self.cpp = ctype, ctype.cpp
        self.can_be_null = ctype.pointers > 0
        self.owner = PythonClass(name, is_handle=False, cpp_class=ctype.base)
        self._class = unshadowed(ctype.base)

    def is_borrowed(self, has_free: bool) -> bool:
        return self.can_be_null and self.ctype.const

    def read(self, slot: str) -> str:
        pointer = f'cwrap::read_bound<{self._class}>(call, {slot}, "{self.owner.name}")'
        return pointer if self.can_be_null else f"*{pointer}"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || cwrap::is_bound<{self._class}>(call.object({slot})))"

    def pack(self, value: str) -> str:
        policy = "reference" if self.can_be_null else "copy" if self.ctype.reference else "move"
        return f"cwrap::bound_to_python({value}, pybind11::return_value_policy::{policy})"


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    """One entry of `types:` serves `T*`, `T&` and `T`."""
    spellings = (ctype, CType(ctype.base, pointers=1), CType(ctype.base)) if ctype.pointers < 2 else ()
    entry = next(filter(None, map(types.entry_for, spellings)), None)
    return BoundClassType(ctype, entry.get(PYBIND11)) if entry and entry.get(PYBIND11) else None


FAMILY = Family("BoundClasses", _resolve, keys=(PYBIND11,))
