"""Element types, by name."""

from __future__ import annotations

from typing import Any

KINDS = ("bool", "uint", "int", "float", "complex")


def kind_and_bits(dtype: str) -> tuple[str, int]:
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


def casts_safely(source: str, target: str) -> bool:
    """As in cast.h, where the copy is made."""
    (kind, bits), (to_kind, to_bits) = kind_and_bits(source), kind_and_bits(target)
    if kind not in KINDS or to_kind not in KINDS:
        return False
    if packed_bits(target) or kind == "bool":
        return KINDS.index(kind) <= 2
    room = to_bits // 2 if to_kind == "complex" and kind != "complex" else to_bits
    fits = room > bits or (room == bits and kind != to_kind and (kind == "float" or (room == 64 and to_kind != "int")))
    return KINDS.index(kind) <= KINDS.index(to_kind) and fits


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")
