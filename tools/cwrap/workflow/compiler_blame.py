"""Finds who wrote the C++ that a compiler refuses: a plugin, or a header whose last declaration is unfinished."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Fault
from cwrap.model.location import Location, Source, Text
from cwrap.model.text import bare_code, names_in
from cwrap.pipeline.entries import Entry
from cwrap.pipeline.plan import Plan
from cwrap.targets.listing import Listing, Traced
from cwrap.toolchain.diagnostic_blocks import Diagnostic
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage

_QUOTED_NAME = re.compile(r"""['‘"](\w+)['’"]""")
_PLACEHOLDER = re.compile(r"\$\{?\w+\}?")
_FILLERS = ("", "#undef restrict", "#endif")  # what may stand between a header and the next declaration


class Line(NamedTuple):
    """One line of a generated file."""

    text: str
    statement: Statement | None  # None for a line of the target's template
    offset: int = 0  # the number of this line within its statement


def _lines(listing: Listing) -> list[Line]:
    """Splits a generated file into lines, and notes which statement made each."""
    lines: list[Line] = []
    unfinished = ""
    for piece in listing.pieces:
        *whole, unfinished = (unfinished + piece).split("\n")
        statement = piece.statement if isinstance(piece, Traced) else None
        lines += [Line(text, statement, offset) for offset, text in enumerate(whole)]
    return lines


def _place_in_plugin(entry: Entry, code: str) -> Location | None:
    """Finds a piece of C++ in a plugin's Python source. If it is not there verbatim, finds the plugin's class."""
    try:
        path = Path(inspect.getsourcefile(type(entry.plugin)) or "")
        source = Source(path, path.read_text(encoding="utf-8"))
    except (OSError, TypeError, UnicodeDecodeError):  # The plugin has no file, as in a notebook.
        return entry.at
    for wanted in filter(None, (code.strip(), f"class {entry.name}")):
        for number, line in enumerate(source.lines, 1):
            if wanted in line:
                return Location(source, number, line.index(wanted) + 1)
    return entry.at


class Blame:
    """Traces errors in the generated files of one module back to their authors."""

    def __init__(self, plan: Plan, listings: Mapping[str, Listing]) -> None:
        self._out = plan.out
        self._files = {name: _lines(listing) for name, listing in listings.items()}
        self._plugins = {entry.name: entry for entry in plan.outside_plugins}

    def _generated_file(self, error: Diagnostic) -> list[Line]:
        """The lines of the file that the error names, or no lines if cwrap did not generate that file."""
        path = Path(error.file)
        lines = self._files.get(path.name, []) if path.parent.name == "src" else []
        return lines if 0 < error.line <= len(lines) else []

    def _suspects(self, error: Diagnostic) -> list[Line]:
        """The generated lines that may have caused an error.

        An error may point at a line of the declaration, from which several statements were made. The first name that
        the message quotes then helps to choose among them.
        """
        if lines := self._generated_file(error):
            return [lines[error.line - 1]]
        found = []
        for line in (line for lines in self._files.values() for line in lines):
            statement = line.statement
            if not statement or not statement.blames_declaration or not statement.at:
                continue
            if (str(statement.at.source.path), statement.blamed_line(line.offset)) == (error.file, error.line):
                found.append(line)
        quoted = set(_QUOTED_NAME.findall(error.message)[:1])
        return [line for line in found if quoted & names_in(line.text)] or found

    def _author(self, line: Line) -> tuple[str, str] | None:
        """Returns the third-party plugin that wrote a line, and the C++ as that plugin spelled it."""
        statement = line.statement
        if statement and statement.author in self._plugins and not isinstance(statement.user_code, Text):
            parts = [part for part in statement.user_code.split("\n") if part.strip() and part.strip() in line.text]
            return statement.author, max(parts, key=len, default="")
        for plugin, template in self._type_templates():
            if re.search(".+".join(map(re.escape, _PLACEHOLDER.split(template))), line.text):
                return plugin, template
        return None

    def _type_templates(self) -> Iterator[tuple[str, str]]:
        """Yields each third-party plugin with each line of C++ in the `Type`s that it supplies.

        A built-in prints those lines, so their statements do not name the real author.
        """
        for plugin, spec in self._out.ctx.types.custom:
            for code in (spec.check, spec.unpack, spec.pack, spec.allocate) if plugin in self._plugins else ():
                lines = (line.strip() for line in (code or "").split("\n"))
                yield from ((plugin, line) for line in lines if names_in(_PLACEHOLDER.sub("", line)))

    def in_plugin(self, error: Diagnostic) -> Fault | None:
        """Returns a fault in a plugin's source, if every line that may have caused the error is that plugin's."""
        written = (plugin for name, (_, plugin) in self._out.files.items() if error.file.endswith(f"/src/{name}"))
        authors: list[tuple[str, str] | None] = [(plugin, "") for plugin in written]
        authors = authors or list(map(self._author, self._suspects(error)))
        if not authors or not authors[0] or any(not author or author[0] != authors[0][0] for author in authors):
            return None
        plugin, code = authors[0]
        if plugin not in self._plugins:
            return None
        return Fault(
            f"the C++ of the plugin {plugin} does not compile: {error.message}",
            _place_in_plugin(self._plugins[plugin], code),
            "`cwrap show --trace` prints the wrappers, with the plugin that wrote each line",
        )

    def unfinished(self, error: Diagnostic) -> Fault | None:
        """Returns a fault at a header or at `code` if its last `;` seems to be missing.

        The compiler reports that as a syntax error in the generated line that follows.
        """
        earlier = self._generated_file(error)[: error.line - 1] if error.is_syntax_error else []
        previous = next((line for line in reversed(earlier) if bare_code(line.text).strip() not in _FILLERS), None)
        statement = previous.statement if previous else None
        if not statement or statement.stage is not Stage.FILE_SCOPE or not statement.blames_declaration:
            return None
        what = statement.code.removeprefix("#include ") if statement.code.startswith("#include ") else "this code"
        return Fault(
            f"the last declaration in {what} is not finished", statement.at, "look for a missing `;` at its end"
        )
