"""Turns what a compiler or a linker says into one clear error."""

from __future__ import annotations

import re
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.pipeline.output import BuildSettings
from cwrap.toolchain import diagnostic_blocks
from cwrap.toolchain.diagnostic_blocks import Diagnostic, without_colour
from cwrap.toolchain.environment import INCLUDE_FOLDER
from cwrap.toolchain.files import write_files

MOST_LINES = 40
_NO_HEADER = re.compile(r"^(.+?:\d+):\d+: fatal error: '?([^':\n]+)'?(?:: No such file| file not found)", re.MULTILINE)
_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library|library not found for) -l([^\s:]+)")
_NO_ARCHITECTURE = re.compile(r"Unsupported gpu architecture '(?:compute|sm)_(\w+)'")
_MACRO = re.compile(r"^(.*): note: (?:in expansion of|expanded from) macro ['‘](?!CWRAP_|_?Py)(\w+)", re.MULTILINE)
_PROBE = re.compile(r"CWRAP_CHECK_(?:QUALIFIED_)?PROTOTYPE\([^,]*, (?!function,)(\w+)")
_UNDECLARED = re.compile(r"error: (?:['‘](\w+)['’] was not declared|use of undeclared identifier '(\w+)')")


class ToolFailure(Error):
    """With all that the tool said."""

    said = ""

    def errors(self) -> list[Diagnostic]:
        """Without those that follow a syntax error."""
        diagnostics = diagnostic_blocks.up_to_syntax_error(diagnostic_blocks.parse(self.said))
        return [diagnostic for diagnostic in diagnostics if diagnostic.is_error]

    def failed_probes(self) -> set[str]:
        """The functions whose CWRAP_CHECK_PROTOTYPE it quotes."""
        return set(_PROBE.findall(self.said))

    def undeclared_names(self) -> set[str]:
        return {by_gcc or by_clang for by_gcc, by_clang in _UNDECLARED.findall(self.said)}


def _clashing_macro(said: str, work: Path) -> str | None:
    """A hint, if the first error comes of a user's macro inside cwrap's own code."""
    first = "\n".join(re.split(r"\n(?=.*\berror: )", f"\n{said}")[1:2])
    match = _MACRO.search(first)
    if not match or not any(str(folder) in first for folder in (work, INCLUDE_FOLDER)):
        return None
    return f"the macro '{match[2]}' has a name that the wrappers use: add `#undef {match[2]}` to `code`"


def missing_library(said: str, settings: BuildSettings) -> Error | None:
    if match := _NO_LIBRARY.search(said):
        at = next((getattr(name, "at", None) for name in settings.libraries if name == match[1]), None)
        hint = "install its development package, or add its folder to `library_dirs`"
        if (bare := re.sub(r"^(?:-l|lib)|\.(?:so|a)$", "", match[1])) != match[1]:
            hint = f"name it as for -l: `{bare}`"
        return Error(f"the library '{match[1]}' was not found", at, hint)
    return None


def failure(what: str, said: str, settings: BuildSettings, objects: Path) -> Error:
    """An output that is shown only in part goes whole into the folder `objects`."""
    if match := _NO_HEADER.search(said):
        if match[2] == "Python.h":
            return Error("Python's headers were not found", hint="install them; on Debian, the package python3-dev")
        hint = "install the library's development package, or add its folder to `include_dirs`"
        return Error(f"the header '{match[2]}' was not found (included at {match[1]})", hint=hint)
    if error := missing_library(said, settings):
        return error
    if match := _NO_ARCHITECTURE.search(said):
        at = next((getattr(each, "at", None) for each in settings.cuda.archs if match[1] in each), None)
        return Error(f"this nvcc cannot build for the architecture {match[1]}", at, "see `nvcc --list-gpu-arch`")
    lines = diagnostic_blocks.worth_reading(diagnostic_blocks.parse(said), objects.parent)
    if len(lines) > MOST_LINES:
        start = max(0, next((number for number, line in enumerate(lines) if "error: " in line), 0) - MOST_LINES // 4)
        lines = lines[start : start + MOST_LINES]
    if len(lines) < (total := len(said.rstrip().splitlines())):
        log = objects / f"{what.replace(' ', '-')}.log"
        write_files({log: said.encode()})
        lines.append(f"... all {total} lines are in {log}")
    failed = ToolFailure("\n".join([f"{what} failed:", *lines]), hint=_clashing_macro(said, objects.parent))
    failed.said = without_colour(said)
    return failed
