"""How well the operands of a loop suit a type, as loops/promotion.h has it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .dtypes import dtype_name, kind_and_bits
from .lists import LISTS, leaves
from .numbers import match_number, number_dtype, number_kind
from .ratings import CONVERTED_ARRAYS, EXACT, NO_MATCH, NUMBERS_AS_ARRAYS

CATEGORIES = {"bool": 0, "int": 1, "float": 2, "complex": 3}
NO_CATEGORY = 4
DEFAULTS = ("bool", "int", "float64", "complex128", "object")  # by category


def category_of(dtype: str) -> int:
    return CATEGORIES.get(number_kind(dtype), NO_CATEGORY)


def described(value: Any) -> tuple[str, str]:
    """Its form, and its dtype. A `weak` one is Python's own number, and a `traced` one was that before jit."""
    if isinstance(value, LISTS):
        return "list", DEFAULTS[max([category_of(number_dtype(item)) for item in leaves(value)], default=0)]
    if (isinstance(value, int | float | complex) and type(value).__module__ != "numpy") or not hasattr(value, "dtype"):
        return "weak", number_dtype(value)
    if type(value).__module__ == "numpy" and value.shape == ():
        return "number", dtype_name(value)
    return "traced" if getattr(value, "weak_type", False) and value.shape == () else "array", dtype_name(value)


def rate_operands(values: Sequence[Any], dtype: str) -> tuple[int, int]:
    """The match, and the cost by which the narrowest of `dtypes` wins."""
    forms = [described(value) for value in values]
    has_array = any([form in ("list", "array", "traced") for form, _ in forms])  # noqa: C419 (torch.compile traces this)
    top = max([category_of(own) for form, own in forms if form in ("list", "array", "number")], default=-1)
    lowest = EXACT
    for value, (form, own) in zip(values, forms, strict=True):
        if not has_array:
            match = match_number(value, dtype)
        elif form in ("array", "number"):
            match = CONVERTED_ARRAYS[dtype].get(own, NO_MATCH)
        elif form != "list" and (category_of(own) <= top or top == CATEGORIES["float"]):
            match = EXACT if category_of(own) <= category_of(dtype) else NO_MATCH
        else:
            match = NUMBERS_AS_ARRAYS[dtype].get(own, NO_MATCH)
        lowest = min(lowest, match)
    width = (category_of(dtype) << 8 | kind_and_bits(dtype)[1]) if has_array else 0
    return lowest, ((EXACT - lowest) << 12) + width
