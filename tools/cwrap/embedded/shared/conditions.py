"""Questions about lengths, which while tracing may be symbols.

A tracer cannot always compare two lengths: in PyTorch, that of `x[x > 0]` is known only when the program runs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

# At import, each framework puts its own functions here, where it has better ones.
TRACER: dict[str, Callable[..., Any]] = {"may_hold": bool, "assume": bool, "min": min, "max": max}


def may_hold(condition: Any) -> bool:
    """False only if the condition is known to be false. So `not may_hold(a != b)` means that a surely equals b."""
    return bool(TRACER["may_hold"](condition))


def holds(condition: Any) -> bool:
    """For a requirement. One that depends on data is taken to hold, and the tracer checks it when the program runs."""
    if not may_hold(condition):
        return False
    TRACER["assume"](condition)
    return True
