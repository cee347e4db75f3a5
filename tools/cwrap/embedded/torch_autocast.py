"""`autocast`: the casts of a function's floating inputs inside torch.autocast."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch

from .numbers import number_kind
from .overloads import Arguments, Overload, is_list
from .torch_arguments import arguments_of

DEVICES = {"cpu": "AutocastCPU", "cuda": "AutocastCUDA"}


class Casts:
    def __init__(self, overloads: Sequence[Overload]) -> None:
        """An input that cannot have the function's dtype gets the one that it is declared with."""
        self.overloads = overloads
        self.dtypes: dict[tuple[str, str], Any] = {}  # by device and parameter
        for on_gpu, device in enumerate(DEVICES):
            own = [each for each in overloads if each.on_gpu == on_gpu]
            wanted = next((each.autocast for each in own if each.autocast), None)
            declared: dict[str, set[str]] = {}
            for parameter in (p.item or p for each in own for p in each.parameters if wanted):
                is_read = parameter.kind == "array" and not parameter.in_place and not parameter.traced
                if is_read and number_kind(parameter.dtype) == "float":
                    declared.setdefault(parameter.name, set()).add(parameter.dtype)
            for name, dtypes in declared.items():
                if wanted in dtypes or len(dtypes) == 1:
                    self.dtypes[device, name] = getattr(torch, wanted if wanted in dtypes else dtypes.pop())

    def _cast(self, name: str, value: Any) -> Any:
        """As for PyTorch's own ops, float64 stays as it is."""
        if is_list(value):
            return [self._cast(name, each) for each in value]
        if not isinstance(value, torch.Tensor) or not value.is_floating_point() or value.dtype == torch.float64:
            return value
        dtype = self.dtypes.get((value.device.type, name))
        return value.to(dtype) if dtype is not None and torch.is_autocast_enabled(value.device.type) else value

    def _of_names(self, names: list[str], args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        positional = [self._cast(name, value) for name, value in zip(names, args, strict=False)]
        return positional, {name: self._cast(name, value) for name, value in kwargs.items()}

    def apply(self, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        """For the Python function, which must choose its overload after the casts."""
        for overload in self.overloads if self.dtypes else ():
            if overload.bind(args, kwargs) is not None:
                return self._of_names([each.name for each in overload.parameters], args, kwargs)
        return args, kwargs

    def apply_to_op(self, op: Any, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        return self._of_names([each[0] for each in arguments_of(op)], args, kwargs) if self.dtypes else (args, kwargs)

    def register(self, op: Any, library: Any, name: str) -> None:
        def kernel(device: str, /, *args: Any, **kwargs: Any) -> Any:
            positional, keywords = self.apply_to_op(op, args, kwargs)
            with torch.autocast(device, enabled=False):
                return op(*positional, **keywords)

        for device in {device for device, _ in self.dtypes}:
            library.impl(name, functools.partial(kernel, device), DEVICES[device])
