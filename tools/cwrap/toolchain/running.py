"""Runs a compiler, a linker or their like."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple


class Said(NamedTuple):
    status: int
    out: str
    errors: str

    @property
    def both(self) -> str:
        return self.out + self.errors


def _text(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")


def run_tool(command: Sequence[str], given: str = "") -> Said:
    """It is made to speak English, so that its words can be read."""
    environment = {**os.environ, "LC_MESSAGES": "C", "LANGUAGE": "C"}
    result = subprocess.run(command, input=given.encode(errors="surrogateescape"), capture_output=True, env=environment)
    return Said(result.returncode, _text(result.stdout), _text(result.stderr))


def joined_flags(flags: Sequence[str], options: Sequence[str]) -> list[str]:
    """With each of these options and its value as one word: `-I dir` becomes `-Idir`."""
    words = iter(flags)
    return [word + next(words, "") if word in options else word for word in words]
