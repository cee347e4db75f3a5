"""One FFI call, and its rule for vmap."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .dtypes import stored_dtype
from .flattening import flattened
from .jax_arguments import WideArray, cast_for_gpu
from .jax_effects import in_order, token_type
from .jax_sharding import Rank, is_being_exported, per_shard, varying_like
from .overloads import Arguments, Overload, Parameter, Result
from .tracing import result_shapes


class Static:
    """An overload with its attributes: all of a call that is not an array."""

    def __init__(self, prefix: str, overload: Overload, arguments: Arguments) -> None:
        self.overload, flat = flattened(overload, arguments)
        self.target = prefix + overload.symbol
        self.wide = {name: value.dtype for name, value in flat.items() if isinstance(value, WideArray)}
        if self.wide:  # such an operand has the form of an array of structs
            parameters = [
                replace(parameter, record=self.wide[parameter.name].itemsize)
                if parameter.name in self.wide
                else parameter
                for parameter in self.overload.parameters
            ]
            self.overload = replace(self.overload, parameters=parameters)
        self.arrays = [each for each in self.overload.arrays if flat[each.name] is not None]
        names = {each.name for each in self.arrays}
        self.others = {name: value for name, value in flat.items() if name not in names}
        self.is_exported = overload.batched and is_being_exported(flat.values())
        self.key = (
            overload.symbol,
            self.is_exported,
            repr(self.others),
            tuple(self.wide.items()),
            tuple(getattr(v, "tobytes", bytes)() for v in self.others.values()),
        )

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self.key == other.key

    def operands(self, overload: Overload, arguments: Arguments) -> list[Any]:
        flat = flattened(overload, arguments)[1]
        arrays = [flat[each.name].data if each.name in self.wide else flat[each.name] for each in self.arrays]
        return varying_like(arrays, arrays)

    def arguments(self, arrays: Sequence[Any]) -> Arguments:
        return {**self.others, **dict(zip([each.name for each in self.arrays], arrays, strict=True))}


def attribute_name(name: str) -> str:
    return "ctx.value" if name == "ctx" else name  # JAX takes `ctx` for itself


def attributes_of(static: Static) -> dict[str, Any]:
    """None travels as True under the argument's name; a default that only C++ knows does not travel."""
    attributes: dict[str, Any] = {f"{attribute_name(name)}.dtype": dtype.name for name, dtype in static.wide.items()}
    for name, value in static.others.items():
        if isinstance(value, tuple):
            value = np.array(value, np.int64)
        if value is not ...:
            attributes[attribute_name(name)] = np.True_ if value is None else value
    return attributes


def mappable(static: Static, *arrays: Any) -> Any:
    overload = static.overload
    shapes = result_shapes(overload, static.arguments(arrays))  # fails with the whole shapes, not those of a shard
    pairs = list(zip(arrays, static.arrays, strict=True))
    leading = [array.shape[: array.ndim - each.fixed] if each.batched else () for array, each in pairs]
    fixed = [1 if overload.skips(i, static.others) else each.fixed for i, each in enumerate(overload.results)]
    whole = shapes[0][: len(shapes[0]) - fixed[0]] if shapes else max(leading, key=len)
    inputs = [
        Rank(
            tuple(own == full for own, full in zip(lengths, whole[len(whole) - len(lengths) :], strict=True)),
            array.ndim - len(lengths),
        )
        for array, lengths in zip(arrays, leading, strict=True)
    ]
    outputs = [Rank((True,) * len(whole), each) for each in fixed]

    @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
    def function(*arrays: Any) -> Any:
        return per_shard(
            lambda *shards: ffi_call(static, *shards), arrays, inputs, outputs, len(whole), static.is_exported
        )

    def rule(size: int, mapped: Sequence[bool], *arrays: Any) -> tuple[Any, list[bool]]:
        pairs = list(zip(arrays, mapped, static.arrays, strict=True))
        if any(is_mapped and not each.batched for _, is_mapped, each in pairs):  # then the rows share no call
            axes = [0 if is_mapped else None for is_mapped in mapped]
            return jax.vmap(functools.partial(ffi_call, static), axes)(*arrays), [True] * len(outputs)
        rows = []
        for (array, is_mapped, each), lengths in zip(pairs, leading, strict=True):
            if is_mapped:  # that axis goes before those of every operand
                array = jnp.expand_dims(array, range(1, 1 + len(whole) - len(lengths)))
            elif each.batched and (each.in_place or not each.looped):
                array = jax.lax.broadcast(array, (size,))
            rows.append(array)
        return mappable(static, *rows), [True] * len(outputs)

    function.def_vmap(rule)
    return function(*arrays)


def layout(entry: Parameter | Result, rank: int) -> list[int]:
    """The axes from major to minor. The bytes of one element stay together in F order too."""
    axes = list(range(rank))
    if not entry.fortran:
        return axes
    return [*reversed(axes[:-1]), *axes[-1:]] if entry.record else axes[::-1]


def ffi_call(static: Static, *arrays: Any) -> list[Any]:
    overload, arguments = static.overload, static.arguments(arrays)
    shapes = result_shapes(overload, arguments)
    operands = [jnp.zeros(0, bool) if arguments[p.name] is None else arguments[p.name] for p in overload.arrays]
    if overload.on_gpu:
        operands = [cast_for_gpu(each, value) for each, value in zip(overload.arrays, operands, strict=True)]
    written = {each.name: position for position, each in enumerate(overload.arrays) if each.in_place}
    types = []
    for result, shape in zip(overload.results, shapes, strict=False):
        exact = jnp.dtype(stored_dtype(result.dtype))
        dtype = jax.dtypes.canonicalize_dtype(exact)
        if result.name in written:
            shape, dtype = operands[written[result.name]].shape, operands[written[result.name]].dtype
        elif dtype != exact and result.shape[overload.has_loop :]:
            raise TypeError(f"{overload.name}(): {result.name} is an array of {exact}, which needs jax_enable_x64")
        types.append(jax.ShapeDtypeStruct(shape, dtype))

    for scratch, shape in zip(overload.scratch, shapes[len(types) :], strict=True):
        size = math.prod(shape) * jnp.dtype(stored_dtype(scratch.dtype)).itemsize
        types.append(jax.ShapeDtypeStruct((size,), jnp.uint8))

    # The kernel finds the items of lists last, after the scratch arrays.
    declared, count = [*overload.results, *overload.scratch], len(overload.results)
    order = sorted(range(len(declared)), key=lambda i: declared[i].name.endswith("]"))
    types, declared = [types[i] for i in order], [declared[i] for i in order]
    token: list[list[int]] = [[]] if overload.stateful else []

    def layouts(described: Sequence[Any], values: Sequence[Any]) -> list[list[int]]:
        return [layout(entry, value.ndim) for entry, value in zip(described, values, strict=True)] + token

    call = jax.ffi.ffi_call(
        static.target,
        [*types, token_type()] if token else types,
        has_side_effect=overload.stateful or not overload.results,
        vmap_method="sequential",
        input_layouts=layouts(overload.arrays, operands),
        output_layouts=layouts(declared, types),
        input_output_aliases={written[r.name]: i for i, r in enumerate(declared) if r.name in written},
    )
    attributes = attributes_of(static)

    def run(*values: Any) -> Any:
        return call(*values, **attributes)

    results = in_order(run, types, operands) if overload.stateful else run(*operands)
    by_position = dict(zip(order, results, strict=True))
    return varying_like([by_position[i] for i in range(count)], arrays)
