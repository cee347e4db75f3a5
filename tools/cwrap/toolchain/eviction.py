"""Keeps the cache under its size limit, by emptying the entries that were used longest ago.

Two kinds of entry are spared. One that is being built has its lock held. One that a running process has imported is
"claimed": the process lists it in a file under `cwrap-users/`, and holds that file's lock until it ends. So a list
whose lock is free was left by a process that has ended, and no longer counts.
"""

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
_ENTRY_NAME = re.compile(r".*-[0-9a-f]{24}")
_CLAIMS_FOLDER = "cwrap-users"

# Files in an entry:
STAMP = "load.json"  # says what the published module was made from
_LOCK = "lock"  # stays when the entry is emptied, since another process may be waiting for it
_USED = "used"  # holds the entry's size in bytes, and has the time of its last use

_own_claims: set[Path] = set()  # the entries that this process has imported
_own_lists: dict[Path, Path] = {}  # for each cache, the file in which this process lists them
_own_locks: list[filelock.BaseFileLock] = []  # the locks of those files, which are never released


class _LifelongLock(filelock.FileLock):
    def __del__(self, *_: object) -> None:
        """Does not release the lock, since a forked child that ends would release its parent's too."""


def size_limit() -> int:
    """The size in bytes that CWRAP_CACHE_SIZE allows."""
    text = os.environ.get("CWRAP_CACHE_SIZE") or DEFAULT_SIZE
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMG]?)(?:I?B)?", text.strip().upper())
    if not match:
        raise Error(f"CWRAP_CACHE_SIZE is '{text}', which is no size", hint="write it as 500M or 2G")
    return int(float(match[1]) * _UNITS[match[2]])


def lock_of(entry: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(entry / _LOCK)


def note_use(entry: Path) -> None:
    """Marks a folder as an entry that was used just now. A read-only cache stays as it is."""
    with contextlib.suppress(OSError):
        (entry / _USED).touch()


def note_size(entry: Path) -> None:
    """Stores the entry's size, so that eviction need not walk through the whole cache after each build."""
    with contextlib.suppress(OSError):
        (entry / _USED).write_text(str(_measure(entry)))


def claim(entry: Path) -> None:
    """Protects an entry until this process ends. Its workers may yet load the module by its path, from a pickle."""
    cache = entry.parent
    _own_claims.add(entry)
    with contextlib.suppress(OSError):
        if cache not in _own_lists:
            _claimed_entries(cache)  # called here to delete the lists of processes that have ended
            own_list = cache / _CLAIMS_FOLDER / f"{os.urandom(8).hex()}.list"
            own_list.parent.mkdir(exist_ok=True)
            _own_locks.append(_LifelongLock(own_list.with_suffix(".lock"), thread_local=False))
            _own_locks[-1].acquire()
            _own_lists[cache] = own_list
        with _own_lists[cache].open("a", encoding="utf-8") as file:
            file.write(f"{entry.name}\n")


def keep_under(limit: int, newest: Path) -> None:
    """Empties old entries until the cache fits in `limit` bytes. The entry `newest` is always kept."""
    cache = newest.parent
    usage = {entry: _last_use_and_size(entry) for entry in cache.iterdir() if _is_entry(entry)}
    excess = sum(size for _, size in usage.values()) - limit
    spared = {newest.name, *_claimed_entries(cache)}
    for entry in sorted(usage, key=usage.__getitem__):
        if excess <= 0:
            return
        if entry.name in spared:
            continue
        with contextlib.suppress(OSError), lock_of(entry).acquire(blocking=False):  # filelock's Timeout is an OSError
            if entry.name not in _claimed_entries(cache):  # a process may have imported it in the meantime
                _empty(entry)
                excess -= usage[entry][1]


def _claim_again_after_fork() -> None:
    """A child makes claims of its own, since it may outlive its parent."""
    _own_lists.clear()
    for entry in list(_own_claims):
        claim(entry)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_claim_again_after_fork)


def _claimed_entries(cache: Path) -> set[str]:
    """Returns the names that running processes have claimed, and deletes the lists of those that have ended."""
    names: set[str] = set()
    for claims in (cache / _CLAIMS_FOLDER).glob("*.list"):
        lock = filelock.FileLock(claims.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except OSError:  # The process still runs, or the file is another user's.
            with contextlib.suppress(OSError):
                names.update(claims.read_text(encoding="utf-8").splitlines())
            continue
        lock.release()
        with contextlib.suppress(OSError):
            claims.unlink()
            claims.with_suffix(".lock").unlink()
    return names


def _is_entry(path: Path) -> bool:
    """CWRAP_CACHE_DIR may name a folder that holds other things too, which are not ours to delete."""
    return bool(_ENTRY_NAME.fullmatch(path.name)) and os.path.isfile(path / _USED)


def _measure(entry: Path) -> int:
    return sum(os.lstat(os.path.join(folder, name)).st_size for folder, _, names in os.walk(entry) for name in names)


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    try:
        size = (entry / _USED).read_text()  # empty if the entry's first build is still running, or was killed
        return (entry / _USED).stat().st_mtime, int(size) if size.isdecimal() else _measure(entry)
    except (OSError, ValueError):  # another process is changing or emptying it
        return 0, 0


def _empty(entry: Path) -> None:
    """The stamp goes first, so half an entry is never current. `used` goes last, so it can still be evicted."""
    (entry / STAMP).unlink(missing_ok=True)
    for part in list(entry.iterdir()):
        if part.is_dir():
            shutil.rmtree(part)
        elif part.name not in (_LOCK, _USED):
            part.unlink()
    (entry / _USED).unlink()
