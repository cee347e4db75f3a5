"""Parses a header with libclang, and asks the build's own compilers where the two may disagree."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import Any

from clang import cindex

from cwrap.importer.parsing.locating import Header
from cwrap.model.errors import Error, Fault
from cwrap.toolchain.environment import compiler_command, flags_from
from cwrap.toolchain.running import ToolOutput, run_tool

MAIN = "cwrap_import.c"
SHOWN_ERRORS = 5
_PROBE = "cwrap_probe_"
_C23 = "-std=gnu2x"  # the spelling that every libclang knows
_NAMES_OF_C23 = ("-std=c23", "-std=gnu23")


def errors_of(unit: Any) -> list[Any]:
    return [diagnostic for diagnostic in unit.diagnostics if diagnostic.severity >= cindex.Diagnostic.Error]


def is_invalid(cursor: Any) -> bool:
    """Whether a declaration had an error. Its types cannot be trusted then: clang takes an unknown one for `int`."""
    function = cindex.conf.lib.clang_isInvalidDeclaration
    function.argtypes = [cindex.Cursor]
    return bool(function(cursor))


class Parser:
    """Parses and compiles one header, always with the same flags."""

    def __init__(self, header: Header, flags: Sequence[str], before: Sequence[str]) -> None:
        """`before` names the headers to include first, which this one may need."""
        self.header = header
        self.flags = [
            "-w",
            *(["-D_GNU_SOURCE"] if sys.platform == "linux" else []),  # as for any C++ there
            *(f"-I{folder}" for folder in header.include_dirs),
            *(flag for flag in flags_from("CPPFLAGS") if flag.startswith(("-D", "-U")) and len(flag) > 2),
            *(flag for flag in flags_from("CFLAGS") if flag.startswith("-std=")),
            *flags,
        ]
        self._clang_flags = [_C23 if flag in _NAMES_OF_C23 else flag for flag in self.flags]
        self.start = [*(f'#include "{name}"' for name in before), f'#include "{header.path}"']

    def parse(self, lines: Sequence[str] = ()) -> Any:
        """Returns libclang's translation unit for the header and any `lines` after it.

        Without `lines`, the unit also records the header's macros. With them, function bodies are skipped for speed.
        """
        text = "\n".join([*self.start, *lines, ""])
        flags = [
            "-x",
            "c",
            *self._clang_flags,
            "-ferror-limit=0",
            *(f"-isystem{folder}" for folder in self.header.system_dirs),
        ]
        units = cindex.TranslationUnit
        options = units.PARSE_SKIP_FUNCTION_BODIES if lines else units.PARSE_DETAILED_PROCESSING_RECORD
        try:
            return cindex.Index.create().parse(MAIN, flags, [(MAIN, text)], options)
        except cindex.LibclangError:
            raise Error("libclang does not load: pip install --force-reinstall libclang") from None
        except cindex.TranslationUnitLoadError:
            raise Error(f"libclang cannot read '{self.header.path}'") from None

    def _run(self, language: str, lines: Sequence[str], *options: str) -> ToolOutput:
        """Runs the build's compiler for "c" or "c++" on these lines."""
        compiler = compiler_command("CC" if language == "c" else "CXX")
        flags = [flag for flag in self.flags if language == "c" or not flag.startswith("-std=")]
        command = [*compiler, *flags_from("CPPFLAGS"), *flags, *options, "-x", language, "-"]
        return run_tool(command, "\n".join([*lines, ""]))

    def compiled(self, *options: str) -> str | None:
        """What the build's C compiler prints for the header with these options. None if it fails."""
        result = self._run("c", self.start, *options)
        return None if result.status else result.out

    def hidden_from_cpp(self, functions: Sequence[str], constants: Sequence[str]) -> set[str]:
        """The names that C++ cannot use, such as those under `#ifndef __cplusplus`.

        Each name gets a probe under its own `#line`, so an error tells which one failed. If C++ refuses the whole
        header, a build will translate it, and so nothing is hidden.
        """
        probes = {name: f"\n#ifndef {name}\nusing ::{name};\n#endif\n" for name in functions}
        probes |= {
            name: f"auto value_ = ({name}); static_assert(std::is_scalar_v<decltype(value_)>);" for name in constants
        }
        start = [*(f"#include <{name}>" for name in ("type_traits", "stdbool.h", "stddef.h", "stdint.h")), *self.start]
        hidden: set[str] = set()
        while names := [name for name in probes if name not in hidden]:  # a compiler may stop at twenty errors
            lines = [
                f'#line 1 "{_PROBE}{i}"\nnamespace {_PROBE}{i} {{ {probes[name]} }}' for i, name in enumerate(names)
            ]
            messages = self._run("c++", [*start, *lines], "-std=gnu++17", "-fsyntax-only").errors
            found = {names[int(number)] for number in re.findall(rf"(?m)^{_PROBE}(\d+):\d+", messages)}
            if not found or (not hidden and self._run("c++", start, "-std=gnu++17", "-fsyntax-only").status):
                break
            hidden |= found
        return hidden

    def checked(self) -> Any:
        """Parses the header, and raises if it is not valid C.

        libclang stumbles over another compiler's own headers, such as immintrin.h. So that compiler has the last word.
        """
        unit = self.parse()
        errors = errors_of(unit)
        is_cut_short = any(diagnostic.severity > cindex.Diagnostic.Error for diagnostic in errors)
        if errors and (is_cut_short or self.compiled("-fsyntax-only") is None):
            hint = "add folders with -I and macros with -D, and list what must come first under `headers` in the rules"
            error = Error(f"'{self.header.name}' does not compile as C", hint=hint)
            errors.sort(key=lambda diagnostic: bool(diagnostic.location.is_in_system_header))
            error.faults += [Fault(_describe(diagnostic)) for diagnostic in errors[:SHOWN_ERRORS]]
            raise error
        return self._as_c23(unit) if errors else unit

    def _as_c23(self, unit: Any) -> Any:
        """Parses again as C23, and returns the better unit. A compiler that accepts more may default to C23."""
        self._clang_flags.append(_C23)
        retried = self.parse()
        if len(errors_of(retried)) < len(errors_of(unit)):
            return retried
        self._clang_flags.pop()
        return unit


def _describe(diagnostic: Any) -> str:
    at = diagnostic.location
    place = f"{at.file.name}:{at.line}:{at.column}: " if at.file and at.file.name != MAIN else ""
    return f"{place}{diagnostic.spelling}"
