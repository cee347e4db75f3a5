"""What the definitions of enums, handles and structs have in common."""

from __future__ import annotations

from cwrap.model.nodes import TypeEntry
from cwrap.model.text import string_literal


def doc_literal(entry: TypeEntry) -> str:
    """C++ for the class's docstring."""
    doc = entry.get("doc", "").strip()
    return string_literal(doc) if doc else "nullptr"


def member_stub(line: str, overrides: bool) -> str:
    """A member may have the name of an attribute of its base class, such as `count`, which type checkers object to."""
    return f"{line}  # type: ignore[assignment, misc, unused-ignore]" if overrides else line
