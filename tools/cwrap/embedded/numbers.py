"""What kind of number a Python object is, and whether a type can hold it."""

from __future__ import annotations

import math
import operator
from typing import Any

from .conditions import may_hold
from .dtypes import dtype_name, kind_and_bits, limits
from .ratings import NO_MATCH, NUMBERS, OUT_OF_RANGE

# From these on, a number rounds to infinity.
TOO_LARGE = {"float16": 65520.0, "bfloat16": 2.0**128 - 2.0**119, "float32": 2.0**128 - 2.0**103}
TOO_LARGE.update(complex64=TOO_LARGE["float32"], float8_e5m2=61440.0)
PYTHONS_OWN = {bool: "bool", int: "int", float: "float64", complex: "complex128"}
SYMBOLIC = {"SymInt": "int", "SymFloat": "float64", "SymBool": "bool"}


def is_pythons_own(value: Any) -> bool:
    """To torch.compile, a symbolic number is one too, and cannot be asked for attributes."""
    return type(value) in PYTHONS_OWN


def number_dtype(value: Any) -> str:
    """A Python int is just "int", since it matches every integer type that holds it."""
    if is_pythons_own(value):
        return PYTHONS_OWN[type(value)]
    name = type(value).__name__
    if name in SYMBOLIC:
        return SYMBOLIC[name]
    if hasattr(value, "dtype"):
        if value.shape != ():
            return "array"
        name = dtype_name(value)
        return "float" if name.startswith("float") and name not in NUMBERS else name
    if hasattr(value, "__index__"):
        return "int"
    return "float64" if isinstance(value, float) else "object"


def number_kind(dtype: str) -> str:
    return kind_and_bits(dtype)[0].replace("uint", "int")


def plain_number(value: Any, kind: str) -> Any:
    """NumPy's scalars, and arrays of rank 0, as Python's own."""
    if is_pythons_own(value) or type(value).__name__ in SYMBOLIC:
        return value
    if hasattr(value, "dtype"):
        return value.item()
    return value if isinstance(value, (int, float, complex)) or kind == "bool" else operator.index(value)


def is_concrete(value: Any) -> bool:
    return isinstance(value, (int, float, complex)) or type(value).__module__ == "numpy"


def fits(value: Any, dtype: str) -> bool:
    kind = number_kind(dtype)
    if kind == "int":
        low, high = limits(dtype)
        return may_hold(low <= value) and may_hold(value <= high)  # torch.compile would specialise on int(value)
    if isinstance(value, complex):
        return fits(value.real, dtype) and fits(value.imag, dtype)
    if dtype == "float8_e4m3fn":  # it has no infinity
        return not abs(value) > 464
    if dtype in TOO_LARGE:
        return may_hold(abs(value) < TOO_LARGE[dtype]) or not abs(value) < math.inf
    return not isinstance(value, int) or may_hold(abs(value) < 2**1024 - 2**970)


def match_number(
    value: Any, dtype: str, table: dict[str, dict[str, int]] = NUMBERS, may_need_gradient: bool = False
) -> int:
    own = number_dtype(value)
    match = table[dtype].get(own, NO_MATCH)
    if match == NO_MATCH:
        return NO_MATCH
    if not (may_need_gradient or is_pythons_own(value)) and getattr(value, "requires_grad", False):  # a number has none
        return NO_MATCH
    if own in (dtype, "bool") or not is_concrete(value):
        return match
    return match if fits(plain_number(value, number_kind(own)), dtype) else OUT_OF_RANGE
