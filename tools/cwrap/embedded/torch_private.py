"""PyTorch's private names. A module outlives the PyTorch that it was built beside, so each may be missing."""

from __future__ import annotations

import importlib
import operator
from types import SimpleNamespace


def private(**paths: str) -> SimpleNamespace | None:
    """Each path is `module:attribute`. None unless all are there."""
    found = {}
    for name, path in paths.items():
        module, _, attribute = path.partition(":")
        try:
            found[name] = operator.attrgetter(attribute)(importlib.import_module(module))
        except (ImportError, AttributeError):
            return None
    return SimpleNamespace(**found)
