"""Runs a compiler, a linker or another tool, and captures what it prints."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple


class ToolOutput(NamedTuple):
    status: int  # the exit status, which is 0 for success
    out: str  # the standard output
    errors: str  # the standard error

    @property
    def both(self) -> str:
        return self.out + self.errors


def _decode(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")


def run_tool(command: Sequence[str], stdin: str = "") -> ToolOutput:
    """Runs a tool in the C locale, since cwrap searches its messages for English phrases."""
    environment = {**os.environ, "LC_MESSAGES": "C", "LANGUAGE": "C"}
    result = subprocess.run(command, input=stdin.encode(errors="surrogateescape"), capture_output=True, env=environment)
    return ToolOutput(result.returncode, _decode(result.stdout), _decode(result.stderr))


def joined_flags(flags: Sequence[str], options: Sequence[str]) -> list[str]:
    """Joins each of the given options with its value, so that `-I`, `dir` becomes the one word `-Idir`."""
    words = iter(flags)
    return [word + next(words, "") if word in options else word for word in words]
