"""Turns the output of a compiler or a linker that failed into one clear error."""

from __future__ import annotations

import re
from pathlib import Path

from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error
from cwrap.toolchain import diagnostic_blocks
from cwrap.toolchain.diagnostic_blocks import Diagnostic, without_colour
from cwrap.toolchain.environment import INCLUDE_FOLDER
from cwrap.toolchain.files import write_files

MOST_LINES = 40
_NO_HEADER = re.compile(r"^(.+?:\d+):\d+: fatal error: '?([^':\n]+)'?(?:: No such file| file not found)", re.MULTILINE)
_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library|library not found for) -l([^\s:]+)")
_NO_ARCHITECTURE = re.compile(r"Unsupported gpu architecture '(?:compute|sm)_(\w+)'")
_MACRO_EXPANSION = re.compile(
    r"^(.*): note: (?:in expansion of|expanded from) macro ['‘](?!CWRAP_|_?Py)(\w+)", re.MULTILINE
)
_PROTOTYPE_CHECK = re.compile(r"CWRAP_CHECK_(?:QUALIFIED_)?PROTOTYPE\([^,]*, (?!function,)(\w+)")
_UNDECLARED = re.compile(r"error: (?:['‘](\w+)['’] was not declared|use of undeclared identifier '(\w+)')")


class ToolFailure(Error):
    """A compiler or a linker failed, for a reason that only its own messages explain."""

    output = ""  # all that the tool printed, of which the message may show only a part

    def errors(self) -> list[Diagnostic]:
        """The errors in the output, up to the first syntax error."""
        diagnostics = diagnostic_blocks.up_to_syntax_error(diagnostic_blocks.parse(self.output))
        return [diagnostic for diagnostic in diagnostics if diagnostic.is_error]

    def failed_prototype_checks(self) -> set[str]:
        """The names of the functions whose prototype check the output quotes."""
        return set(_PROTOTYPE_CHECK.findall(self.output))

    def undeclared_names(self) -> set[str]:
        """The names that the compiler says are not declared."""
        return {by_gcc or by_clang for by_gcc, by_clang in _UNDECLARED.findall(self.output)}


def _clashing_macro(output: str, work: Path) -> str | None:
    """Returns a hint if the first error arose because a user's macro was expanded inside cwrap's own code."""
    errors = re.split(r"\n(?=.*\berror: )", f"\n{output}")[1:]
    first = errors[0] if errors else ""
    match = _MACRO_EXPANSION.search(first)
    if not match or not any(str(folder) in first for folder in (work, INCLUDE_FOLDER)):
        return None
    return f"the macro '{match[2]}' has a name that the wrappers use: add `#undef {match[2]}` to `code`"


def missing_library(output: str, settings: BuildSettings) -> Error | None:
    """Returns an error at the entry of `libraries`, if the linker says that it cannot find one."""
    if match := _NO_LIBRARY.search(output):
        at = next((getattr(name, "at", None) for name in settings.libraries if name == match[1]), None)
        hint = "install its development package, or add its folder to `library_dirs`"
        if (bare := re.sub(r"^(?:-l|lib)|\.(?:so|a)$", "", match[1])) != match[1]:
            hint = f"name it as for -l: `{bare}`"
        return Error(f"the library '{match[1]}' was not found", at, hint)
    return None


def failure(step: str, output: str, settings: BuildSettings, objects: Path) -> Error:
    """Makes the error for a failed step, such as "compiling m.cpp".

    A missing header, library or architecture gets a message of its own. Otherwise the error quotes the tool. If it
    shortens the output, it saves the whole in the folder `objects`.
    """
    if match := _NO_HEADER.search(output):
        if match[2] == "Python.h":
            return Error("Python's headers were not found", hint="install them; on Debian, the package python3-dev")
        hint = "install the library's development package, or add its folder to `include_dirs`"
        return Error(f"the header '{match[2]}' was not found (included at {match[1]})", hint=hint)
    if error := missing_library(output, settings):
        return error
    if match := _NO_ARCHITECTURE.search(output):
        at = next((getattr(arch, "at", None) for arch in settings.cuda.archs if match[1] in arch), None)
        return Error(f"this nvcc cannot build for the architecture {match[1]}", at, "see `nvcc --list-gpu-arch`")
    lines = diagnostic_blocks.worth_reading(diagnostic_blocks.parse(output), objects.parent)
    if len(lines) > MOST_LINES:
        first_error = next((number for number, line in enumerate(lines) if "error: " in line), 0)
        start = max(0, first_error - MOST_LINES // 4)
        lines = lines[start : start + MOST_LINES]
    if len(lines) < (total := len(output.rstrip().splitlines())):
        log = objects / f"{step.replace(' ', '-')}.log"
        write_files({log: output.encode()})
        lines.append(f"... all {total} lines are in {log}")
    failed = ToolFailure("\n".join([f"{step} failed:", *lines]), hint=_clashing_macro(output, objects.parent))
    failed.output = without_colour(output)
    return failed
