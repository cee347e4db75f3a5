"""Element types, which the plans and both frameworks know by NumPy's names, such as "float32".

There are two additions. "int4" and the other types of less than a byte are packed into uint8, and "bytes" is the dtype
of a `void*`, which takes any array.
"""

from __future__ import annotations

import contextlib
import sys
from typing import Any

FLOAT4 = "float4_e2m1fn"
FLOAT4_PAIRS = "float4_e2m1fn_x2"  # PyTorch's name for the bytes that hold packed float4


def kind_and_bits(dtype: str) -> tuple[str, int]:
    """("uint", 4) for "uint4", and ("float", 16) for "bfloat16"."""
    dtype = dtype.partition("_")[0]  # as in float8_e5m2
    kind = dtype.rstrip("0123456789")
    return kind.replace("bfloat", "float"), int(dtype[len(kind) :] or 8)


def number_kind(dtype: str) -> str:
    """The Python type of such a number: "bool", "int", "float" or "complex"."""
    return kind_and_bits(dtype)[0].replace("uint", "int")


def packed_bits(dtype: str) -> int:
    """The width of a type of less than a byte, and 0 for any other type."""
    kind, bits = kind_and_bits(dtype)
    return bits if bits < 8 and (kind in ("int", "uint") or dtype == FLOAT4) else 0


def unpacked_dtype(dtype: str) -> str:
    """The dtype of an array with one item for each element. From that, a kernel with `convert` can pack its own."""
    if not packed_bits(dtype):
        return stored_dtype(dtype)
    return "float32" if dtype == FLOAT4 else "int8"


def stored_dtype(dtype: str) -> str:
    """The dtype of the framework's array that holds such elements."""
    return "uint8" if dtype == "bytes" or packed_bits(dtype) else dtype


def limits(dtype: str) -> tuple[int, int]:
    """The lowest and the highest value of an integer type."""
    kind, bits = kind_and_bits(dtype)
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if kind == "int" else (0, 2**bits - 1)


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def chosen_dtype(value: Any) -> str:
    """The name of the dtype that a `dtype` argument means. It is empty if the value is no dtype."""
    if isinstance(value, str):
        return value
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.dtype):
        return str(value).removeprefix("torch.").removesuffix("_x2")  # PyTorch counts packed pairs
    if numpy and isinstance(value, (type, numpy.dtype)):
        with contextlib.suppress(TypeError):  # as for the abstract `np.floating`
            return str(numpy.dtype(value))
    return ""
