"""One call of jax.ffi.ffi_call. include/cwrap/jax.h is the other end of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..shared.dtypes import stored_dtype
from ..shared.flattening import flattened
from ..shared.plan import Arguments, Overload, Parameter, Result
from ..shared.shapes import planned_results
from .arguments import cast_for_gpu
from .effects import call_in_order, token_type
from .sharding import is_being_exported, varying_like
from .wide import WideArray, is_written_by_c, would_be_narrowed


class StaticCall:
    """All of a call but its arrays. It is a static argument of jax.jit, so equal ones share a compiled program."""

    def __init__(self, prefix: str, overload: Overload, arguments: Arguments) -> None:
        self.overload, flat = flattened(overload, arguments)
        self.target = prefix + overload.symbol  # the name of its handler in XLA
        self.wide_dtypes = {name: value.dtype for name, value in flat.items() if isinstance(value, WideArray)}
        if self.wide_dtypes:
            self.overload = replace(self.overload, parameters=[*map(self._as_stored, self.overload.parameters)])
        self.arrays = [array for array in self.overload.arrays if flat[array.name] is not None]
        array_names = {array.name for array in self.arrays}
        self.constants = {name: value for name, value in flat.items() if name not in array_names}
        self.is_exported = overload.batched and is_being_exported(flat.values())
        # Numbers are compared by their bytes too, since NumPy's print options may round their repr.
        exact = tuple(getattr(value, "tobytes", bytes)() for value in self.constants.values())
        self._key = (overload.symbol, self.is_exported, repr(self.constants), tuple(self.wide_dtypes.items()), exact)

    def _as_stored(self, parameter: Parameter) -> Parameter:
        """A WideArray has the form of an array of structs: bytes, with one element in the last dimension."""
        if parameter.name not in self.wide_dtypes:
            return parameter
        return replace(parameter, record=self.wide_dtypes[parameter.name].itemsize)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StaticCall) and self._key == other._key

    def operands(self, overload: Overload, arguments: Arguments) -> list[Any]:
        """The values for `self.arrays`, from the call that this was made of."""
        _, flat = flattened(overload, arguments)
        values = [flat[array.name] for array in self.arrays]
        values = [value.data if isinstance(value, WideArray) else value for value in values]
        return varying_like(values, values)

    def arguments(self, operands: Sequence[Any]) -> Arguments:
        """The whole flattened call again, with these values for `self.arrays`."""
        return {**self.constants, **dict(zip([array.name for array in self.arrays], operands, strict=True))}


def ffi_call(static: StaticCall, *arrays: Any) -> list[Any]:
    """The value of each of the overload's results."""
    overload, arguments = static.overload, static.arguments(arrays)
    planned, count = planned_results(overload, arguments), len(overload.results)
    operands = [_operand(overload, parameter, arguments[parameter.name]) for parameter in overload.arrays]
    written = {array.name: position for position, array in enumerate(overload.arrays) if array.in_place}

    types = {}
    for result, shape in planned[:count]:
        if result.name in written:
            operand = operands[written[result.name]]
            types[result.name] = jax.ShapeDtypeStruct(operand.shape, operand.dtype)
        else:
            types[result.name] = _result_type(overload, result, shape)
    for scratch, shape in planned[count:]:
        size = math.prod(shape) * jnp.dtype(stored_dtype(scratch.dtype)).itemsize  # as bytes it needs no x64
        types[scratch.name] = jax.ShapeDtypeStruct((size,), jnp.uint8)

    # The handler's table of places has the positions of its own results and of scratch, so the items of lists go last.
    outputs = sorted([result for result, _ in planned], key=lambda result: result.is_item)
    output_types = [types[result.name] for result in outputs]
    call = jax.ffi.ffi_call(
        static.target,
        [*output_types, token_type()] if overload.stateful else output_types,
        has_side_effect=overload.stateful or not overload.results,
        vmap_method="sequential",
        input_layouts=_layouts(overload, overload.arrays, operands),
        output_layouts=_layouts(overload, outputs, output_types),
        input_output_aliases={
            written[result.name]: position for position, result in enumerate(outputs) if result.name in written
        },
    )
    attributes = _attributes(static)

    def run(*values: Any) -> Any:
        return call(*values, **attributes)

    values = call_in_order(run, output_types, operands) if overload.stateful else run(*operands)
    by_name = {result.name: value for result, value in zip(outputs, values, strict=True)}
    return varying_like([by_name[result.name] for result in overload.results], arrays)


def _operand(overload: Overload, parameter: Parameter, value: Any) -> Any:
    if value is None:  # a placeholder keeps the other operands in their places
        value = jnp.zeros(0, bool)
    return cast_for_gpu(parameter, value) if overload.on_gpu else value


def _result_type(overload: Overload, result: Result, shape: Sequence[Any]) -> Any:
    """Without jax_enable_x64, the handler can narrow a number as it stores it, but not an array that C writes."""
    dtype = jnp.dtype(stored_dtype(result.dtype))
    if would_be_narrowed(dtype) and is_written_by_c(overload, result):
        raise TypeError(f"{overload.name}(): {result.name} is an array of {dtype}, which needs jax_enable_x64")
    return jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(dtype))


def _layouts(overload: Overload, declared: Sequence[Parameter | Result], values: Sequence[Any]) -> list[list[int]]:
    """For each array, its axes from major to minor. A stateful call ends with a token, which has none."""
    layouts = []
    for array, value in zip(declared, values, strict=True):
        axes = list(range(value.ndim))
        if array.fortran:  # the bytes of one struct stay together even so
            axes = [*reversed(axes[:-1]), *axes[-1:]] if array.record else axes[::-1]
        layouts.append(axes)
    return [*layouts, []] if overload.stateful else layouts


def _attributes(static: StaticCall) -> dict[str, Any]:
    """None travels as True, and a default that only C++ knows does not travel."""
    attributes: dict[str, Any] = {
        f"{attribute_name(name)}.dtype": dtype.name for name, dtype in static.wide_dtypes.items()
    }
    for name, value in static.constants.items():
        if isinstance(value, tuple):  # the place of a list; see shared/flattening.py
            value = np.array(value, np.int64)
        if value is not ...:
            attributes[attribute_name(name)] = np.True_ if value is None else value
    return attributes


def attribute_name(name: str) -> str:
    """JAX passes attributes as keywords to a function whose own first parameter is `ctx`."""
    return "ctx.value" if name == "ctx" else name
