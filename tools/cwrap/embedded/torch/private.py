"""Looks up PyTorch's private names.

A built module may outlive the PyTorch that it was tested with, so any of them may be missing. Whoever uses one must
then fall back on public names, or refuse with a clear error. A path here is `module:attribute`.
"""

from __future__ import annotations

import importlib
import operator
from types import SimpleNamespace
from typing import Any


def private(path: str, stand_in: Any = None) -> Any:
    module, _, attribute = path.partition(":")
    try:
        return operator.attrgetter(attribute)(importlib.import_module(module))
    except (ImportError, AttributeError):
        return stand_in


def private_group(**paths: str) -> Any:
    """A namespace of names that work only together. None unless all are there."""
    found = {name: private(path) for name, path in paths.items()}
    return None if any(value is None for value in found.values()) else SimpleNamespace(**found)
