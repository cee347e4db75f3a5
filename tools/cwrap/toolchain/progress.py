"""Shows which step of a build is running."""

from __future__ import annotations

import sys
import threading


class Progress:
    """A line such as `[2/3] compiling kernels.c`, which is rewritten in place. It shows only on a terminal."""

    def __init__(self, total_steps: int) -> None:
        self._total_steps = total_steps
        self._started_steps = 0
        self._is_visible = sys.stderr is not None and sys.stderr.isatty()
        self._lock = threading.Lock()

    def start_step(self, description: str) -> None:
        with self._lock:
            self._started_steps += 1
            self._show(f"[{self._started_steps}/{self._total_steps}] {description}")

    def skip_step(self) -> None:
        with self._lock:
            self._started_steps += 1

    def clear(self) -> None:
        self._show("")

    def _show(self, text: str) -> None:
        if self._is_visible:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
