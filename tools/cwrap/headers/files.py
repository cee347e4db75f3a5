"""Finds and reads C and C++ files, and lists every file that one may include, whatever its `#if`s decide."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cwrap.model.text import LITERAL_OR_COMMENT, bare_code

SYSTEM_FOLDERS = (Path("/usr/local/include"), Path("/usr/include"))
INCLUDE_KEYWORDS = ("include", "include_next", "import")
_LITERAL_OR_COMMENT = re.compile(LITERAL_OR_COMMENT)
_DIRECTIVE = re.compile(r"^[ \t\f]*#[ \t]*(\w+)(.*)", re.MULTILINE)
_HEADER_NAME = re.compile(r'"([^"]+)"|<([^>]+)>')
_LINKAGE = re.compile(r'(extern\s*"C|\b__BEGIN_DECLS\b)|' + LITERAL_OR_COMMENT)


class Directive(NamedTuple):
    """A line for the preprocessor, with the code that follows it up to the next such line."""

    keyword: str  # such as "include"; empty for the code before a file's first directive
    operand: str  # the rest of the line
    following_code: str


class HeaderName(NamedTuple):
    """What an `#include` names."""

    name: str
    is_quoted: bool  # rather than in angle brackets

    @staticmethod
    def parse(operand: str) -> HeaderName | None:
        """Returns None for a computed include, such as `#include CONFIG_HEADER`."""
        match = _HEADER_NAME.match(operand)
        return HeaderName(match[1] or match[2], bool(match[1])) if match else None


def _keep_plain_literal(match: re.Match[str]) -> str:
    """Comments and raw strings become a space, since a line inside either can look like a directive."""
    return match[0] if match[0][0] in "\"'" else " "


class SourceFile:
    """The text of a header or a source, in the forms that the searches need. Each form is made once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8-sig", errors="replace")

    @cached_property
    def code(self) -> str:
        """The text without its comments and literals."""
        return bare_code(self.text)

    @cached_property
    def directives(self) -> list[Directive]:
        text = _LITERAL_OR_COMMENT.sub(_keep_plain_literal, self.text.replace("\\\n", ""))
        start, *parts = _DIRECTIVE.split(text)
        found = map(Directive, parts[0::3], map(str.strip, parts[1::3]), parts[2::3])
        return [Directive("", "", start), *found]

    @cached_property
    def include_operands(self) -> list[str]:
        return [directive.operand for directive in self.directives if directive.keyword in INCLUDE_KEYWORDS]

    @cached_property
    def states_linkage(self) -> bool:
        """Whether the file says `extern "C"` or `extern "C++"` itself."""
        return any(match[1] for match in _LINKAGE.finditer(self.text))


def joined_code(files: Iterable[SourceFile]) -> str:
    return "\n".join(file.code for file in files)


def as_definition(define: str) -> str:
    """Turns `NAME=value`, an item of `defines`, into what would follow `#define`."""
    name, has_value, value = define.partition("=")
    return f"{name} {value if has_value else 1}"


class HeaderFiles:
    """Finds headers as the module's compiler would, and reads each file once."""

    def __init__(self, folders: Sequence[Path], defines: Sequence[str] = ()) -> None:
        self.folders = folders  # the module's own, as opposed to the system's
        self.definitions = [as_definition(define) for define in defines]
        self._files: dict[Path, SourceFile] = {}

    def read(self, path: Path) -> SourceFile:
        if path not in self._files:
            self._files[path] = SourceFile(path)
        return self._files[path]

    def _search(self, name: str, folders: Iterable[Path]) -> SourceFile | None:
        for folder in folders:
            if (folder / name).is_file():
                return self.read((folder / name).resolve())
        return None

    def find(self, name: str) -> SourceFile | None:
        """Looks in the module's own folders, and then in the system's."""
        return self._search(name, [*self.folders, *SYSTEM_FOLDERS])

    def find_own(self, name: str) -> SourceFile | None:
        return self._search(name, self.folders)

    def find_own_include(self, header: HeaderName, includer: SourceFile) -> SourceFile | None:
        """Finds an included file that belongs to the module. The neighbours of an installed header do not."""
        path = includer.path
        is_own = path.suffix != ".h" or any(path.is_relative_to(folder) for folder in self.folders)
        return self._search(header.name, [path.parent, *self.folders] if is_own else self.folders)

    def find_library_include(self, header: HeaderName, includer: SourceFile, top: SourceFile) -> SourceFile | None:
        """Finds an included file of the same library as `top`, as sodium/core.h is for sodium.h."""
        if header.is_quoted or header.name.partition("/")[0] in (top.path.stem, top.path.parent.name):
            return self._search(header.name, [includer.path.parent, *SYSTEM_FOLDERS])
        return None

    def with_includes(self, roots: Iterable[SourceFile]) -> list[SourceFile]:
        """The files, followed by every file of the module's own that they may include."""
        return self._reachable(roots, library=None)

    def with_library(self, header: SourceFile) -> list[SourceFile]:
        """Like `with_includes`, but also follows an installed header into the rest of its library."""
        return self._reachable([header], library=header)

    def _reachable(self, roots: Iterable[SourceFile], library: SourceFile | None) -> list[SourceFile]:
        """Follows every #include, in every branch. With `library`, also follows those into that header's library."""
        found = list(dict.fromkeys(roots))
        computed: list[tuple[SourceFile, str]] = []  # each computed include, with the file that has it

        def follow(header: HeaderName, includer: SourceFile) -> None:
            file = self.find_own_include(header, includer)
            if file is None and library:
                file = self.find_library_include(header, includer, library)
            if file and file not in found:
                found.append(file)

        for file in found:  # the list grows as we go
            for operand in file.include_operands:
                if header := HeaderName.parse(operand):
                    follow(header, file)
                else:
                    computed.append((file, operand))
            if file is found[-1]:  # any file so far may define the macro that a computed include names
                for includer, operand in computed:
                    for header in self._computed_names(operand, found):
                        follow(header, includer)
        return found

    def _computed_names(self, operand: str, files: Sequence[SourceFile]) -> list[HeaderName]:
        """The headers that `#include operand` may mean, by the macros of these files and of `defines`."""
        from cwrap.headers.macros import possible_expansions  # pcpp is slow to import, and rarely needed

        directives = (directive for file in files for directive in file.directives)
        definitions = [directive.operand for directive in directives if directive.keyword == "define"]
        expansions = possible_expansions(operand, [*self.definitions, *definitions])
        return list(filter(None, map(HeaderName.parse, expansions)))
