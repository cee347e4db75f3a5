"""What is only like an array, such as a pandas Series, made one for the parameters that convert."""

from __future__ import annotations

import importlib
import itertools
from array import array as packed_array
from collections.abc import Callable, Sequence
from typing import Any

from . import check_labels
from .lists import LISTS
from .numbers import is_pythons_own
from .overloads import Arguments, Overload


def is_array_like(value: Any) -> bool:
    if value is None or value is ... or is_pythons_own(value) or isinstance(value, (str, bytes, dict, *LISTS)):
        return False
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return False
    names = ("__array__", "__array_interface__", "__array_struct__")
    return any(hasattr(type(value), name) for name in names) or isinstance(value, Sequence) or hasattr(value, names[1])


def _is_nested(value: Any) -> bool:
    """Whether it is a sequence whose items may be any objects, as a deque's are."""
    return isinstance(value, Sequence) and not isinstance(
        value, (str, bytes, bytearray, memoryview, range, packed_array)
    )


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if _is_nested(value) else value


class ArrayLikes:
    """`is_own` knows the framework's arrays, and `adopt` makes one of NumPy's."""

    def __init__(self, overloads: list[Overload], is_own: Callable[[Any], bool], adopt: Callable[[Any], Any]) -> None:
        self.overloads, self.is_own, self.adopt = overloads, is_own, adopt
        converts: dict[int | str, bool] = {}  # by position and by name. A copy must never stand for a strict array.
        for overload in overloads:
            for position, each in enumerate(overload.parameters):
                for key in (position, each.name) if each.kind == "array" else ():
                    converts[key] = converts.get(key, True) and each.converts and not each.on_gpu
        self.keys = [key for key, value in converts.items() if value]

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
        if array.dtype.kind not in "biufc":
            return value
        return self.adopt(np.asarray(array, array.dtype.newbyteorder("=")))

    def as_arrays(self, args: Sequence[Any], kwargs: Arguments) -> tuple[Sequence[Any], Arguments]:
        if not self.keys:
            return args, kwargs
        given: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
        found = {key: value for key, value in given if self._converts(key, value)}
        if not found:
            return args, kwargs
        if len([value for value in found.values() if hasattr(type(value), "reindex_like")]) > 1:
            self._check_labels(args, kwargs)
        arrays = {key: self._array(value) for key, value in found.items()}
        positional = [arrays.get(position, value) for position, value in enumerate(args)]
        return positional, {name: arrays.get(name, value) for name, value in kwargs.items()}

    def _check_labels(self, args: Sequence[Any], kwargs: Arguments) -> None:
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
