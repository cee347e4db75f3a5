"""The per-user cache: one locked folder for each declaration, target and Python."""

from __future__ import annotations

import fcntl
import importlib.util
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from cwrap.model.errors import Error
from cwrap.toolchain import environment
from cwrap.toolchain.files import CannotWrite, write_files
from cwrap.toolchain.stamps import Fingerprints, Stamp, digest, fingerprints

_imported: dict[Path, ModuleType] = {}


def cache_folder() -> Path:
    if chosen := os.environ.get("CWRAP_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "cwrap"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The kernel drops the lock when its process dies, so a killed build blocks nobody."""
    lock, hint = folder / "lock", "set CWRAP_CACHE_DIR to a writable folder"
    is_read_only = lock.exists() and not os.access(folder, os.W_OK)  # it serves for as long as it is up to date
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = lock.open("r" if is_read_only else "a")
    except OSError as error:
        raise Error(f"cannot build in '{folder}': {error.strerror}", hint=hint) from None
    with file:
        fcntl.flock(file, fcntl.LOCK_SH if is_read_only else fcntl.LOCK_EX)
        try:
            yield
        except (OSError, CannotWrite):
            if not is_read_only:
                raise
            raise Error(f"the build in '{folder}' is out of date, and the folder is read-only", hint=hint) from None
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough if the process has forked meanwhile


@contextmanager
def workspace(declaration: Path, *variant: str) -> Iterator[Workspace]:
    key = digest(repr((str(declaration.absolute()), sys.prefix, environment.module_suffix(False), variant)).encode())
    folder = cache_folder() / f"{declaration.stem[:40]}-{key}"
    with locked(folder):
        yield Workspace(folder)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._opened_ns = time.time_ns()
        self._published = folder / "published"
        self._stamp = Stamp(folder / "load.json", environment.describe())

    def is_current(self) -> bool:
        return self._stamp.current() is not None

    def publish(self, name: str, binary: bytes, compiled: Fingerprints, inputs: list[Path] | None) -> None:
        """With the `inputs` of generation, the next load skips that unless one of them changes."""
        self._stamp.clear()
        # A process can load a path only once, so each build gets a path of its own.
        path = self._published / digest(binary) / f"{name}.so"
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
        return next(self._published.glob("*/*.so"))


def import_binary(path: Path) -> ModuleType:
    name = path.stem
    if path not in _imported:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        _imported[path] = module
    if _is_free(name):  # pickle finds functions through sys.modules
        sys.modules[name] = _imported[path]
    return _imported[path]


def _is_free(name: str) -> bool:
    """Whether registering the name would hide no other module."""
    if name in sys.modules:
        return sys.modules[name] in _imported.values()
    return "." in name or importlib.util.find_spec(name) is None
