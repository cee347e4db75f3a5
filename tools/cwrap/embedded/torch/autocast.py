"""The key `autocast`: inside torch.autocast, a function's floating inputs are cast to the dtype that it names."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ..shared.dtypes import FLOAT4_PAIRS, dtype_name, number_kind, packed_bits
from ..shared.plan import Arguments, Overload, is_list
from .schema_calls import arguments_of

DISPATCH_KEYS = {"cpu": "AutocastCPU", "cuda": "AutocastCUDA"}


def _dtypes_by_input(overloads: Sequence[Overload]) -> dict[str, str]:
    """What to cast each input to. One that no overload takes in the dtype of `autocast` gets its own, if it has one."""
    wanted = next((overload.autocast for overload in overloads if overload.autocast), None)
    if wanted is None:
        return {}
    declared: dict[str, set[str]] = {}
    for overload in overloads:
        for parameter in overload.parameters:
            array = parameter.item or parameter
            is_only_read = array.kind == "array" and not array.in_place and not array.traced
            if is_only_read and number_kind(array.dtype) == "float" and not packed_bits(array.dtype):
                declared.setdefault(array.name, set()).add(array.dtype)
    return {
        name: wanted if wanted in dtypes else next(iter(dtypes))
        for name, dtypes in declared.items()
        if wanted in dtypes or len(dtypes) == 1
    }


class Casts:
    """The casts of one function. There are none unless it has `autocast`."""

    def __init__(self, overloads: Sequence[Overload]) -> None:
        self.overloads = overloads
        self.dtypes: dict[tuple[str, str], Any] = {}  # by device and parameter
        for device in DISPATCH_KEYS:
            on_device = [overload for overload in overloads if overload.on_gpu == (device == "cuda")]
            for name, dtype in _dtypes_by_input(on_device).items():
                self.dtypes[device, name] = getattr(torch, dtype)

    def _cast(self, name: str, value: Any) -> Any:
        """As for PyTorch's own ops, float64 stays as it is."""
        if is_list(value):
            return [self._cast(name, item) for item in value]
        if not isinstance(value, torch.Tensor) or not value.is_floating_point() or value.dtype == torch.float64:
            return value
        if dtype_name(value) == FLOAT4_PAIRS:  # PyTorch calls it floating, but cannot cast it
            return value
        dtype = self.dtypes.get((value.device.type, name))
        return value.to(dtype) if dtype is not None and torch.is_autocast_enabled(value.device.type) else value

    def _cast_all(self, names: list[str], args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        positional = [self._cast(name, value) for name, value in zip(names, args, strict=False)]
        return positional, {name: self._cast(name, value) for name, value in kwargs.items()}

    def apply(self, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        """For the Python function, which must choose its overload after the casts."""
        for overload in self.overloads if self.dtypes else ():
            if overload.bind(args, kwargs) is not None:
                return self._cast_all([parameter.name for parameter in overload.parameters], args, kwargs)
        return args, kwargs

    def apply_to_op(self, op: Any, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        """For a call of the op, whose arguments are those of its schema."""
        if not self.dtypes:
            return args, kwargs
        return self._cast_all([argument.name for argument in arguments_of(op)], args, kwargs)

    def register(self, op: Any, library: Any, name: str) -> None:
        def kernel(device: str, /, *args: Any, **kwargs: Any) -> Any:
            positional, keywords = self.apply_to_op(op, args, kwargs)
            with torch.autocast(device, enabled=False):
                return op(*positional, **keywords)

        for device in {device for device, _ in self.dtypes}:
            library.impl(name, functools.partial(kernel, device), DISPATCH_KEYS[device])
