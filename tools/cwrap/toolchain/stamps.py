"""Records what a file was made from, so that it is remade when any of that changes in content."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cwrap.toolchain.files import write_files

Fingerprints = dict[str, list[Any]]  # by path: what `stat` said, then a hash of the content
ABSENT = "absent"  # in place of what `stat` said, for a file that must not appear
_SHARED_LIBRARY = re.compile(r"/lib[^/]*\.(?:so(?:\.\d+)*|dylib)$")  # too large to hash, to save only a link


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _status(path: str) -> list[int]:
    status = os.stat(path)
    changed = (
        max(status.st_ctime_ns, status.st_mtime_ns) if os.name == "nt" else status.st_ctime_ns
    )  # there, it is birth
    return [status.st_size, status.st_mtime_ns, changed, status.st_ino]


def fingerprints(paths: Iterable[Path | str], read_at_ns: int) -> Fingerprints:
    """A file that has changed or gone since it was read gets one that never matches."""
    found: Fingerprints = {}
    for path in map(os.path.abspath, paths):
        try:
            status = _status(path)
            content = None if _SHARED_LIBRARY.search(path) else digest(Path(path).read_bytes())
            found[path] = [status, content] if status[2] <= read_at_ns else [None, None]
        except OSError:
            found[path] = [None, None]
    return found


def absences(paths: Iterable[str], sought_at_ns: int) -> Fingerprints:
    """For the places where a search found nothing. A file that has come since gets one that never matches."""
    found: Fingerprints = {}
    for path in map(os.path.abspath, paths):
        if not os.path.exists(path):
            found[path] = [ABSENT, None]
        elif os.path.isfile(path) and _status(path)[2] > sought_at_ns:
            found[path] = [None, None]
    return found


def _unchanged(path: str, status: list[int] | str | None, content: str | None) -> bool:
    if status == ABSENT:
        return not os.access(path, os.F_OK)
    return _status(path) == status or (content is not None and digest(Path(path).read_bytes()) == content)


class Stamp:
    def __init__(self, path: Path, recipe: list[str]) -> None:
        self.path, self.recipe = path, recipe

    def current(self) -> Fingerprints | None:
        """The recorded inputs, if neither they nor the recipe have changed."""
        try:
            recipe, inputs = json.loads(self.path.read_bytes())
            return inputs if recipe == self.recipe and all(_unchanged(p, *each) for p, each in inputs.items()) else None
        except (OSError, ValueError):
            return None

    def clear(self) -> None:
        if self.path.exists():  # a read-only file system refuses even to remove nothing
            self.path.unlink()

    def record(self, inputs: Fingerprints) -> None:
        write_files({self.path: json.dumps([self.recipe, inputs]).encode()})
