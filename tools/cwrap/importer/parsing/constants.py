"""Macros and anonymous enums as `constants`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cwrap.importer.names import Names
from cwrap.importer.parsing.clang_types import NUMBERS, is_char, kind_of
from cwrap.importer.parsing.parser import MAIN, Parser, errors_of, is_invalid
from cwrap.model.text import bare_code, is_balanced, is_identifier

_PROBE = "cwrap_probe_"


def _may_be_value(macro: Any) -> bool:
    """Keeps out what would spoil the probes after it."""
    try:
        body = " ".join(token.spelling for token in list(macro.get_tokens())[1:])
    except UnicodeDecodeError:
        return False
    return bool(body) and is_balanced(body) and not set(bare_code(body)) & set(";{}")


def _constant_type(ctype: Any) -> str | None:
    ctype = ctype.get_canonical()
    if kind_of(ctype) == "ENUM":
        ctype = ctype.get_declaration().enum_type.get_canonical()
    if kind_of(ctype) == "POINTER" and is_char(ctype.get_pointee()):
        return "const char*"
    return NUMBERS.get(kind_of(ctype))


def read_constants(parser: Parser, cursors: Sequence[Any]) -> dict[str, str]:
    """`cursors` are macros and enumerators. Clang tells which are constants, and of what type, by initializing one."""
    wanted = (each.spelling for each in cursors if kind_of(each) != "MACRO_DEFINITION" or _may_be_value(each))
    candidates = [name for name in dict.fromkeys(wanted) if is_identifier(name) and name[0] != "_"]
    if not candidates:
        return {}
    unit = parser.parse([f"static __auto_type {_PROBE}{name} = ({name});" for name in candidates])
    failed = {each.location.line for each in errors_of(unit) if each.location.file and each.location.file.name == MAIN}
    types = {}
    for probe in unit.cursor.get_children():
        if kind_of(probe) == "VAR_DECL" and probe.spelling.startswith(_PROBE):
            is_sound = probe.location.line not in failed and not is_invalid(probe)
            if is_sound and (ctype := _constant_type(probe.type)):
                types[probe.spelling.removeprefix(_PROBE)] = ctype
    return types


def declared(types: Mapping[str, str], names: Names) -> list[str]:
    own = names.claim_all(types)
    return [
        f"{ctype} {name}" if own[name] == name else f"{ctype} {own[name]} = {name}" for name, ctype in types.items()
    ]
