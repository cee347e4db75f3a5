"""The per-user cache, in which `cwrap.load` and `cwrap build` keep their work.

Each folder in the cache is an entry with a lock of its own. There is one for each declaration, target and Python:

    kernels-<hash>/
        src/                the generated files
        lines/              copies of those with #line, which the compiler reads
        objects/            object files and the linked module, each with its stamp
        published/<hash>/   the module that `cwrap.load` imports
        load.json           the stamp of that module
        follows-gpus        says that `cwrap.load` keeps the module in another entry, if this machine has a GPU
        lock, used          see eviction.py

precompiled.py adds an entry for each compiler and set of flags.
"""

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
    import platformdirs  # not at the top, since importing it takes a hundredth of a second

    try:
        return platformdirs.user_cache_path("cwrap", appauthor=False).absolute()
    except RuntimeError:
        raise Error("there is no home folder to keep the cache in", hint="set CWRAP_CACHE_DIR") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates a folder and holds its lock. The system drops a lock when its process dies, so none is left stale."""
    hint = "set CWRAP_CACHE_DIR to a writable folder"
    if folder.is_dir() and not is_writable(folder):  # It needs no lock, and serves for as long as it is up to date.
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


class Entry:
    """A folder of the cache. Its user sets `has_changed` after writing to it, so that its size is measured again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.has_changed = False

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Holds the entry's lock. Afterwards it records the use, and evicts other entries if the cache is too large."""
        limit = eviction.size_limit()
        with locked(self.folder):
            eviction.note_use(self.folder)
            try:
                yield
            finally:
                if self.has_changed:
                    eviction.note_size(self.folder)
            if self.has_changed:
                eviction.keep_under(limit, self.folder)


@contextmanager
def workspace(declaration: Path, *variant: str) -> Iterator[Workspace]:
    """Opens the entry of a declaration file. `variant` has whatever else sets builds apart, such as the target."""
    key = digest(repr((str(declaration.absolute()), sys.prefix, environment.module_suffix(False), variant)).encode())
    entry = Workspace(cache_folder() / f"{declaration.stem[:40]}-{key}")
    with entry.opened():
        entry.opened_ns = time.time_ns()
        yield entry


class Workspace(Entry):
    """The entry in which one module is built."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.has_changed = True  # unless `is_current` finds that there is nothing to build
        self.opened_ns = 0
        self._published = folder / "published"
        self._stamp = Stamp(folder / eviction.STAMP, environment.describe())

    def is_current(self) -> bool:
        """Whether the published module is up to date, so that the caller need not even read the declaration."""
        is_current = self._stamp.current() is not None
        self.has_changed = not is_current
        return is_current

    @property
    def follows_gpus(self) -> bool:
        """Whether the module is built for the GPUs that are present. Only then are they worth looking for."""
        return (self.folder / "follows-gpus").exists()

    def follow_gpus(self) -> None:
        write_files({self.folder / "follows-gpus": b""})

    def publish(self, name: str, binary: bytes, compiled: Fingerprints, inputs: list[Path] | None) -> None:
        """Stores a module for importing.

        `compiled` has the files that the compiler and the linker read, and `inputs` those that generation read. If
        generation depends on more than files, `inputs` is None, and the module never counts as current.
        """
        self._stamp.clear()
        # A process can load a path only once, so each build gets a path of its own.
        path = self._published / digest(binary) / f"{name}{platforms.current.suffix}"
        write_files({path: binary})
        for other in self._published.iterdir():
            if other != path.parent:
                shutil.rmtree(other, ignore_errors=True)
        if inputs is not None:
            read = fingerprints([*inputs, *_generators_own_files()], self.opened_ns)
            self._stamp.record(read | compiled | fingerprints([path], time.time_ns()))

    @property
    def binary(self) -> Path:
        """The published module."""
        return next(self._published.glob(f"*/*{platforms.current.suffix}"))


def _generators_own_files() -> Iterator[str]:
    """cwrap's code and templates are inputs too, since they can change while its version stays the same."""
    for folder, _, names in os.walk(environment.PACKAGE_FOLDER):
        yield from (os.path.join(folder, name) for name in names if name.endswith((".py", ".j2")))
