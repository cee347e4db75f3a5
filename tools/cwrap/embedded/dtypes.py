"""Element types, by name."""

from __future__ import annotations

from typing import Any


def kind_and_bits(dtype: str) -> tuple[str, int]:
    dtype = dtype.partition("_")[0]  # as in float8_e5m2
    kind = dtype.rstrip("0123456789")
    return kind.replace("bfloat", "float"), int(dtype[len(kind) :] or 8)


def packed_bits(dtype: str) -> int:
    kind, bits = kind_and_bits(dtype)
    return bits if bits < 8 and kind in ("int", "uint") else 0


def stored_dtype(dtype: str) -> str:
    return "uint8" if dtype == "bytes" or packed_bits(dtype) else dtype


def limits(dtype: str) -> tuple[int, int]:
    kind, bits = kind_and_bits(dtype)
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if kind == "int" else (0, 2**bits - 1)


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")
