"""Between Python's arguments and those of an op's schema."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .conditions import may_hold
from .dtypes import dtype_name, packed_bits, stored_dtype
from .flattening import with_items
from .numbers import number_kind, plain_number
from .overloads import Arguments, Overload, Parameter, is_list
from .ratings import CONVERTED_ARRAYS, NO_MATCH, OUT_OF_RANGE, PROMOTED
from .torch_numbers import expect_constant


def to_schema(overload: Overload, arguments: Arguments) -> tuple[list[Any], Arguments]:
    """The op's positional and keyword arguments. A complex number is two floats there."""

    def converted(each: Parameter, value: Any) -> Any:
        if each.is_absent(value):
            return None
        if each.traced:
            return as_traced(overload, each, value, arguments)
        if each.kind != "array" or not isinstance(value, torch.Tensor):
            expect_constant(overload, each, value)
        is_left_to_the_op = isinstance(value, torch.Tensor) and torch.compiler.is_dynamo_compiling()
        if each.kind in ("bool", "int", "float", "complex") and not is_left_to_the_op:
            value = plain_number(value, each.kind)
        if each.dtype == "uint64" and each.kind == "int" and not may_hold(value < 2**63):
            raise OverflowError(f"{overload.name}(): {each.name} must be below 2**63 in a PyTorch op, got {value}")
        if each.enum:
            return each.member_name(value)
        return from_list(overload, each, value) if each.converts and not isinstance(value, torch.Tensor) else value

    args: list[Any] = []
    kwargs: Arguments = {}
    for each in overload.parameters:
        value = with_items(converted, each, arguments[each.name])
        named = {each.name: value}
        if each.kind == "complex":
            parts = (None, None) if value is None else (float(value.real), float(value.imag))
            named = {f"{each.name}_real": parts[0], f"{each.name}_imag": parts[1]}
        if each.keyword_only:
            kwargs.update(named)
        else:
            args.extend(named.values())
    return args, kwargs


def as_traced(overload: Overload, parameter: Parameter, value: Any, arguments: Arguments) -> Any:
    dtype, kind = getattr(torch, parameter.dtype), number_kind(parameter.dtype)
    if isinstance(value, torch.Tensor):  # a kernel on a GPU can convert nothing
        is_safe = kind != "int" or CONVERTED_ARRAYS[parameter.dtype].get(dtype_name(value), NO_MATCH) >= PROMOTED
        return value.to(dtype) if parameter.on_gpu and is_safe else value
    if parameter.match(value) == OUT_OF_RANGE:
        raise OverflowError(f"{overload.name}(): {parameter.name} must fit {parameter.dtype}, got {value}")
    device = "cpu"
    if parameter.on_gpu:
        placed = [each for each in tensors_in(list(arguments.values())) if not each.is_cpu]
        device = placed[0].device if placed else "cuda"
    number = plain_number(value, kind)
    if kind == "float" and torch.compiler.is_dynamo_compiling():  # only in arithmetic does a float stay symbolic
        return (torch.ones((), dtype=torch.float64, device=device) * number).to(dtype)
    return torch.full((), number * 1.0 if kind == "float" else number, dtype=dtype, device=device)


def numpy_as_tensors(args: Sequence[Any], kwargs: Arguments) -> tuple[Any, Arguments]:
    """torch.compile takes a NumPy scalar for an array, and cannot ask that for its dtype."""

    def adopted(value: Any) -> Any:
        is_scalar = type(value).__module__ == "numpy" and not value.ndim
        return torch.as_tensor(value) if is_scalar else value

    return [adopted(each) for each in args], {name: adopted(each) for name, each in kwargs.items()}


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


def with_defaults(op: Any, args: Sequence[Any], kwargs: Arguments) -> list[Any]:
    """Every argument of the schema; the dispatcher leaves out those that equal their default."""
    return [*args, *(kwargs.get(name, default) for name, default, _ in arguments_of(op)[len(args) :])]


def split_keywords(op: Any, values: Sequence[Any]) -> tuple[Sequence[Any], Arguments]:
    pairs = list(zip(arguments_of(op), values, strict=True))
    keywords = {name: value for (name, _, is_keyword), value in pairs if is_keyword}
    return values[: len(values) - len(keywords)], keywords


def call_with(op: Any, values: Sequence[Any], function: Callable[..., Any]) -> Any:
    args, kwargs = split_keywords(op, values)
    return function(*args, **kwargs)


@functools.cache
def arguments_of(op: Any) -> list[tuple[str, Any, bool]]:
    """Each with its default, and whether it is given by keyword only. Asking the schema takes long."""
    return [(each.name, each.default_value, each.kwarg_only) for each in op._schema.arguments]


def as_tuple(returned: Any) -> tuple[Any, ...]:
    return (returned,) if isinstance(returned, torch.Tensor) else tuple(returned or ())


def tensors_in(values: Sequence[Any]) -> list[Any]:
    items = [item for value in values for item in (value if is_list(value) else [value])]
    return [each for each in items if isinstance(each, torch.Tensor)]


class Spread:
    """An op's arguments with the tensors of its lists in their place, where autograd and vmap can see each."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.counts = [len(each) if is_list(each) and each and is_tensor(each[0]) else None for each in values]
        self.owners = [i for i, count in enumerate(self.counts) for _ in range(1 if count is None else count)]

    def flat(self, values: Sequence[Any]) -> list[Any]:
        """Also of what has one entry for each of them. A single one stands for a whole list."""
        flat: list[Any] = []
        for value, count in zip(values, self.counts, strict=True):
            flat += [value] if count is None else value if is_list(value) else [value] * count
        return flat

    def nested(self, flat: Sequence[Any]) -> list[Any]:
        remaining = iter(flat)
        return [next(remaining) if count is None else [next(remaining) for _ in range(count)] for count in self.counts]


def laid_out(tensor: Any, fortran: bool) -> Any:
    axes = list(reversed(range(tensor.ndim)))
    return tensor.permute(axes).contiguous().permute(axes) if fortran else tensor.contiguous()


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def from_numpy(array: Any) -> Any:
    return torch.from_numpy(array.copy())  # it may be read-only, or have negative strides
