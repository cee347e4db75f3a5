"""A list for an array with `convert` or `copy`: its items are checked like scalars, as in python/arrays/convert.h."""

from __future__ import annotations

from typing import Any

from .dtypes import stored_dtype
from .numbers import match_number, number_kind, plain_number
from .ratings import NO_MATCH, OUT_OF_RANGE

LISTS = (list, tuple, range)


def is_row(value: Any) -> bool:
    return isinstance(value, LISTS) or getattr(value, "ndim", 0) > 0


def item_dtype(dtype: str) -> str:
    return stored_dtype(dtype) if dtype == "bytes" else dtype


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if is_row(value) else [value]


def checked_list(what: str, dtype: str, rank: int, value: Any) -> tuple[list[Any], list[int]]:
    """The items as Python's own numbers, row after row, and the shape. `what` starts a message."""
    shape, rows = [], [value]
    while rows and is_row(rows[0]):
        shape.append(len(rows[0]))
        if any([not is_row(row) or len(row) != shape[-1] for row in rows]):  # noqa: C419 (torch.compile traces this)
            raise ValueError(f"{what} must have rows of equal length, got a ragged list")
        rows = [item for row in rows for item in row]
    dtype = item_dtype(dtype)
    for item in rows:
        if is_row(item):
            raise ValueError(f"{what} must have rows of equal length, got a ragged list")
        match = match_number(item, dtype)
        if match == NO_MATCH:
            raise TypeError(f"{what} must hold {dtype}, got {type(item).__name__}")
        if match == OUT_OF_RANGE:
            raise OverflowError(f"{what}: each element must fit {dtype}, got {item}")
    missing = 0 if rows else max(rank - len(shape), 0)  # [] stands for an empty array of any rank
    return [plain_number(item, number_kind(dtype)) for item in rows], shape + [0] * missing
