"""What the definitions of enums, handles and structs have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import python_name, string_literal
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


def protocol_stub(name: str, attributes: Mapping[str, str]) -> ClassStub:
    """Describes any object that has these attributes, each with its annotation."""
    nameable = {key: annotation for key, annotation in attributes.items() if python_name(key) == key}
    body = tuple(f"@property\ndef {key}(self) -> {annotation}: ..." for key, annotation in nameable.items())
    return ClassStub(name, f"@typing.type_check_only\nclass {name}(typing.Protocol):", body)


def member_stub(line: str, overrides: bool) -> str:
    """A member may have the name of an attribute of its base class, such as `count`, which type checkers object to."""
    return f"{line}  # type: ignore[assignment, misc, unused-ignore]" if overrides else line
