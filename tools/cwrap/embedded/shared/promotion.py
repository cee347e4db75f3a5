"""Describes the operands of a loop, and looks up how well they suit a type.

They are rated together, since as in NumPy, `2.0` beside an array of float32 counts as a float32. The rule is in
calls/promotion_rule.h, and ratings.py has it as tables.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .dtypes import dtype_name
from .nested_lists import LISTS, leaves
from .numbers import is_from_numpy, match_number, number_dtype
from .ratings import CATEGORIES, COSTS, COUNTS_AS_ARRAY, EXACT, GIVEN_DTYPES, OPERANDS


def rate_operands(values: Sequence[Any], declared: str) -> tuple[int, int]:
    """The worst of their matches, and the cost by which the narrowest of a function's `dtypes` wins."""
    operands = [_form_and_dtype(value) for value in values]
    has_array = any([COUNTS_AS_ARRAY[form] for form, _ in operands])
    if has_array:
        highest = max([CATEGORIES[form][dtype] for form, dtype in operands])
        matches = [OPERANDS[declared][highest][form][dtype] for form, dtype in operands]
    else:
        matches = [match_number(value, declared) for value in values]
    worst = min(matches, default=EXACT)
    return worst, COSTS[declared][int(has_array)][worst]


def _form_and_dtype(value: Any) -> tuple[str, str]:
    """The keys of an operand in the tables."""
    if isinstance(value, LISTS):
        return "list", _widest_item(value)
    if (isinstance(value, int | float | complex) and not is_from_numpy(value)) or not hasattr(value, "dtype"):
        return "pythons_number", _known(number_dtype(value))
    dtype = _known(dtype_name(value))
    if is_from_numpy(value) and value.shape == ():
        return "other_number", dtype
    if getattr(value, "weak_type", False) and value.shape == ():  # what jax.jit makes of a Python number
        return "traced_number", dtype
    return "array", dtype


def _widest_item(nested: Any) -> str:
    widest = "bool"
    for item in leaves(nested):
        dtype = _known(number_dtype(item))
        if CATEGORIES["list"][dtype] > CATEGORIES["list"][widest]:
            widest = dtype
    return widest


def _known(dtype: str) -> str:
    return dtype if dtype in GIVEN_DTYPES else "object"
