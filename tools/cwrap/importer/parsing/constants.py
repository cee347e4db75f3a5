"""Finds the macros and the members of unnamed enums that can be `constants`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cwrap.importer.names import PythonNames
from cwrap.importer.parsing.clang_types import NUMBERS, is_char, kind_of
from cwrap.importer.parsing.parser import MAIN, Parser, errors_of, is_invalid
from cwrap.model.text import bare_code, is_balanced, is_identifier

_PROBE = "cwrap_probe_"


def _may_be_value(macro: Any) -> bool:
    """Whether a macro is safe to probe. One with a stray bracket or semicolon would spoil the probes after it."""
    try:
        body = " ".join(token.spelling for token in list(macro.get_tokens())[1:])
    except UnicodeDecodeError:
        return False
    return bool(body) and is_balanced(body) and not set(bare_code(body)) & set(";{}")


def _constant_type(ctype: Any) -> str | None:
    """The type to declare a constant with. None if it is neither a number nor text."""
    ctype = ctype.get_canonical()
    if kind_of(ctype) == "ENUM":
        ctype = ctype.get_declaration().enum_type.get_canonical()
    if kind_of(ctype) == "POINTER" and is_char(ctype.get_pointee()):
        return "const char*"
    return NUMBERS.get(kind_of(ctype))


def read_constants(parser: Parser, cursors: Sequence[Any]) -> dict[str, str]:
    """Maps each constant among these macros and enumerators to its type.

    Clang tells which are constants, and of what type, when it initialises a static variable with each.
    """
    wanted = (cursor.spelling for cursor in cursors if kind_of(cursor) != "MACRO_DEFINITION" or _may_be_value(cursor))
    candidates = [name for name in dict.fromkeys(wanted) if is_identifier(name) and name[0] != "_"]
    if not candidates:
        return {}
    unit = parser.parse([f"static __auto_type {_PROBE}{name} = ({name});" for name in candidates])
    failed = {
        error.location.line for error in errors_of(unit) if error.location.file and error.location.file.name == MAIN
    }
    types = {}
    for probe in unit.cursor.get_children():
        if kind_of(probe) == "VAR_DECL" and probe.spelling.startswith(_PROBE):
            is_sound = probe.location.line not in failed and not is_invalid(probe)
            if is_sound and (ctype := _constant_type(probe.type)):
                types[probe.spelling.removeprefix(_PROBE)] = ctype
    return types


def declared(types: Mapping[str, str], names: PythonNames) -> list[str]:
    """The items of `constants`. One whose Python name differs is written as `int OK = Z_OK`."""
    own = names.claim_all(types)
    return [
        f"{ctype} {name}" if own[name] == name else f"{ctype} {own[name]} = {name}" for name, ctype in types.items()
    ]
