"""Makes an array of what is only like one, such as a pandas Series or a deque, where the parameter has `convert`."""

from __future__ import annotations

import importlib
import itertools
from array import array as packed_array
from collections.abc import Callable, Sequence
from typing import Any

from .. import check_labels
from .nested_lists import LISTS
from .numbers import is_from_numpy, is_pythons_own
from .plan import Arguments, Overload


def is_array_like(value: Any) -> bool:
    if value is None or value is ... or is_pythons_own(value) or isinstance(value, (str, bytes, dict, *LISTS)):
        return False
    if is_from_numpy(value) and getattr(value, "shape", None) == ():
        return False
    protocols = ("__array__", "__array_interface__", "__array_struct__")
    if any(hasattr(type(value), name) for name in protocols):
        return True
    return isinstance(value, Sequence) or hasattr(value, "__array_interface__")  # which may be an instance's own


def _is_nested(value: Any) -> bool:
    """Whether it is a sequence whose items may be any objects, as a deque's are."""
    return isinstance(value, Sequence) and not isinstance(
        value, (str, bytes, bytearray, memoryview, range, packed_array)
    )


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if _is_nested(value) else value


class ArrayLikes:
    """For one function. `is_own` recognises the framework's arrays, and `adopt` makes one from a NumPy array."""

    def __init__(self, overloads: list[Overload], is_own: Callable[[Any], bool], adopt: Callable[[Any], Any]) -> None:
        self.overloads, self.is_own, self.adopt = overloads, is_own, adopt
        # This runs before an overload is chosen, so it converts an argument only where every overload would.
        converts: dict[int | str, bool] = {}
        for overload in overloads:
            for position, parameter in enumerate(overload.parameters):
                if parameter.kind == "array":
                    for key in (position, parameter.name):
                        converts[key] = converts.get(key, True) and parameter.converts and not parameter.on_gpu
        self.keys = [key for key in converts if converts[key]]  # the positions and keywords of those arguments

    def _converts(self, key: int | str, value: Any) -> bool:
        return key in self.keys and not self.is_own(value) and is_array_like(value)

    def _holds_own(self, value: Any) -> bool:
        return _is_nested(value) and any(self.is_own(item) or self._holds_own(item) for item in value)

    def _array(self, value: Any) -> Any:
        if self._holds_own(value):  # NumPy would drop their derivatives, which a list keeps or refuses
            return _as_lists(value)
        np = importlib.import_module("numpy")
        array = np.asanyarray(value)
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("expected an array without a mask")
        if array.dtype.kind not in "biufc":  # it holds no numbers, and choosing an overload will say so
            return value
        return self.adopt(np.asarray(array, array.dtype.newbyteorder("=")))

    def as_arrays(self, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        if not self.keys:
            return args, kwargs
        given: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
        found = {key: value for key, value in given if self._converts(key, value)}
        if not found:
            return args, kwargs
        if len([value for value in found.values() if hasattr(type(value), "reindex_like")]) > 1:  # pandas and xarray
            self._check_labels(args, kwargs)
        arrays = {key: self._array(value) for key, value in found.items()}
        positional = [arrays.get(position, value) for position, value in enumerate(args)]
        return positional, {name: arrays.get(name, value) for name, value in kwargs.items()}

    def _check_labels(self, args: Sequence[Any], kwargs: Arguments) -> None:
        """C pairs elements by position, so two arguments that share a dimension must have the same labels along it."""
        for overload in self.overloads:
            arguments = overload.bind(args, kwargs)
            if arguments is not None:
                arrays = [
                    (array.name, "".join([f"[{length}]" for length in array.shape]), arguments[array.name])
                    for array in overload.arrays
                    if array.shape
                ]
                for first, second in itertools.combinations(arrays, 2):
                    check_labels(overload.name, first, second)
                return
