"""The places where code can run and memory can lie."""

from __future__ import annotations

import enum


class Device(enum.Enum):
    """Where a function runs, or where an array's memory is."""

    CPU = "cpu"
    CUDA = "cuda"
