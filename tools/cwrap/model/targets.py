"""The names of the targets: the kinds of module that cwrap can generate."""

from __future__ import annotations

from cwrap.model.errors import Error

TARGETS = ("cpython", "pybind11", "jax", "torch")
PYTHON_TARGETS = frozenset({"cpython", "pybind11"})  # those whose wrappers handle Python objects


def unsupported(what: str, target: str) -> Error:
    """The error for a feature that a target lacks."""
    return Error(f"the {target} target cannot express {what}", hint="leave the function out with `targets: [cpython]`")
