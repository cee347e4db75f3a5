"""Imports a module from the cache."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from cwrap.toolchain import eviction

_imported: dict[Path, ModuleType] = {}


def import_binary(path: Path) -> ModuleType:
    name = path.stem
    if path not in _imported:
        eviction.claim(path.parents[2])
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
