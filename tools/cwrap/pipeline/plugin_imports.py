"""The Python modules that plugins import.

A plugin may import a file that lies beside it. Python would keep such a module for the life of the process, and so miss
an edit between two calls of `cwrap.load`. So each run notes the modules that it imported, as inputs of the build,
and the next run forgets them if one has changed.
"""

from __future__ import annotations

import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_known: dict[str, tuple[Path, bytes]] = {}  # the modules still in sys.modules, each with its source when imported


def _is_installed(path: Path) -> bool:
    homes = [
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("purelib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return any(path.is_relative_to(home) for home in (*homes, str(Path(__file__).parents[1])))


def _forget_if_edited() -> None:
    """Forgets all the modules if any has changed, since one may hold names that it imported from another."""
    if any(not path.is_file() or path.read_bytes() != source for path, source in _known.values()):
        for name in _known:
            sys.modules.pop(name, None)
        _known.clear()


class PluginImports:
    def __init__(self) -> None:
        self.files: list[Path] = []
        self._folders: list[str] = []

    def search(self, folder: Path) -> None:
        """Adds a plugin's folder to the path. It goes last, so that a file in it hides no installed module."""
        self._folders.append(str(folder))
        sys.path.append(str(folder))

    @contextmanager
    def tracked(self) -> Iterator[None]:
        """Adds to `files` each module that is imported meanwhile and is not installed."""
        _forget_if_edited()
        importlib.invalidate_caches()
        before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.dont_write_bytecode = True  # cached bytecode misses an edit made within the same second
        try:
            yield
        finally:
            sys.dont_write_bytecode = wrote_bytecode
            for folder in self._folders:
                sys.path.remove(folder)
            for name in sorted(set(sys.modules) - before):
                self._record(name)
            self.files += [path for path, _ in _known.values()]

    def _record(self, name: str) -> None:
        file = getattr(getattr(sys.modules[name], "__spec__", None), "origin", None) or ""
        if not file.endswith(".py") or not Path(file).is_file() or _is_installed(Path(file)):
            return
        path = Path(file)
        if str(path.parents[name.count(".") + (path.name == "__init__.py")]) in self._folders:
            del sys.modules[name]  # another plugin's folder may have another of that name
            self.files.append(path)
        else:
            _known[name] = path, path.read_bytes()
