"""How well a Python object suits a number's type, as in python/scalars.h."""

from __future__ import annotations

import math
import operator
from typing import Any

from cwrap.targets.frameworks.half.dtypes import KINDS, casts_safely, dtype_name, kind_and_bits, limits

NO_MATCH, OUT_OF_RANGE, BY_VALUE, PROMOTED, SAME_KIND, EXACT = range(6)
# From these on, a number rounds to infinity.
TOO_LARGE = {"float16": 65520.0, "bfloat16": 2.0**128 - 2.0**119, "float32": 2.0**128 - 2.0**103}
TOO_LARGE["complex64"] = TOO_LARGE["float32"]
PYTHONS_OWN = {"bool": "bool", "int": "int", "float": "float64", "complex": "complex128"}
SYMBOLIC = {"SymInt": "int", "SymFloat": "float64", "SymBool": "bool"}


def number_dtype(value: Any) -> str:
    """A Python int is just "int", since it matches every integer type that holds it."""
    name = type(value).__name__
    if name in PYTHONS_OWN and not hasattr(value, "dtype"):
        return PYTHONS_OWN[name]
    if name in SYMBOLIC:
        return SYMBOLIC[name]
    if hasattr(value, "dtype"):
        return dtype_name(value) if value.shape == () else "array"
    return "int" if hasattr(value, "__index__") else "float64" if isinstance(value, float) else "object"


def number_kind(dtype: str) -> str:
    return kind_and_bits(dtype)[0].replace("uint", "int")


def plain_number(value: Any, kind: str) -> Any:
    """NumPy's scalars, and arrays of rank 0, as Python's own."""
    if type(value).__name__ in SYMBOLIC:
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
        return bool(low <= value <= high)  # not int(value), which would make torch.compile specialise on it
    if isinstance(value, complex):
        return fits(value.real, dtype) and fits(value.imag, dtype)
    if dtype in TOO_LARGE:
        return not TOO_LARGE[dtype] <= abs(value) < math.inf
    return not isinstance(value, int) or abs(value) < 2**1024 - 2**970


def match_number(value: Any, dtype: str) -> int:
    own, wanted = number_dtype(value), number_kind(dtype)
    kind = number_kind(own)
    if getattr(value, "requires_grad", False):  # as a plain number it would lose its gradient
        return NO_MATCH
    if kind not in KINDS or KINDS.index(kind) > KINDS.index(wanted):
        return NO_MATCH
    if own == dtype:
        return EXACT
    if kind != "bool" and is_concrete(value) and not fits(plain_number(value, kind), dtype):
        return OUT_OF_RANGE
    if kind == wanted == "int":
        return EXACT if own == "int" else SAME_KIND
    return SAME_KIND if kind == wanted and casts_safely(own, dtype) else PROMOTED
