"""Comparisons of lengths that a tracer may be unable to decide, such as the length of `x[x > 0]` in PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

# A framework that has such lengths puts its own functions here.
TRACER: dict[str, Callable[[Any], Any]] = {"may_hold": bool, "assume": bool}


def may_hold(condition: Any) -> bool:
    """False only if it is known to be false. Not for a negated condition: Python's `not` must decide it."""
    return bool(TRACER["may_hold"](condition))


def holds(condition: Any) -> bool:
    """For a requirement. One that depends on data is taken to hold, and is checked when the program runs."""
    if not may_hold(condition):
        return False
    TRACER["assume"](condition)
    return True
