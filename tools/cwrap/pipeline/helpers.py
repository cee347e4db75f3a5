"""The Python modules that plugins import: found beside the plugin, and never used after an edit."""

from __future__ import annotations

import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_known: dict[str, tuple[Path, bytes]] = {}  # those still in sys.modules, each with its source at the time


def _is_installed(path: Path) -> bool:
    homes = [
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("purelib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return any(path.is_relative_to(home) for home in (*homes, str(Path(__file__).parents[1])))


def _forget_if_edited() -> None:
    """All of them, since one may hold names that it imported from another."""
    if any(not path.is_file() or path.read_bytes() != source for path, source in _known.values()):
        for name in _known:
            sys.modules.pop(name, None)
        _known.clear()


class Helpers:
    def __init__(self) -> None:
        self.files: list[Path] = []
        self._folders: list[str] = []

    def search(self, folder: Path) -> None:
        """Last, so that a file beside a plugin hides no installed module."""
        self._folders.append(str(folder))
        sys.path.append(str(folder))

    @contextmanager
    def tracked(self) -> Iterator[None]:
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
