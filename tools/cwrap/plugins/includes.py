"""Follows `#include` through a module's own folders."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)[">]')


def find_header(name: str, folders: Iterable[Path]) -> Path | None:
    return next(((folder / name).resolve() for folder in folders if (folder / name).is_file()), None)


def with_includes(files: Iterable[Path], folders: Sequence[Path]) -> dict[Path, str]:
    """The text of the files, and of every header that they reach in `folders`."""
    found: dict[Path, str] = {}
    waiting = list(files)
    for path in waiting:
        if path not in found:
            found[path] = path.read_text(errors="replace")
            near = (
                [path.parent] if any(path.is_relative_to(folder) for folder in folders) or path.suffix != ".h" else []
            )
            waiting += filter(None, (find_header(name, [*near, *folders]) for name in _INCLUDE.findall(found[path])))
    return found


def library_parts(header: Path, folders: Sequence[Path]) -> Iterator[str]:
    """The text of what an installed header includes of its own library, as sodium.h does sodium/core.h."""
    waiting = [header]
    for path in waiting:
        text = path.read_text(errors="replace")
        yield text
        for name in _INCLUDE.findall(text):
            is_own = f'"{name}"' in text or name.partition("/")[0] in (header.stem, header.parent.name)
            if is_own and (found := find_header(name, [path.parent, *folders])) and found not in waiting:
                waiting.append(found)
