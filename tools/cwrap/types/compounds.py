"""Lists and optional values. Both leave all that concerns the values themselves to their inner type."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.model.errors import Error
from cwrap.model.shapes import parse_dimension
from cwrap.types.base import EXACT_MATCH, DefaultValue, ValueType, ViewedType


class ListType(ViewedType):
    """A Python list or tuple, for the key `list`. C gets the address of a table with the value of each item."""

    points_to_host = True

    def __init__(self, item: ValueType, length: str) -> None:
        self.item, self.inner = item, (item,)
        self.cpp = f"{item.cpp}*"
        self.length, self.length_text = parse_dimension(length), length.strip()

    @property
    def annotation(self) -> str:
        return f"collections.abc.Sequence[{self.item.annotation}]"

    @property
    def summary(self) -> str:
        return f"list[{self.item.summary}]"

    @property
    def identity(self) -> Hashable:
        return "list", self.item.identity

    def _read(self, template_arguments: str, slot: str) -> str:
        reading = f"[&] {{\n  return {self.item.read_as_item(slot)};\n}}"
        return f"cwrap::read_list<{template_arguments}>(call, {slot}, {reading})"

    def read(self, slot: str) -> str:
        return self._read(self.item.read_cpp, slot)

    def read_or_none(self, slot: str) -> str:
        return self._read(f"{self.item.read_cpp}, /* nullable */ true", slot)

    def pointer(self, view: str) -> str:
        table = super().pointer(view)
        # The runtime's table has the views' own pointers, and an item may need a cast from those.
        is_cast = isinstance(self.item, ViewedType) and self.item.pointer(view) != table
        return f"reinterpret_cast<{self.cpp}>({table})" if is_cast else table

    def match(self, slot: str) -> str:
        return f"cwrap::match_items(call, {slot}, [&] {{ return {self.item.match(slot)}; }})"

    def default(self, text: str) -> DefaultValue:
        default = super().default(text)
        if default.python is None:
            raise Error("a list can only default to None", hint="write `default: NULL`")
        return default

    def respell(self, passed: str, is_address: bool) -> str:
        """The table is the address of its first item."""
        return self.item.respell(passed, is_address=True) if self.item.number else passed


def or_none(annotation: str) -> str:
    return annotation if annotation.endswith("| None") else f"{annotation} | None"


class OptionalType(ValueType):
    """A value or None, for the key `nullable`. For None, C gets a null pointer."""

    def __init__(self, value: ValueType) -> None:
        self.value, self.inner = value, (value,)
        self.cpp = value.cpp

    @property
    def annotation(self) -> str:
        return or_none(self.value.annotation)

    @property
    def result_annotation(self) -> str:
        return or_none(self.value.result_annotation)

    @property
    def summary(self) -> str:
        return f"{self.value.summary} | None"

    @property
    def identity(self) -> Hashable:
        return "optional", self.value.identity

    def read(self, slot: str) -> str:
        return self.value.read_or_none(slot)

    def read_or_default(self, slot: str, default: str) -> str:
        return f"call.given({slot}) ? ({self.read(slot)}) : {default}"

    def match(self, slot: str) -> str:
        return match_or_none(slot, self.value.match(slot))

    def pack(self, value: str) -> str:
        return pack_unless_null(value, self.value.pack(value))


def pack_unless_null(pointer: str, packed: str) -> str:
    """Extends the expression that packs a value, so that it gives None for a null pointer."""
    return f"{pointer} ? {packed} : Py_NewRef(Py_None)"


def match_or_none(slot: str, match: str) -> str:
    """Extends the cwrap::Match of a value, so that None matches too."""
    return match if match == EXACT_MATCH else f"call.is_none({slot}) ? {EXACT_MATCH} : {match}"
