"""A Python list such as `[[1, 2], [3, 4]]`, given for an array with `convert` or `copy`.

Each item is checked like a scalar argument, as python/arrays/convert.h does on `cpython`.
"""

from __future__ import annotations

from typing import Any

from .dtypes import FLOAT4, number_kind
from .numbers import match_number, nearest_float4, plain_number
from .plan import Parameter
from .ratings import NO_MATCH, OUT_OF_RANGE

LISTS = (list, tuple, range)


def is_row(value: Any) -> bool:
    return isinstance(value, LISTS) or getattr(value, "ndim", 0) > 0


def leaves(value: Any) -> list[Any]:
    """The items at every depth, row after row."""
    return [leaf for item in value for leaf in leaves(item)] if is_row(value) else [value]


def item_dtype(declared: str) -> str:
    """The type that each item must fit."""
    return "uint8" if declared == "bytes" else declared


def numbers_and_shape(function: str, parameter: Parameter, nested: Any) -> tuple[list[Any], list[int]]:
    """The items as Python's own numbers, row after row, and the shape that they form. Raises for a wrong item."""
    subject, dtype = f"{function}(): {parameter.name}", item_dtype(parameter.dtype)
    shape, level = [], [nested]  # all that lies at one depth
    while level and is_row(level[0]):
        shape.append(len(level[0]))
        if any([not is_row(row) or len(row) != shape[-1] for row in level]):
            raise ValueError(f"{subject} must have rows of equal length, got a ragged list")
        level = [item for row in level for item in row]
    for item in level:
        if is_row(item):
            raise ValueError(f"{subject} must have rows of equal length, got a ragged list")
        match = match_number(item, dtype)
        if match == NO_MATCH:
            raise TypeError(f"{subject} must hold {dtype}, got {type(item).__name__}")
        if match == OUT_OF_RANGE:
            raise OverflowError(f"{subject}: each element must fit {dtype}, got {item}")
    if not level:  # `[]` stands for an empty array of any rank
        shape += [0] * max(len(parameter.shape) - parameter.batched - len(shape), 0)
    numbers = [plain_number(item, number_kind(dtype)) for item in level]
    # The kernel gets an array of these to pack, and it rounds no array.
    return [nearest_float4(number) for number in numbers] if dtype == FLOAT4 else numbers, shape
