"""Records what a file was made from, so that it is remade when any of that changes in content.

A stamp is a JSON file beside a build's output. It holds a recipe, such as the command line, and a fingerprint of each
input. A fingerprint is the pair `[status, hash]`. The status from `stat` is a shortcut: while it is the same, the file
is not read. Once it differs the hash decides, so touching a file or checking it out again rebuilds nothing.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cwrap.toolchain.files import write_files

Fingerprints = dict[str, list[Any]]  # by absolute path
ABSENT = "absent"  # the status of a path at which no file may appear
_NEVER_MATCHES = [None, None]
# A shared library gets no hash. It may be huge, and the hash could save only a link.
_SHARED_LIBRARY = re.compile(r"/lib[^/]*\.(?:so(?:\.\d+)*|dylib)$")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _content_hash(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return digest(file.read())


def _last_change_ns(status: os.stat_result) -> int:
    """No tool can set ctime back, as one can mtime. On Windows, though, ctime is the time of creation."""
    return max(status.st_ctime_ns, status.st_mtime_ns) if os.name == "nt" else status.st_ctime_ns


def _summary(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, _last_change_ns(status), status.st_ino]


def fingerprints(paths: Iterable[Path | str], read_at_ns: int) -> Fingerprints:
    """Fingerprints the files that a step read.

    If a file has changed or gone since the step began, we cannot know what the step saw. Its fingerprint then never
    matches, so the step runs again next time.
    """
    found: Fingerprints = {}
    for path in map(os.path.abspath, paths):
        try:
            status = os.stat(path)
            content = None if _SHARED_LIBRARY.search(path) else _content_hash(path)
            found[path] = [_summary(status), content] if _last_change_ns(status) <= read_at_ns else _NEVER_MATCHES
        except OSError:
            found[path] = _NEVER_MATCHES
    return found


def absences(paths: Iterable[str], sought_at_ns: int) -> Fingerprints:
    """Fingerprints the places where a search found nothing. One where a file has appeared since never matches."""
    found: Fingerprints = {}
    for path in map(os.path.abspath, paths):
        if not os.access(path, os.F_OK):
            found[path] = [ABSENT, None]
        elif os.path.isfile(path) and _last_change_ns(os.stat(path)) > sought_at_ns:
            found[path] = _NEVER_MATCHES
    return found


def _is_unchanged(path: str, status: list[int] | str | None, content: str | None) -> bool:
    if status == ABSENT:
        return not os.access(path, os.F_OK)
    return _summary(os.stat(path)) == status or (content is not None and _content_hash(path) == content)


class Stamp:
    """The record of how one output was made."""

    def __init__(self, path: Path, recipe: list[str]) -> None:
        self.path, self.recipe = path, recipe

    def current(self) -> Fingerprints | None:
        """Returns the recorded inputs if the output is up to date, and None if they or the recipe have changed."""
        try:
            recipe, inputs = json.loads(self.path.read_bytes())
            is_current = recipe == self.recipe and all(
                _is_unchanged(path, *fingerprint) for path, fingerprint in inputs.items()
            )
        except (OSError, ValueError):
            return None
        return inputs if is_current else None

    def clear(self) -> None:
        """Marks the output as out of date. A step does this first, in case it is killed halfway."""
        if self.path.exists():  # a read-only file system refuses even to remove a file that is not there
            self.path.unlink()

    def record(self, inputs: Fingerprints) -> None:
        write_files({self.path: json.dumps([self.recipe, inputs]).encode()})
