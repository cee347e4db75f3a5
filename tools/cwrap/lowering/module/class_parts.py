"""What the definitions of enums, handles and structs have in common."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import string_literal
from cwrap.types.c_arrays import headers_for
from cwrap.types.fields import Field


def doc_literal(entry: TypeEntry) -> str:
    """C++ for the class's docstring."""
    doc = entry.get("doc", "").strip()
    return string_literal(doc) if doc else "nullptr"


def include_for_fields(fields: Iterable[Field], out: ModuleBuilder) -> None:
    """Includes the parts of the runtime that make Python objects of array members."""
    for field in fields:
        if field.lengths:
            out.include("cwrap/python/structs/array_fields.h")
        for header in headers_for(field.array) if field.array else ():
            out.include(header)


def member_stub(line: str, overrides: bool) -> str:
    """A member may have the name of an attribute of its base class, such as `count`, which type checkers object to."""
    return f"{line}  # type: ignore[assignment, misc, unused-ignore]" if overrides else line
