"""Chooses an overload on JAX. The rule is that of every target, but without `jax_enable_x64` it needs some help.

JAX then has no 64-bit arrays, and narrows NumPy's. So a call is first rated as JAX would see it, which lets a float64
array reach a function that takes only float32, as it reaches JAX's own. But if the function also has a 64-bit overload,
its author wants those digits. That overload then runs where it can, and otherwise no digit is lost in silence.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from ..shared.flattening import flattened
from ..shared.nested_lists import LISTS, leaves
from ..shared.overloads import rate
from ..shared.plan import Arguments, Overload, Parameter, is_list
from ..shared.ratings import is_rounded
from .devices import best_for_each_device
from .traced_lists import tracers_in, with_stand_ins
from .wide import WIDE_DTYPES, is_written_by_c, survives_narrowing

WIDE_FLOATS = ("float64", "complex128")


class Chooser:
    """For one function. `module` has all the overloads of the module, by symbol."""

    def __init__(self, overloads: list[Overload], module: dict[str, Overload]) -> None:
        self.overloads, self.module = overloads, module
        self.has_lists = any(overload.lists for overload in overloads)
        dtypes = {(parameter.item or parameter).dtype for overload in overloads for parameter in overload.parameters}
        self.has_two_widths = len(overloads) > 1 and not dtypes.isdisjoint(WIDE_FLOATS)

    def choose(self, args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
        """The best overload, or the best for the CPU and the best for a GPU."""
        seen = [self._as_seen(value) for value in args], {name: self._as_seen(value) for name, value in kwargs.items()}
        if jax.config.jax_enable_x64:
            return best_for_each_device(self.overloads, *seen)
        try:
            chosen = self._preferring_32_bits(*seen)
        except TypeError as error:
            if any(array.dtype in WIDE_DTYPES for overload in self.overloads for array in overload.arrays):
                error.add_note("Without jax_enable_x64, JAX narrows 64-bit arrays to 32 bits.")
            raise
        return self._keeping_digits(chosen, args, kwargs, seen) if self.has_two_widths else chosen

    def _as_seen(self, value: Any) -> Any:
        return [*map(_as_jax_sees_it, value)] if self.has_lists and is_list(value) else _as_jax_sees_it(value)

    def _preferring_32_bits(self, args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
        """NumPy's promotion takes int32 and float32 to float64, say. JAX's stays within 32 bits, and so does this."""
        if self.overloads[0].has_loop:
            narrow = [overload for overload in self.overloads if not _promotes_to_64_bits(overload)]
            if narrow:
                with contextlib.suppress(TypeError):
                    chosen = best_for_each_device(narrow, args, kwargs)
                    if not _rounds_plain_numbers(chosen[0], args, kwargs):
                        return chosen
        return best_for_each_device(self.overloads, args, kwargs)

    def _keeping_digits(
        self, chosen: list[Overload], args: Sequence[Any], kwargs: Arguments, seen: tuple[Sequence[Any], Arguments]
    ) -> list[Overload]:
        """Replaces the `chosen` overloads if they would round an argument that another overload takes in 64 bits."""
        rounded = {
            parameter.name: value
            for parameter, value in _flat_arguments(chosen[0], args, kwargs)
            if parameter.dtype not in WIDE_FLOATS and _has_64_bit_floats(parameter, value)
        }
        if not rounded:
            return chosen
        kept = [(overload, _names_kept_whole(overload, args, kwargs) & rounded.keys()) for overload in self.overloads]
        at_stake = {name for _, names in kept for name in names}
        if not at_stake:
            return chosen
        with contextlib.suppress(TypeError):  # an array without `convert` cannot travel in 64 bits
            wide = [overload for overload, names in kept if names == at_stake]
            wide = best_for_each_device(wide, *seen) if wide else []
            may_be_differentiated = any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves([args, kwargs]))
            if wide and all(self._runs_without_x64(overload, may_be_differentiated) for overload in wide):
                return wide
        may_round = {parameter.name for parameter, _ in _flat_arguments(chosen[0], args, kwargs) if parameter.rounds}
        for name in sorted(at_stake - may_round):
            if isinstance(rounded[name], np.ndarray):  # a list has no dtype, and JAX may give it any
                _refuse_to_round(chosen[0].name, name, rounded[name])
        return chosen

    def _runs_without_x64(self, overload: Overload, with_backward: bool) -> bool:
        """The handler can narrow a 64-bit number, but not an array that C writes. On a GPU it converts nothing."""
        if overload.on_gpu:
            return False
        if any(result.dtype in WIDE_DTYPES and is_written_by_c(overload, result) for result in overload.results):
            return False
        backward = self.module.get(overload.backward.symbol) if overload.backward and with_backward else None
        return backward is None or self._runs_without_x64(backward, with_backward=False)


def _as_jax_sees_it(value: Any) -> Any:
    """A stand-in for the value, which is only rated. A NumPy array has the dtype that JAX would give it."""
    if isinstance(value, LISTS) and tracers_in(value):
        return with_stand_ins(value, is_small=True)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("expected an array without a mask")
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iufc" or not survives_narrowing(value):
        return value
    dtype = jax.dtypes.canonicalize_dtype(value.dtype)
    if dtype == value.dtype:
        return value
    return jax.ShapeDtypeStruct(value.shape, dtype) if value.ndim else value.astype(dtype)


def _promotes_to_64_bits(overload: Overload) -> bool:
    return any(parameter.promotes and parameter.dtype in WIDE_DTYPES for parameter in overload.parameters)


def _rounds_plain_numbers(overload: Overload, args: Sequence[Any], kwargs: Arguments) -> bool:
    """Whether it would round a call of numbers alone. With no output array, a 64-bit overload can take that call."""
    arguments = overload.bind(args, kwargs)
    if arguments is None or any(result.fixed_rank for result in overload.results):
        return False
    values = [value for value in arguments.values() if not is_list(value)]
    if any(isinstance(value, jax.Array | np.ndarray) or np.ndim(value) for value in values):
        return False
    return any(map(is_rounded, rate(overload, arguments).matches))


def _flat_arguments(overload: Overload, args: Sequence[Any], kwargs: Arguments) -> list[tuple[Parameter, Any]]:
    """Each parameter, and each item of a list, with its value. Empty if the call does not suit the overload's form."""
    arguments = overload.bind(args, kwargs)
    if arguments is None:
        return []
    lists = [arguments[listed.name] for listed in overload.lists]
    if not all(value is None or is_list(value) for value in lists):
        return []
    flat, values = flattened(overload, arguments)
    return [(parameter, values[parameter.name]) for parameter in flat.parameters if parameter.kind != "list"]


def _has_64_bit_floats(parameter: Parameter, value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.name in WIDE_FLOATS and parameter.dtype != "bytes"
    if parameter.promotes and is_list(value) and not tracers_in(value):
        return any(isinstance(item, float | complex) for item in leaves(value))
    return False


def _names_kept_whole(overload: Overload, args: Sequence[Any], kwargs: Arguments) -> set[str]:
    """The arguments that this overload takes as 64-bit floats."""
    names = set()
    for parameter, value in _flat_arguments(overload, args, kwargs):
        is_complex = isinstance(value, np.ndarray) and value.dtype.kind == "c"
        if parameter.dtype == "complex128" or (parameter.dtype == "float64" and not is_complex):
            names.add(parameter.name)
    return names


def _refuse_to_round(function: str, name: str, array: Any) -> None:
    narrow = jax.dtypes.canonicalize_dtype(array.dtype)
    if not np.array_equal(array.astype(narrow), array, equal_nan=True):
        problem = f"JAX would round {name} from {array.dtype} to {narrow}, and cannot run the 64-bit overload"
        raise TypeError(f"{function}(): {problem}: turn on jax_enable_x64, or pass {name}.astype('{narrow}')")
