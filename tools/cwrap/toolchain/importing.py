"""Imports a module from the cache."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from cwrap.toolchain import eviction

_imported: dict[Path, ModuleType] = {}


def import_binary(path: Path) -> ModuleType:
    """Imports a published module, once for each path, and protects its entry in the cache from eviction."""
    name = path.stem
    if path not in _imported:
        eviction.claim(path.parents[2])  # the path is <entry>/published/<hash>/<module>
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        _imported[path] = module
    if _may_register(name):  # pickle finds functions through sys.modules
        sys.modules[name] = _imported[path]
    return _imported[path]


def _may_register(name: str) -> bool:
    """Whether putting this name in sys.modules would hide no module but an earlier build of `cwrap.load`."""
    if name in sys.modules:
        return sys.modules[name] in _imported.values()
    return "." in name or importlib.util.find_spec(name) is None
