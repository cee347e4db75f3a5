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
_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
_ENTRY = re.compile(r".*-[0-9a-f]{24}")  # the folder may hold other things, which are not ours to drop
_USED = "used"  # in an entry: it holds the size, and has the time of the last use
_USERS = "users"  # in the cache: for each process, a lock and a list of the entries that it has imported

_own_lists: dict[tuple[int, Path], tuple[Path, filelock.BaseFileLock]] = {}  # by process and cache


def size_limit() -> int:
    text = os.environ.get("CWRAP_CACHE_SIZE") or DEFAULT_SIZE
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG]?)(?:I?B)?", text.strip().upper())
    if not match:
        raise Error(f"CWRAP_CACHE_SIZE is '{text}', which is no size", hint="write it as 500M or 2G")
    return int(float(match[1]) * _UNITS[match[2]])


def lock_of(path: Path) -> filelock.BaseFileLock:
    """It lies beside the path, which can therefore be removed while it is held."""
    return filelock.FileLock(path.with_name(f"{path.name}.lock"), thread_local=False)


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
    key = os.getpid(), entry.parent
    with contextlib.suppress(OSError):
        if key not in _own_lists:
            listing = entry.parent / _USERS / f"{os.urandom(8).hex()}.list"
            listing.parent.mkdir(exist_ok=True)
            lock = lock_of(listing)
            lock.acquire()
            _own_lists[key] = listing, lock
        with _own_lists[key][0].open("a", encoding="utf-8") as file:
            file.write(f"{entry.name}\n")


def _claimed(cache: Path) -> set[str]:
    names: set[str] = set()
    for listing in (cache / _USERS).glob("*.list"):
        lock = lock_of(listing)
        with contextlib.suppress(OSError):
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                names.update(listing.read_text(encoding="utf-8").splitlines())
                continue
            lock.release()  # its process has ended
            listing.unlink()
            Path(lock.lock_file).unlink()
    return names


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    with contextlib.suppress(OSError, ValueError):
        return (entry / _USED).stat().st_mtime, int((entry / _USED).read_text())
    with contextlib.suppress(OSError):
        return entry.stat().st_mtime, _measured(entry)
    return 0, 0


def keep_under(limit: int, newest: Path) -> None:
    """Never drops `newest`, an entry that is being built, or one that a living process has imported."""
    cache = newest.parent
    entries = {
        each: _last_use_and_size(each) for each in cache.iterdir() if _ENTRY.fullmatch(each.name) and each.is_dir()
    }
    excess = sum(size for _, size in entries.values()) - limit
    spared = {newest.name, *_claimed(cache)}
    for entry in sorted(entries, key=entries.__getitem__):
        if excess <= 0:
            return
        if entry.name in spared:
            continue
        with contextlib.suppress(OSError), lock_of(entry).acquire(blocking=False):  # a Timeout is an OSError
            if entry.name not in _claimed(cache):  # as it may be by now
                (entry / "load.json").unlink(missing_ok=True)  # so that half an entry never counts as current
                shutil.rmtree(entry)
                excess -= entries[entry][1]
