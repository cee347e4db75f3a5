"""Keeps the cache under its size, by dropping the entries that were used longest ago."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from pathlib import Path

import filelock

from cwrap.model.errors import Error

DEFAULT_SIZE = "2G"
STAMP = "load.json"  # in an entry: what its module was made from
_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
_ENTRY = re.compile(r".*-[0-9a-f]{24}")
_LOCK = "lock"  # in an entry. Every release locks this file, and it stays when the rest is dropped.
_USED = "used"  # in an entry: it holds the size, and has the time of the last use
_USERS = "cwrap-users"  # in the cache: for each process, a lock and a list of the entries that it has imported

_claims: set[Path] = set()
_own_lists: dict[Path, Path] = {}  # by cache
_held: list[filelock.BaseFileLock] = []


class _LifelongLock(filelock.FileLock):
    def __del__(self, *_: object) -> None:
        """A forked child that ends must not let go of its parent's."""


def size_limit() -> int:
    text = os.environ.get("CWRAP_CACHE_SIZE") or DEFAULT_SIZE
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG]?)(?:I?B)?", text.strip().upper())
    if not match:
        raise Error(f"CWRAP_CACHE_SIZE is '{text}', which is no size", hint="write it as 500M or 2G")
    return int(float(match[1]) * _UNITS[match[2]])


def lock_of(entry: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(entry / _LOCK)


def _measured(entry: Path) -> int:
    return sum(os.lstat(os.path.join(folder, name)).st_size for folder, _, names in os.walk(entry) for name in names)


def note_use(entry: Path, has_changed: bool) -> None:
    with contextlib.suppress(OSError):  # it may be read-only
        if has_changed:
            (entry / _USED).write_text(str(_measured(entry)))
        else:
            os.utime(entry / _USED)


def claim(entry: Path) -> None:
    """It is in use for as long as this process lives: its workers load the binary by its path."""
    cache = entry.parent
    _claims.add(entry)
    with contextlib.suppress(OSError):
        if cache not in _own_lists:
            _claimed(cache)  # which clears away what ended processes have left
            listing = cache / _USERS / f"{os.urandom(8).hex()}.list"
            listing.parent.mkdir(exist_ok=True)
            _held.append(_LifelongLock(listing.with_suffix(".lock"), thread_local=False))
            _held[-1].acquire()
            _own_lists[cache] = listing
        with _own_lists[cache].open("a", encoding="utf-8") as file:
            file.write(f"{entry.name}\n")


def _claim_after_fork() -> None:
    """The child may outlive its parent."""
    _own_lists.clear()
    for entry in list(_claims):
        claim(entry)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_claim_after_fork)


def _claimed(cache: Path) -> set[str]:
    names: set[str] = set()
    for listing in (cache / _USERS).glob("*.list"):
        lock = filelock.FileLock(listing.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except OSError:  # it is held, or another user's
            with contextlib.suppress(OSError):
                names.update(listing.read_text(encoding="utf-8").splitlines())
            continue
        lock.release()
        with contextlib.suppress(OSError):
            listing.unlink()
            listing.with_suffix(".lock").unlink()
    return names


def _is_entry(path: Path) -> bool:
    """The cache's folder may hold other things, which are not ours to drop."""
    is_marked = (path / _USED).is_file() or ((path / _LOCK).is_file() and (path / "objects").is_dir())
    return bool(_ENTRY.fullmatch(path.name)) and is_marked


def _empty(entry: Path) -> None:
    (entry / STAMP).unlink(missing_ok=True)  # first, so that half an entry never counts as current
    for part in sorted(entry.iterdir(), key=lambda each: each.name == _USED):
        if part.is_dir():
            shutil.rmtree(part)
        elif part.name != _LOCK:
            part.unlink()


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    with contextlib.suppress(OSError, ValueError):
        return (entry / _USED).stat().st_mtime, int((entry / _USED).read_text())
    with contextlib.suppress(OSError):
        return entry.stat().st_mtime, _measured(entry)
    return 0, 0


def keep_under(limit: int, newest: Path) -> None:
    """Never drops `newest`, an entry that is being built, or one that a living process has imported."""
    cache = newest.parent
    entries = {each: _last_use_and_size(each) for each in filter(_is_entry, cache.iterdir())}
    excess = sum(size for _, size in entries.values()) - limit
    spared = {newest.name, *_claimed(cache)}
    for entry in sorted(entries, key=entries.__getitem__):
        if excess <= 0:
            return
        if entry.name in spared:
            continue
        with contextlib.suppress(OSError), lock_of(entry).acquire(blocking=False):  # a Timeout is an OSError
            if entry.name not in _claimed(cache):  # as it may be by now
                _empty(entry)
                excess -= entries[entry][1]
