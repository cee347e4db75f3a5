"""Decides which declarations belong to the imported header, out of all that it includes.

A header that declares functions stands for itself. An umbrella header, such as sodium.h, declares none, and stands for
the headers of its library.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from cwrap.dialect.preprocessed import is_standard
from cwrap.importer.parsing.clang_types import kind_of
from cwrap.importer.parsing.comments import Comments
from cwrap.importer.parsing.locating import Header
from cwrap.model.text import is_identifier

_NAME = re.compile(rb"\w+")


@cache
def _resolved(name: str) -> Path:
    return Path(name).resolve()


def file_of(cursor: Any) -> Path | None:
    file = cursor.location.file
    return _resolved(file.name) if file else None


def _is_part_of(library: Path, path: Path, system_dirs: list[Path], is_listed: bool) -> bool:
    """Whether the header at `path` belongs to the same library as the header `library`.

    `is_listed` says that a header without functions includes it. Sharing the library's folder is then enough.
    """
    roots = [folder for folder in system_dirs if path.is_relative_to(folder)]
    if not any(map(library.is_relative_to, system_dirs)) or not roots:
        return not roots
    parts = path.relative_to(max(roots, key=lambda folder: len(folder.parts))).parts
    is_beside = library.parent not in system_dirs and path.is_relative_to(library.parent)
    return (is_beside and is_listed) or any(part.startswith(library.stem) for part in parts)


class HeaderContents:
    """The files, declarations and comments of the imported header."""

    def __init__(self, header: Header, unit: Any) -> None:
        placed = [(cursor, file_of(cursor)) for cursor in unit.cursor.get_children()]
        self.everything = [cursor for cursor, _ in placed]
        self.not_utf8: set[str] = set()  # the files in whose comments `doc` has met other bytes
        self.files = {header.path.resolve(): header.path.read_bytes()}
        self._files_with_functions = {path for cursor, path in placed if kind_of(cursor) == "FUNCTION_DECL"}
        self._gather(header, unit)
        self.own = [cursor for cursor, path in placed if path in self.files]
        self.functions: dict[str, Any] = {}  # the first declaration of each
        for cursor in self.own:
            if kind_of(cursor) == "FUNCTION_DECL":
                self.functions.setdefault(cursor.spelling, cursor)
        by_file: dict[Path | None, list[Any]] = {}
        for cursor in self.functions.values():
            by_file.setdefault(file_of(cursor), []).append(cursor)
        self._comments = {path: Comments(text, by_file.get(path, [])) for path, text in self.files.items()}
        self._other_comments: dict[Path, Comments] = {}

    def _gather(self, header: Header, unit: Any) -> None:
        """If the header is an umbrella, adds the headers that it stands for to `files`."""
        start = header.path.resolve()
        if start in self._files_with_functions:
            return
        includes = [
            (_resolved(include.source.name), _resolved(include.include.name), include.location.offset)
            for include in unit.get_includes()
        ]
        self._add_library(start, includes, header.system_dirs)
        if self._files_with_functions.isdisjoint(self.files):  # then it stands for the libraries that it includes
            for source, path, offset in includes:
                spelled = re.match(rb'[<"]([^>"]*)', self.files[start][offset:]) if source == start else None
                if spelled and not is_standard(spelled[1].decode(errors="replace")):
                    self.files[path] = path.read_bytes()
                    self._add_library(
                        path, includes if path not in self._files_with_functions else [], header.system_dirs
                    )

    def _add_library(self, library: Path, includes: list[tuple[Path, Path, int]], system_dirs: list[Path]) -> None:
        """Adds the included headers that belong to `library`. An include is a file, its target, and an offset."""
        for source, path, offset in includes:
            if source in self.files and path not in self.files:
                is_quoted = self.files[source].startswith(b'"', offset) and path.parent == source.parent
                if is_quoted or _is_part_of(library, path, system_dirs, source not in self._files_with_functions):
                    self.files[path] = path.read_bytes()

    def doc(self, cursor: Any) -> str:
        """The comment of a declaration, as a docstring."""
        path = file_of(cursor)
        text = self._comments[path].doc(cursor) if path in self._comments else ""
        if path and "\ufffd" in text and "\ufffd".encode() not in self.files[path]:
            self.not_utf8.add(path.name)
        return f"{text}\n" if "\n" in text else text

    def member_comment(self, field: Any) -> str:
        """The comment of a struct's member. The struct may come from another header."""
        path = file_of(field)
        if path and path not in self._comments and path not in self._other_comments:
            self._other_comments[path] = Comments(path.read_bytes(), [])
        return (self._comments.get(path) or self._other_comments[path]).of_member(field) if path else ""

    def _text_of(self, cursor: Any) -> bytes:
        return self.files.get(file_of(cursor) or Path(), b"")

    def source(self, cursor: Any) -> str:
        """The text of a declaration up to its semicolon, with any comments inside it."""
        text = self._text_of(cursor)
        end = text.find(b";", cursor.extent.end.offset)
        return text[cursor.extent.start.offset : end].decode(errors="replace")

    def _written_name(self, cursor: Any) -> str:
        """The word at the place of a function's name. It differs from libclang's if a macro has renamed it."""
        match = _NAME.match(self._text_of(cursor), cursor.location.offset)
        return match[0].decode() if match else ""

    def public_names(self) -> dict[str, str]:
        """Maps each name by which C programs call a function to the function's real name.

        They differ under a macro such as zlib's `#define gzopen gzopen64`.
        """
        macros: dict[str, str] = {}  # those without parameters
        for cursor in self.own:
            if kind_of(cursor) == "MACRO_DEFINITION":
                rest = self._text_of(cursor)[cursor.extent.start.offset : cursor.extent.end.offset]
                if not (body := rest.decode(errors="replace").removeprefix(cursor.spelling)).startswith("("):
                    macros[cursor.spelling] = re.sub(r"^\((\w+)\)$", r"\1", body.strip(" \t\r\n\\"))
        aliases: dict[str, list[str]] = {}  # the macros that end up at each name
        for name, target in macros.items():
            for _ in range(len(macros)):  # bounded, since macros may form a cycle
                if macros.get(target, target) == target:
                    break
                target = macros[target]
            if target != name and is_identifier(name):
                aliases.setdefault(target, []).append(name)
        written = {cname: self._written_name(cursor) for cname, cursor in self.functions.items()}
        defined = {cursor.spelling for cursor in self.everything if kind_of(cursor) == "MACRO_INSTANTIATION"}
        names: dict[str, str] = {}
        for cname, name in written.items():
            others = aliases.get(cname, [])
            if name != cname and name in defined and (name in others or name in cname):
                names[name] = cname
            elif not any(cname.startswith(alias) for alias in others):  # else it is a version of that one
                names.setdefault(cname, cname)
            names.update({alias: cname for alias in others if cname.startswith(alias) or alias[0] != "_"})
        return names
