"""Splits a compiler's output into its diagnostics, and picks those that are worth reading."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from cwrap.toolchain.environment import INCLUDE_FOLDER

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
# GCC and Clang write `file:line:column:`, and nvcc `file(line):`.
_HEADING = re.compile(
    r"(?P<file>\S.*?)(?::(?P<line>\d+)(?::\d+)?|\((?P<cuda_line>\d+)\)): "
    r"(?:fatal )?(?P<severity>error|warning)(?: #[\w-]+)?: (?P<message>.*)"
)
_INCLUDED_FROM = re.compile(r"(?:In file included| +) from .*:\d+[,:]$")
_CONTEXT = re.compile(r"\S.*?: (?:In |At |  +(?:recursively )?required |  +in )| +inlined from ")
_IN_FUNCTION = re.compile(r".*?: In (?:static )?(?:member )?function .*?(\w+)\(")
_FOLLOWS = re.compile(r"template argument \d+ is invalid")
_SYNTAX_ERROR = re.compile(r"expected |missing terminating|two or more data types|new types may not be defined")
_ABOUT_A_MEMBER = re.compile(r"calls/members\.h|CWRAP_(?:SET_|\w+_ITEM)|no member |items_of|is not declared as C has")
_PLACE = re.compile(r"^(?P<file>\S.*?):(?P<line>\d+):\d+: |at line (?P<cuda_line>\d+) of (?P<cuda_file>.*)$", re.M)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


@dataclass
class Diagnostic:
    """An error or a warning, with the lines that lead up to it and its notes."""

    file: str = ""
    line: int = 0
    message: str = ""
    is_error: bool = False
    function: str = ""  # the function in which it arose, which only GCC names
    lines: list[str] = field(default_factory=list)  # as printed, with any colour

    @property
    def text(self) -> str:
        return without_colour("\n".join(self.lines))

    @property
    def places(self) -> set[tuple[str, int]]:
        """The files and lines that it and its notes name, apart from those in cwrap's runtime."""
        found = {(self.file, self.line)}
        for place in _PLACE.finditer(self.text):
            found.add((place["file"] or place["cuda_file"], int(place["line"] or place["cuda_line"])))
        return {(file, line) for file, line in found if not file.startswith(str(INCLUDE_FOLDER))}

    @property
    def is_about_a_member(self) -> bool:
        """Whether it arose where a wrapper sets or reads a member of a struct."""
        return bool(_ABOUT_A_MEMBER.search(self.text))

    @property
    def is_syntax_error(self) -> bool:
        return self.is_error and bool(_SYNTAX_ERROR.match(self.message))


def parse(output: str) -> list[Diagnostic]:
    """Splits the output of GCC, Clang or nvcc into diagnostics.

    The first one returned has no location. It holds any lines before the first real diagnostic, and so the whole of an
    output in another format, such as a linker's.
    """
    found, function = [Diagnostic()], ""
    leading: list[str] = []  # lines such as "In file included from", which belong to whatever comes next
    for line in output.rstrip().splitlines():
        plain = without_colour(line)
        if heading := _HEADING.match(plain):
            number = int(heading["line"] or heading["cuda_line"])
            found.append(
                Diagnostic(heading["file"], number, heading["message"], heading["severity"] == "error", function)
            )
        elif _INCLUDED_FROM.match(plain) or _CONTEXT.match(plain):
            if entered := _IN_FUNCTION.match(plain):
                function = entered[1]
            elif plain.endswith("At global scope:"):
                function = ""
            leading.append(line)
            continue
        found[-1].lines += [*leading, line]
        leading = []
    found[-1].lines += leading
    return found


def up_to_syntax_error(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Drops what follows the first syntax error. The compiler has lost its place, so the rest is mostly noise."""
    for position, diagnostic in enumerate(diagnostics):
        if diagnostic.is_syntax_error:
            return diagnostics[: position + 1]
    return diagnostics


def once_for_each_member(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The C++ for a member names it several times, and so repeats each error about it, or adds others that follow."""
    kept, seen = [], set[tuple[str, int]]()
    for diagnostic in diagnostics:
        if seen and "<expression error>" in diagnostic.message:  # GCC's name for what it has already refused
            continue
        is_repeat = diagnostic.is_about_a_member or _FOLLOWS.match(diagnostic.message)
        if not is_repeat or not diagnostic.places <= seen:
            kept.append(diagnostic)
        if diagnostic.is_about_a_member:
            seen |= diagnostic.places
    return kept


def worth_reading(diagnostics: list[Diagnostic], work: Path) -> list[str]:
    """Returns the lines to show to the user.

    It leaves out errors that only follow from earlier ones, and the chains of #include through cwrap's own files.
    """
    kept = once_for_each_member(up_to_syntax_error(diagnostics))
    # An error in a prototype check recurs in the call itself, and there it points at the declaration's line.
    outside_checks = [diagnostic for diagnostic in kept if "CWRAP_CHECK_PROTOTYPE" not in diagnostic.text]
    if any(diagnostic.is_error for diagnostic in outside_checks):
        kept = outside_checks
    own_folders = (str(INCLUDE_FOLDER), str(work))
    return [
        line
        for diagnostic in kept
        for line in diagnostic.lines
        if not (_INCLUDED_FROM.match(without_colour(line)) and any(folder in line for folder in own_folders))
    ]
