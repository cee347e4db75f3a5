"""Follows `#include` through a module's own folders, reading each file once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

SYSTEM_FOLDERS = (Path("/usr/local/include"), Path("/usr/include"))
_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)[">]')


def find_header(name: str, folders: Iterable[Path]) -> Path | None:
    return next(((folder / name).resolve() for folder in folders if (folder / name).is_file()), None)


def included_names(text: str) -> list[str]:
    return _INCLUDE.findall(text)


class HeaderFiles:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders  # the module's own
        self._texts: dict[Path, str] = {}

    def find(self, name: str) -> Path | None:
        return find_header(name, [*self.folders, *SYSTEM_FOLDERS])

    def text(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = path.read_text(errors="replace")
        return self._texts[path]

    def with_includes(self, files: Iterable[Path]) -> dict[Path, str]:
        """The text of the files, and of every header that they reach in the module's own folders."""
        found: dict[Path, str] = {}
        waiting = list(files)
        for path in waiting:
            if path in found:
                continue
            found[path] = self.text(path)
            is_own = path.suffix != ".h" or any(path.is_relative_to(folder) for folder in self.folders)
            folders = [path.parent, *self.folders] if is_own else self.folders
            waiting += filter(None, (find_header(name, folders) for name in _INCLUDE.findall(found[path])))
        return found

    def library_parts(self, headers: Iterable[Path]) -> Iterator[str]:
        """The text of what installed headers include of their own libraries, as sodium.h does sodium/core.h."""
        for header in headers:
            waiting = [header]
            for path in waiting:
                text = self.text(path)
                yield text
                for name in _INCLUDE.findall(text):
                    is_own = f'"{name}"' in text or name.partition("/")[0] in (header.stem, header.parent.name)
                    found = find_header(name, [path.parent, *SYSTEM_FOLDERS]) if is_own else None
                    if found and found not in waiting:
                        waiting.append(found)
