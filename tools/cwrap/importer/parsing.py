"""Parses a header with libclang."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from clang import cindex

from cwrap.importer.headers import Header
from cwrap.model.errors import Error, Fault
from cwrap.toolchain.environment import flags_from

MAIN = "cwrap_import.c"
SHOWN_ERRORS = 5


def errors_of(unit: Any) -> list[Any]:
    return [each for each in unit.diagnostics if each.severity >= cindex.Diagnostic.Error]


class Parser:
    def __init__(self, header: Header, defines: Sequence[str]) -> None:
        self.header = header
        self.flags = [
            *("-x", "c", "-ferror-limit=0", "-w"),
            *(f"-I{folder}" for folder in header.include_dirs),
            *(f"-isystem{folder}" for folder in header.system_dirs),
            *(flag for flag in flags_from("CPPFLAGS") if flag.startswith(("-D", "-U")) and len(flag) > 2),
            *(f"-D{macro}" for macro in defines),
        ]

    def parse(self, lines: Sequence[str] = ()) -> Any:
        """The header, followed by `lines`, the first of which is line 2."""
        text = "\n".join([f'#include "{self.header.path}"', *lines, ""])
        try:
            return cindex.Index.create().parse(
                MAIN, self.flags, [(MAIN, text)], cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
            )
        except cindex.LibclangError:
            raise Error("libclang does not load: pip install --force-reinstall libclang") from None
        except cindex.TranslationUnitLoadError:
            raise Error(f"libclang cannot read '{self.header.path}'") from None

    def declarations(self) -> list[Any]:
        """Everything at file scope. After an error clang guesses at types, so any error is fatal."""
        unit = self.parse()
        if errors := errors_of(unit):
            error = Error(
                f"'{self.header.name}' does not compile as C",
                hint="it must compile on its own; add folders with -I and macros with -D",
            )
            error.faults += [Fault(_describe(each)) for each in errors[:SHOWN_ERRORS]]
            raise error
        return list(unit.cursor.get_children())

    def own(self, cursors: Sequence[Any]) -> list[Any]:
        """Those that the header itself declares."""
        is_header = cache(lambda name: os.path.exists(name) and os.path.samefile(name, self.header.path))
        return [each for each in cursors if each.location.file and is_header(each.location.file.name)]


def _describe(diagnostic: Any) -> str:
    at = diagnostic.location
    place = f"{at.file.name}:{at.line}:{at.column}: " if at.file and at.file.name != MAIN else ""
    return f"{place}{diagnostic.spelling}"
