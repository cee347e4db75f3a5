"""The per-user cache: one locked folder for each declaration, target and Python."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain import environment, eviction, platforms
from cwrap.toolchain.files import CannotWrite, is_writable, write_files
from cwrap.toolchain.stamps import Fingerprints, Stamp, digest, fingerprints


def cache_folder() -> Path:
    if chosen := os.environ.get("CWRAP_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "cwrap"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed build blocks nobody."""
    hint = "set CWRAP_CACHE_DIR to a writable folder"
    if folder.is_dir() and not is_writable(folder):  # it serves for as long as it is up to date
        try:
            yield
        except (OSError, CannotWrite):
            raise Error(f"the build in '{folder}' is out of date, and the folder is read-only", hint=hint) from None
        return
    lock = eviction.lock_of(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise Error(f"cannot build in '{folder}': {error.strerror}", hint=hint) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def workspace(declaration: Path, *variant: str) -> Iterator[Workspace]:
    key = digest(repr((str(declaration.absolute()), sys.prefix, environment.module_suffix(False), variant)).encode())
    folder, limit = cache_folder() / f"{declaration.stem[:40]}-{key}", eviction.size_limit()
    with locked(folder):
        opened = Workspace(folder)
        try:
            yield opened
        finally:
            eviction.note_use(folder, has_changed=not opened.was_current)
        if not opened.was_current:
            eviction.keep_under(limit, folder)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.was_current = False
        self._opened_ns = time.time_ns()
        self._published = folder / "published"
        self._stamp = Stamp(folder / eviction.STAMP, environment.describe())

    def is_current(self) -> bool:
        self.was_current = self._stamp.current() is not None
        return self.was_current

    def publish(self, name: str, binary: bytes, compiled: Fingerprints, inputs: list[Path] | None) -> None:
        """With the `inputs` of generation, the next load skips that unless one of them changes."""
        self._stamp.clear()
        # A process can load a path only once, so each build gets a path of its own.
        path = self._published / digest(binary) / f"{name}{platforms.current.suffix}"
        write_files({path: binary})
        for other in self._published.iterdir():
            if other != path.parent:
                shutil.rmtree(other, ignore_errors=True)
        if inputs is not None:
            generator = [file for suffix in ("py", "j2") for file in environment.PACKAGE_FOLDER.rglob(f"*.{suffix}")]
            read = fingerprints([*inputs, *generator], self._opened_ns)
            self._stamp.record(read | compiled | fingerprints([path], time.time_ns()))

    @property
    def binary(self) -> Path:
        return next(self._published.glob(f"*/*{platforms.current.suffix}"))
