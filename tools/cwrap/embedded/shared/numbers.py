"""What kind of number a Python object is, and whether a type can hold it."""

from __future__ import annotations

import math
import operator
from typing import Any

from .conditions import may_hold
from .dtypes import FLOAT4, dtype_name, limits, number_kind
from .ratings import GIVEN_DTYPES, NO_MATCH, NUMBERS, OUT_OF_RANGE, Table

# From these values on, a number rounds to infinity.
TOO_LARGE = {
    "float8_e5m2": 61440.0,
    "float16": 65520.0,
    "bfloat16": 2.0**128 - 2.0**119,
    "float32": 2.0**128 - 2.0**103,
    "complex64": 2.0**128 - 2.0**103,
}
TOO_LARGE_FOR_FLOAT64 = 2**1024 - 2**970  # only an int can be so large
LARGEST_FOR_E4M3 = 464  # that type has no infinity, and anything larger would become NaN
TOO_LARGE_FOR_E8M0 = 1.5 * 2.0**127
TOO_LARGE_FOR_FLOAT4 = 7

PYTHONS_OWN = {bool: "bool", int: "int", float: "float64", complex: "complex128"}
SYMBOLIC = {"SymInt": "int", "SymFloat": "float64", "SymBool": "bool"}  # PyTorch's numbers while it traces


def is_pythons_own(value: Any) -> bool:
    """Ask this before `hasattr`: under torch.compile a symbolic number has such a type, but cannot be inspected."""
    return type(value) in PYTHONS_OWN


def is_from_numpy(value: Any) -> bool:
    return type(value).__module__ == "numpy"


def number_dtype(value: Any) -> str:
    """Its key in the tables of ratings.py. A Python int is just "int", since it suits every type that holds it."""
    if is_pythons_own(value):
        return PYTHONS_OWN[type(value)]
    name = type(value).__name__
    if name in SYMBOLIC:
        return SYMBOLIC[name]
    if hasattr(value, "dtype"):
        if value.shape != ():
            return "object"
        name = dtype_name(value)
        return "float" if name.startswith("float") and name not in GIVEN_DTYPES else name
    if hasattr(value, "__index__"):
        return "int"
    return "float64" if isinstance(value, float) else "object"


def plain_number(value: Any, kind: str) -> Any:
    """One of Python's own numbers for a NumPy scalar, an array of rank 0, or an object with `__index__`."""
    if is_pythons_own(value) or type(value).__name__ in SYMBOLIC:
        return value
    if hasattr(value, "dtype"):
        return value.item()
    return value if isinstance(value, (int, float, complex)) or kind == "bool" else operator.index(value)


def fits(value: Any, dtype: str) -> bool:
    """Whether a plain number is within the type's range. Infinity and NaN fit a type that has them."""
    if number_kind(dtype) == "int":
        low, high = limits(dtype)
        return may_hold(low <= value) and may_hold(value <= high)  # torch.compile would specialise on int(value)
    if isinstance(value, complex):
        return fits(value.real, dtype) and (not value.imag or fits(value.imag, dtype))
    if dtype == FLOAT4:
        return may_hold(abs(value) < TOO_LARGE_FOR_FLOAT4)
    if dtype == "float8_e8m0fnu":  # it has NaN, but no zero and no sign
        return not (value <= 0 or value >= TOO_LARGE_FOR_E8M0)
    if dtype == "float8_e4m3fn":
        return not abs(value) > LARGEST_FOR_E4M3
    if dtype in TOO_LARGE:
        return may_hold(abs(value) < TOO_LARGE[dtype]) or not abs(value) < math.inf
    return not isinstance(value, int) or may_hold(abs(value) < TOO_LARGE_FOR_FLOAT64)


def nearest_float4(value: float) -> float:
    """For a number that fits. A tie goes to the even code, as it does in `round`."""
    step = 0.5 if abs(value) < 2 else 1.0 if abs(value) < 4 else 2.0
    return math.copysign(round(value / step) * step, value)


def match_number(
    value: Any, declared: str, table: Table = NUMBERS, *, may_require_grad: bool = False, checks_range: bool = True
) -> int:
    """How well a value suits a number of the declared dtype."""
    given = number_dtype(value)
    match = table[declared].get(given, NO_MATCH)
    if match == NO_MATCH:
        return match
    # A tensor that is read as a number would lose its gradient.
    if not may_require_grad and not is_pythons_own(value) and getattr(value, "requires_grad", False):
        return NO_MATCH
    has_value = isinstance(value, (int, float, complex)) or is_from_numpy(value)  # a tracer has none
    always_fits = given == declared or (given == "bool" and declared != "float8_e8m0fnu")
    if not checks_range or not has_value or always_fits:
        return match
    return match if fits(plain_number(value, number_kind(given)), declared) else OUT_OF_RANGE
