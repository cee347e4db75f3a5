"""Where a framework has no way to ask what it is doing, its Python stack tells."""

from __future__ import annotations

import sys
import traceback


def is_called_from(module: str, *functions: str) -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(each.f_code.co_name in functions and each.f_globals.get("__name__") == module for each in frames)
