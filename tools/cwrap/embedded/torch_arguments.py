"""Between Python's arguments and those of an op's schema."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from .dtypes import packed_bits, stored_dtype
from .numbers import plain_number
from .overloads import Arguments, Overload, Parameter


def to_schema(overload: Overload, arguments: Arguments) -> tuple[list[Any], Arguments]:
    """The op's positional and keyword arguments. A complex number is two floats there."""
    args: list[Any] = []
    kwargs: Arguments = {}
    for each in overload.parameters:
        value = arguments[each.name]
        if (
            each.kind in ("bool", "int", "float", "complex")
            and value is not ...
            and not isinstance(value, torch.Tensor)
        ):
            value = plain_number(value, each.kind)
        named = {each.name: None if value is ... else value}
        if each.kind == "complex":
            parts = (None, None) if value is ... else (float(value.real), float(value.imag))
            named = {f"{each.name}_real": parts[0], f"{each.name}_imag": parts[1]}
        elif each.dtype == "uint64" and each.kind == "int" and value is not ... and value >= 2**63:
            raise OverflowError(f"{overload.name}(): {each.name} must be below 2**63 in a PyTorch op, got {value}")
        elif each.enum and value is not ...:
            named = {each.name: each.member_name(value)}
        elif each.converts and not each.is_absent(value) and not isinstance(value, torch.Tensor):
            named = {each.name: from_list(overload, each, value)}
        if each.keyword_only:
            kwargs.update(named)
        else:
            args.extend(named.values())
    return args, kwargs


def from_list(overload: Overload, parameter: Parameter, items: Any) -> Any:
    """Or from one number."""
    dtype = getattr(torch, "int64" if packed_bits(parameter.dtype) else stored_dtype(parameter.dtype))
    numbers, shape = parameter.listed(overload.name, items)
    return torch.tensor(numbers, dtype=dtype, device="cpu").reshape(shape)


def from_schema(overload: Overload, values: Sequence[Any]) -> Arguments:
    arguments, remaining = {}, iter(values)
    for each in overload.parameters:
        value = next(remaining)
        if each.kind == "complex":
            imaginary = next(remaining)
            value = None if value is None else complex(value, imaginary or 0)
        arguments[each.name] = each.default if value is None and not each.nullable else value
    return arguments


def laid_out(tensor: Any, fortran: bool) -> Any:
    axes = list(reversed(range(tensor.ndim)))
    return tensor.permute(axes).contiguous().permute(axes) if fortran else tensor.contiguous()


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def from_numpy(array: Any) -> Any:
    return torch.from_numpy(array.copy())  # it may be read-only, or have negative strides
