"""The rule for vmap of a `batched` function: the mapped axis joins `...`, so that one call serves all the rows."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ..shared.shapes import planned_results
from .ffi import StaticCall, ffi_call
from .sharding import Axes, Rows, call_per_shard


def batched_call(static: StaticCall, *arrays: Any) -> Any:
    """Like `ffi_call`, but vmap makes one call of it, and rows that are sharded stay on their devices."""
    rows = _rows_of(static, arrays)

    @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
    def call(*arrays: Any) -> Any:
        return call_per_shard(lambda *shards: ffi_call(static, *shards), arrays, rows, static.is_exported)

    def vmap_rule(size: int, mapped: Sequence[bool], *arrays: Any) -> tuple[Any, list[bool]]:
        """JAX has moved the mapped axis to the front of each array that has it."""
        all_mapped = [True] * len(rows.outputs)
        if any(is_mapped and not parameter.batched for is_mapped, parameter in zip(mapped, static.arrays, strict=True)):
            axes = [
                0 if is_mapped else None for is_mapped in mapped
            ]  # an array without `...` needs a call for each row
            return jax.vmap(functools.partial(ffi_call, static), axes)(*arrays), all_mapped
        operands = []
        for array, is_mapped, parameter, own in zip(arrays, mapped, static.arrays, rows.inputs, strict=True):
            if is_mapped:  # broadcasting aligns the last axes, so pad until the mapped one is before all others
                array = jnp.expand_dims(array, range(1, 1 + rows.rank - len(own.spans)))
            elif parameter.batched and (parameter.in_place or not parameter.looped):  # C cannot broadcast this one
                array = jax.lax.broadcast(array, (size,))
            operands.append(array)
        return batched_call(static, *operands), all_mapped

    call.def_vmap(vmap_rule)
    return call(*arrays)


def _rows_of(static: StaticCall, arrays: Sequence[Any]) -> Rows:
    overload = static.overload
    # This also checks the shapes, so that an error has those of the whole arrays, and not those of one shard.
    planned = planned_results(overload, static.arguments(arrays))[: len(overload.results)]
    shapes = [shape for _, shape in planned]
    input_rows = [
        array.shape[: array.ndim - parameter.fixed_rank] if parameter.batched else ()
        for array, parameter in zip(arrays, static.arrays, strict=True)
    ]
    output_ranks = [
        1 if overload.skips(position, static.constants) else result.fixed_rank
        for position, (result, _) in enumerate(planned)
    ]
    rows = shapes[0][: len(shapes[0]) - output_ranks[0]] if shapes else max(input_rows, key=len)

    inputs = []
    for array, lengths in zip(arrays, input_rows, strict=True):
        spans = [own == whole for own, whole in zip(lengths, rows[len(rows) - len(lengths) :], strict=True)]
        inputs.append(Axes(tuple(spans), array.ndim - len(lengths)))
    outputs = [Axes((True,) * len(rows), rank) for rank in output_ranks]
    return Rows(len(rows), inputs, outputs)
