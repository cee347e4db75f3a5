"""Looks at the Python stack, for the few questions about a framework's state that it has no function for."""

from __future__ import annotations

import sys
import traceback


def is_called_from(module: str, *functions: str) -> bool:
    """Whether one of the module's `functions` is running on this thread."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(frame.f_code.co_name in functions and frame.f_globals.get("__name__") == module for frame in frames)
