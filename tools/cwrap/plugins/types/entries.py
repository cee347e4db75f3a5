"""Checks every entry of `types`, used or not."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.model.errors import Error
from cwrap.model.nodes import Declaration, TypeEntry
from cwrap.model.text import python_name, string_literal
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin


def class_name(entry: TypeEntry) -> str:
    """The Python name of an enum or a struct."""
    return python_name(entry.get("python_name") or entry.ctype.identity.rstrip("*").rpartition("::")[2])


def doc_literal(entry: TypeEntry) -> str:
    doc = entry.get("doc", "").strip()
    return string_literal(doc) if doc else "nullptr"


def member_stub(line: str, overrides: bool) -> str:
    """A member may have the name of an attribute of its base class, which a type checker objects to."""
    return f"{line}  # type: ignore[assignment, misc, unused-ignore]" if overrides else line


class TypeEntries(Plugin):
    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        for entry in ctx.module.types.values():
            try:
                owners = [ctx.lineup.owners.get(entry.keys[name]) for name in entry.values]
                is_for_other_target = any(owner and owner not in ctx.active for owner in owners)
                if not ctx.find_kind(entry.ctype, entry.at) and not is_for_other_target:
                    hint = "give it `enum`, `struct`, `handle`, `callback`, `pybind11`, `via` or `unpack`"
                    raise Error(f"nothing says what the type '{entry.ctype}' is", entry.at, hint)
            except Error as error:
                ctx.report.add(error, entry.at)
        return declarations
