"""Records what a file was made from, so that it is remade when any of that changes in content."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cwrap.toolchain.files import write_files

Fingerprints = dict[str, list[Any]]  # by path: what `stat` said, then a hash of the content


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _status(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def fingerprints(paths: Iterable[Path | str], read_at_ns: int) -> Fingerprints:
    """A file that has changed or gone since it was read gets one that never matches."""
    found: Fingerprints = {}
    for path in map(os.path.abspath, paths):
        try:
            status = _status(path)
            found[path] = [status, digest(Path(path).read_bytes())] if status[2] <= read_at_ns else [None, None]
        except OSError:
            found[path] = [None, None]
    return found


def _unchanged(path: str, status: list[int], content: str) -> bool:
    return _status(path) == status or digest(Path(path).read_bytes()) == content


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
        self.path.unlink(missing_ok=True)

    def record(self, inputs: Fingerprints) -> None:
        write_files({self.path: json.dumps([self.recipe, inputs]).encode()})
