"""Puts the declaration file together."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.importer.comments import Comments
from cwrap.importer.constants import read_constants
from cwrap.importer.entries import Entry, Names, flow_list
from cwrap.importer.functions import Function
from cwrap.importer.headers import Header
from cwrap.importer.parsing import Parser
from cwrap.importer.types import Types
from cwrap.model.text import python_name, unaccented

_GUIDE = """\
# Starter declarations from `cwrap import`. What the header leaves open is commented out below a QUESTION:
# remove the `# ` from that entry, and replace each `?`. To add a key to an argument, write it as
# `{arg: "double y[n]", output: true}`, with the quotes."""


class Document(NamedTuple):
    text: str
    ready: int
    open: int  # functions with questions


def _module_name(stem: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]+", "_", unaccented(stem))
    if name in sys.stdlib_module_names:  # as for zlib.h
        return f"{name}_c"
    return python_name(name if name.isidentifier() else f"_{name}")


def _settings(header: Header, defines: Sequence[str], output: Path | None) -> Iterator[str]:
    home = (output.parent if output else Path()).resolve()
    yield f"module: {_module_name((output or header.path).stem)}"
    yield f"headers: {flow_list([header.name])}"
    if folders := [os.path.relpath(folder, home) for folder in dict.fromkeys(header.include_dirs) if folder != home]:
        yield f"include_dirs: {flow_list(folders)}"
    if defines:
        yield f"defines: {flow_list(defines)}"
    source = header.path.with_suffix(".c")
    if not header.is_system and source.is_file():
        yield f"sources: {flow_list([os.path.relpath(source, home)])}"
    else:
        question = "Which library defines these functions? Name it as for -l, or list C files under `sources`."
        yield from Entry(["libraries: [?]"], [question]).render()


def _section(key: str, entries: Sequence[Entry], spaced: bool = False) -> Iterator[str]:
    if entries:
        yield from ("", f"{key}:")
    for number, entry in enumerate(entries):
        if number and (spaced or entry.questions):
            yield ""
        yield from (f"  {line}".rstrip() for line in entry.render())


def _constant_cursors(own: Sequence[Any], types: Types) -> Iterator[Any]:
    for cursor in own:
        if cursor.kind.name == "MACRO_DEFINITION":
            yield cursor
        elif cursor.kind.name == "ENUM_DECL" and not types.name_of(cursor):
            yield from cursor.get_children()


def import_header(header: Header, defines: Sequence[str], output: Path | None) -> Document:
    """Paths in the text are relative to `output`, or without one to the working directory."""
    parser = Parser(header, defines)
    declarations = parser.declarations()
    own = parser.own(declarations)
    prototypes: dict[str, Any] = {}
    for cursor in own:
        if cursor.kind.name == "FUNCTION_DECL":
            prototypes.setdefault(cursor.spelling, cursor)
    comments = Comments(header.path.read_bytes(), list(prototypes.values()))

    # Where names clash, a function keeps its name before a constant, and a constant before a type.
    names = Names()
    claimed = {name: names.claim(name) for name in prototypes}
    types = Types(declarations, names, lambda cursor: comments.doc(cursor) if parser.own([cursor]) else "")
    constants = read_constants(parser, list(_constant_cursors(own, types)), names)
    for cursor in own:
        if cursor.kind.name in ("TYPEDEF_DECL", "ENUM_DECL", "STRUCT_DECL"):
            types.value(cursor.type)
    functions = [Function(each, types).entry(claimed[name], comments.doc(each)) for name, each in prototypes.items()]

    lines = [
        _GUIDE,
        *_settings(header, defines, output),
        *_section("constants", constants),
        *_section("types", sorted(types.entries.values(), key=lambda entry: bool(entry.questions))),
        *_section("functions", functions, spaced=True),
    ]
    ready = sum(not each.questions for each in functions)
    return Document("\n".join(lines) + "\n", ready, len(functions) - ready)
