"""Which declarations are the header's: its own, or for an umbrella header, its library's."""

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
    """`library` is its header. A header that only lists others also brings in those of its folder."""
    roots = [folder for folder in system_dirs if path.is_relative_to(folder)]
    if not any(map(library.is_relative_to, system_dirs)) or not roots:
        return not roots
    parts = path.relative_to(max(roots, key=lambda folder: len(folder.parts))).parts
    is_beside = library.parent not in system_dirs and path.is_relative_to(library.parent)
    return (is_beside and is_listed) or any(part.startswith(library.stem) for part in parts)


class Contents:
    def __init__(self, header: Header, unit: Any) -> None:
        placed = [(each, file_of(each)) for each in unit.cursor.get_children()]
        self.everything = [each for each, _ in placed]
        self.files = {header.path.resolve(): header.path.read_bytes()}
        self._declaring = {path for each, path in placed if kind_of(each) == "FUNCTION_DECL"}
        self._gather(header, unit)
        self.own = [each for each, path in placed if path in self.files]
        self.functions: dict[str, Any] = {}  # the first declaration of each
        for each in self.own:
            if kind_of(each) == "FUNCTION_DECL":
                self.functions.setdefault(each.spelling, each)
        by_file: dict[Path | None, list[Any]] = {}
        for each in self.functions.values():
            by_file.setdefault(file_of(each), []).append(each)
        self._comments = {path: Comments(text, by_file.get(path, [])) for path, text in self.files.items()}

    def _gather(self, header: Header, unit: Any) -> None:
        start = header.path.resolve()
        if start in self._declaring:
            return
        includes = [
            (_resolved(each.source.name), _resolved(each.include.name), each.location.offset)
            for each in unit.get_includes()
        ]
        self._add_library(start, includes, header.system_dirs)
        if self._declaring.isdisjoint(self.files):  # then it stands for the libraries that it includes
            for source, path, offset in includes:
                spelled = re.match(rb'[<"]([^>"]*)', self.files[start][offset:]) if source == start else None
                if spelled and not is_standard(spelled[1].decode(errors="replace")):
                    self.files[path] = path.read_bytes()
                    self._add_library(path, includes if path not in self._declaring else [], header.system_dirs)

    def _add_library(self, library: Path, includes: list[tuple[Path, Path, int]], system_dirs: list[Path]) -> None:
        for source, path, offset in includes:
            if source in self.files and path not in self.files:
                is_quoted = self.files[source].startswith(b'"', offset) and path.parent == source.parent
                if is_quoted or _is_part_of(library, path, system_dirs, source not in self._declaring):
                    self.files[path] = path.read_bytes()

    def doc(self, cursor: Any) -> str:
        path = file_of(cursor)
        text = self._comments[path].doc(cursor) if path in self._comments else ""
        return f"{text}\n" if "\n" in text else text

    def _text_of(self, cursor: Any) -> bytes:
        return self.files.get(file_of(cursor) or Path(), b"")

    def source(self, cursor: Any) -> str:
        text = self._text_of(cursor)
        end = text.find(b";", cursor.extent.end.offset)
        return text[cursor.extent.start.offset : end].decode(errors="replace")

    def _written_name(self, cursor: Any) -> str:
        match = _NAME.match(self._text_of(cursor), cursor.location.offset)
        return match[0].decode() if match else ""

    def public_names(self) -> dict[str, str]:
        """Each name by which C programs call a function, with the one that macros make of it."""
        macros: dict[str, str] = {}  # those without parameters
        for each in self.own:
            if kind_of(each) == "MACRO_DEFINITION":
                rest = self._text_of(each)[each.extent.start.offset : each.extent.end.offset]
                if not (body := rest.decode(errors="replace").removeprefix(each.spelling)).startswith("("):
                    macros[each.spelling] = re.sub(r"^\((\w+)\)$", r"\1", body.strip(" \t\r\n\\"))
        aliases: dict[str, list[str]] = {}
        for name, target in macros.items():
            for _ in range(len(macros)):
                if macros.get(target, target) == target:
                    break
                target = macros[target]
            if target != name and is_identifier(name):
                aliases.setdefault(target, []).append(name)
        written = {cname: self._written_name(each) for cname, each in self.functions.items()}
        defined = {each.spelling for each in self.everything if kind_of(each) == "MACRO_INSTANTIATION"}
        names: dict[str, str] = {}
        for cname, name in written.items():
            others = aliases.get(cname, [])
            if name != cname and name in defined and (name in others or name in cname):
                names[name] = cname
            elif not any(cname.startswith(each) for each in others):  # else it is a version of that one
                names.setdefault(cname, cname)
            names.update({each: cname for each in others if cname.startswith(each) or each[0] != "_"})
        return names
