"""Converts between the arguments of a Python function and those of its op.

A schema has fewer types. An enum becomes its name, a complex number two floats, and a Python list or a `traced` number
a tensor. None stands for a default that the schema cannot hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ..shared.conditions import may_hold
from ..shared.dtypes import dtype_name, number_kind, unpacked_dtype
from ..shared.flattening import map_items
from ..shared.matching import match_argument
from ..shared.nested_lists import numbers_and_shape
from ..shared.numbers import is_from_numpy, plain_number
from ..shared.plan import Arguments, Overload, Parameter
from ..shared.ratings import CONVERTED_ARRAYS, NO_MATCH, OUT_OF_RANGE, PROMOTED
from .numbers import expect_constant
from .schema_calls import tensors_in


def to_schema(overload: Overload, arguments: Arguments) -> tuple[list[Any], Arguments]:
    """The op's positional and keyword arguments."""

    def convert(parameter: Parameter, value: Any) -> Any:
        if parameter.kind == "dtype":
            return parameter.dtype
        if parameter.is_absent(value):
            return None
        if parameter.traced:
            return _traced_tensor(overload, parameter, value, arguments)
        if parameter.kind == "array" and isinstance(value, torch.Tensor):
            return value
        expect_constant(overload, parameter, value)
        if parameter.kind == "array":
            return _tensor_from_numbers(overload, parameter, value) if parameter.converts else value
        return _scalar(overload, parameter, value)

    def refuse_labels(item: Parameter, value: Any) -> None:
        """Nothing here compares the labels of a list's items, so C could pair their elements wrongly."""
        if item.kind == "array" and hasattr(type(value), "reindex_like"):  # pandas and xarray
            raise TypeError(f"{overload.name}(): {item.name} has labels: align the items, and pass .to_numpy()")

    args: list[Any] = []
    kwargs: Arguments = {}
    for parameter in overload.parameters:
        if parameter.kind == "list":
            map_items(refuse_labels, parameter, arguments[parameter.name])
        value = map_items(convert, parameter, arguments[parameter.name])
        named = {parameter.name: value}
        if parameter.kind == "complex":
            parts = (None, None) if value is None else (float(value.real), float(value.imag))
            named = {f"{parameter.name}_real": parts[0], f"{parameter.name}_imag": parts[1]}
        if parameter.keyword_only:
            kwargs.update(named)
        else:
            args.extend(named.values())
    return args, kwargs


def from_schema(overload: Overload, values: Sequence[Any]) -> Arguments:
    """The function's arguments again, from the value of each of the op's."""
    arguments, remaining = {}, iter(values)
    for parameter in overload.parameters:
        value = next(remaining)
        if parameter.kind == "complex":
            imaginary = next(remaining)
            value = None if value is None else complex(value, imaginary or 0)
        arguments[parameter.name] = parameter.default if value is None and not parameter.nullable else value
    return arguments


def _scalar(overload: Overload, parameter: Parameter, value: Any) -> Any:
    if parameter.enum:
        return parameter.member_name(value)
    # Reading a tensor's value would break torch.compile's graph, and the op can read it too.
    is_left_to_the_op = isinstance(value, torch.Tensor) and torch.compiler.is_dynamo_compiling()
    if parameter.kind in ("bool", "int", "float", "complex") and not is_left_to_the_op:
        value = plain_number(value, parameter.kind)
    if parameter.dtype == "uint64" and parameter.kind == "int" and not may_hold(value < 2**63):
        raise OverflowError(f"{overload.name}(): {parameter.name} must be below 2**63 in a PyTorch op, got {value}")
    return value


def _traced_tensor(overload: Overload, parameter: Parameter, value: Any, arguments: Arguments) -> Any:
    """A tensor of rank 0. For a kernel on a GPU, a Python number goes to the device of the call's other tensors."""
    dtype, kind = getattr(torch, parameter.dtype), number_kind(parameter.dtype)
    if isinstance(value, torch.Tensor):  # a kernel on a GPU can convert nothing, but an integer must not wrap around
        is_safe = kind != "int" or CONVERTED_ARRAYS[parameter.dtype].get(dtype_name(value), NO_MATCH) >= PROMOTED
        return value.to(dtype) if parameter.on_gpu and is_safe else value
    if match_argument(parameter, value) == OUT_OF_RANGE:
        raise OverflowError(f"{overload.name}(): {parameter.name} must fit {parameter.dtype}, got {value}")
    device = "cpu"
    if parameter.on_gpu:
        placed = [tensor for tensor in tensors_in(list(arguments.values())) if not tensor.is_cpu]
        device = placed[0].device if placed else "cuda"
    number = plain_number(value, kind)
    if kind == "float" and torch.compiler.is_dynamo_compiling():  # only in arithmetic does a float stay symbolic
        return (torch.ones((), dtype=torch.float64, device=device) * number).to(dtype)
    return torch.full((), number * 1.0 if kind == "float" else number, dtype=dtype, device=device)


def _tensor_from_numbers(overload: Overload, parameter: Parameter, value: Any) -> Any:
    """From one number, or from a Python list of any depth."""
    dtype = getattr(torch, unpacked_dtype(parameter.dtype))
    numbers, shape = numbers_and_shape(overload.name, parameter, value)
    return torch.tensor(numbers, dtype=dtype, device="cpu").reshape(shape)


def numpy_scalars_as_tensors(args: Sequence[Any], kwargs: Arguments) -> tuple[Any, Arguments]:
    """For torch.compile, which takes a NumPy scalar for an array, and cannot ask that for its dtype."""

    def convert(value: Any) -> Any:
        return torch.as_tensor(value) if is_from_numpy(value) and not value.ndim else value

    return [convert(value) for value in args], {name: convert(value) for name, value in kwargs.items()}


def from_numpy(array: Any) -> Any:
    return torch.from_numpy(array.copy())  # the array may be read-only, or have negative strides
