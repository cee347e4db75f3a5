"""`array` under `types:`. C takes an array through a value that describes it, such as a `gsl_matrix` or a `std::span`.

    Matrix: {array: {rows: "$view.shape[0]", columns: "$view.shape[1]", data: $view.data}}

An array with `as: Matrix` is an array like any other, until C is called. lowering/composites/descriptors.py then makes
its descriptor.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import Error, suggest, suggest_type
from cwrap.model.keys import Code, Key
from cwrap.model.location import place_of
from cwrap.model.nodes import TypeEntry
from cwrap.model.scalars import DTYPES, Scalar
from cwrap.model.text import bare_code
from cwrap.types.base import ValueType
from cwrap.types.table import Family, TypeTable

ARRAY = Key(
    "array",
    on="type",
    type=Code | dict[str, Code],
    doc="Makes a descriptor of `$view`: a mapping of its members, or one C++ expression.",
)
DTYPE_NAMES = Key("dtypes", on="type", type=dict[str, Code], doc="What `$dtype` stands for in `array`, for each dtype.")
PLACEHOLDER = re.compile(r"(?<!\w)\$\{?(\w+)")


def _templates(entry: TypeEntry) -> list[str]:
    array = entry.get(ARRAY)
    return list(array.values()) if isinstance(array, Mapping) else [array]


def _placeholders(entry: TypeEntry) -> set[str]:
    return {name for template in _templates(entry) for name in PLACEHOLDER.findall(bare_code(template))}


def _check_entry(entry: TypeEntry) -> None:
    for template in _templates(entry):
        at = place_of(template, entry.at)
        if not template.strip():
            raise Error("this part of `array` is empty", at, "give a C++ expression, such as `$view.data`")
        for name in PLACEHOLDER.findall(bare_code(template)):
            if name not in ("view", "dtype"):
                raise Error(f"`array` has no ${name}", at, "write $view, as in `$view.shape[0]`, or $dtype")
            if name == "dtype" and not entry.get(DTYPE_NAMES):
                raise Error("nothing says what $dtype stands for", at, "add `dtypes: {float32: C_NAME}` to the type")
    if "view" not in _placeholders(entry):
        raise Error("the descriptor never gets the array", entry.where(ARRAY), "use `$view.data`")
    if isinstance(entry.get(ARRAY), Mapping) and entry.ctype.pointers:
        raise Error("a descriptor with members is declared without `*`", entry.at, "put the `*` in `as` instead")
    if entry.get("init") and not isinstance(entry.get(ARRAY), Mapping):
        raise Error("`init` is for a descriptor with members", entry.where("init"), "let the expression do that")
    for dtype in entry.get(DTYPE_NAMES, ()):
        if dtype not in DTYPES:
            hint = suggest_type(dtype, DTYPES) or f"choose from: {', '.join(DTYPES)}"
            raise Error(f"unknown dtype '{dtype}'", place_of(dtype, entry.at), hint)


class Descriptor(NamedTuple):
    """What `as` says of one array."""

    entry: TypeEntry
    passed_as: CType  # the type of C's parameter
    cpp: str  # the type of the descriptor itself
    by_address: bool
    dtype_name: str  # C++ for `$dtype`


def _entry_for(ctype: CType, types: TypeTable) -> TypeEntry | None:
    """The entry `std::span` serves all the instances of that template."""
    entries = types.entry_for(ctype), types.entries.get(re.sub(r"<.*>", "", ctype.identity))
    return next((entry for entry in entries if entry and entry.get(ARRAY) is not None), None)


def descriptor_for(text: str, element: Scalar, types: TypeTable) -> Descriptor:
    """`text` is the value of `as`. It names a descriptor, or a pointer or a reference to one."""
    passed_as = own = parse_type(text)
    entry = _entry_for(own, types)
    if entry is None and (own.pointers or own.reference):
        entry = _entry_for(own := own.pointee, types)
    if entry is None:
        known = [name for name, other in types.entries.items() if other.get(ARRAY) is not None]
        hint = suggest(own.identity, known) or f"add `{own.identity}: {{array: {{data: $view.data}}}}` under `types:`"
        raise Error(f"no entry of `types` has an `array` for '{passed_as}'", hint=hint)
    _check_entry(entry)
    dtypes = entry.get(DTYPE_NAMES, {})
    if dtypes and element.dtype not in dtypes:
        hint = f"add `{element.dtype}: ...` to its `dtypes`, or use one of {', '.join(dtypes)}"
        raise Error(f"{entry.ctype} cannot describe an array of {element.dtype}", hint=hint)
    cpp = CType(own.base, pointers=own.pointers, const=own.const and entry.ctype.const).cpp
    return Descriptor(entry, passed_as, cpp, own.pointers < passed_as.pointers, dtypes.get(element.dtype, ""))


class DescriptorType(ValueType):
    """A descriptor where it is declared as if it were a value. It only says what to write instead."""

    def __init__(self, cpp: str) -> None:
        self.cpp = cpp

    def used_as_a_value(self, declared: str) -> Error:
        hint = f'declare the array, as in `{{arg: "const double x[n]", as: {declared}}}`'
        return Error(f"{self.cpp} only describes an array", hint=hint)

    def read(self, slot: str) -> str:
        raise self.used_as_a_value(self.cpp)

    def pack(self, value: str) -> str:
        hint = "to return one, declare it as a `handle`, or as a `struct` that points to its array"
        raise Error(f"{self.cpp} only describes an array that C takes", hint=hint)


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None:
        return None
    if entry.get(ARRAY) is None:
        if entry.get(DTYPE_NAMES):
            raise Error("on a type, `dtypes` belongs to `array`", entry.where(DTYPE_NAMES), "move it to the function")
        return None
    _check_entry(entry)
    # One C type may be both: a descriptor where `as` names it, and elsewhere a handle or a struct.
    return None if entry.get("handle") or entry.get("struct") else DescriptorType(ctype.cpp)


FAMILY = Family("Descriptors", _resolve, keys=(ARRAY, DTYPE_NAMES))
