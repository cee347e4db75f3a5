"""The numbers for which CUDA has types of its own. A launcher uses those, where a wrapper uses cwrap's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.scalars import DTYPES, LibraryDtype, Scalar


class DeviceType(NamedTuple):
    cpp: str
    header: str


HALF_TYPES = {
    "float8_e4m3fn": DeviceType("__nv_fp8_e4m3", "cuda_fp8.h"),
    "float8_e5m2": DeviceType("__nv_fp8_e5m2", "cuda_fp8.h"),
    "float8_e8m0fnu": DeviceType("__nv_fp8_e8m0", "cuda_fp8.h"),
    "float4_e2m1fn": DeviceType("__nv_fp4_e2m1", "cuda_fp4.h"),
    "float16": DeviceType("__half", "cuda_fp16.h"),
    "bfloat16": DeviceType("__nv_bfloat16", "cuda_bf16.h"),
}


def device_cpp(dtype: str) -> str:
    """What `real` is in device code."""
    if isinstance(dtype, LibraryDtype):
        return CType(dtype.base).cpp
    scalar = DTYPES[dtype]
    if scalar.kind == "complex":
        return f"cuda::{scalar.cpp}"
    return HALF_TYPES[dtype].cpp if dtype in HALF_TYPES else scalar.cpp


def scalar_of(binding: Binding) -> Scalar | None:
    """An argument's number, or the element of its array, or that of its list's items."""
    form = binding.item.type.framework_form
    return form.scalar if form else None


def scalars_of(signature: Signature) -> Iterator[Scalar]:
    """The numbers of all its arguments, and those that the names of its `dtypes` stand for."""
    yield from filter(None, map(scalar_of, signature.bindings.values()))
    yield from (DTYPES[dtype] for dtype in signature.option.named_dtypes.values())
