"""Keeps the rows of a `batched` function on their devices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from .stack import is_called_from


class Rank(NamedTuple):
    spans: tuple[bool, ...]  # for each leading axis that the array has: False where it is broadcast
    fixed: int  # how many dimensions follow


def is_being_exported(arrays: Iterable[Any]) -> bool:
    is_traced = any(isinstance(array, jax.core.Tracer) for array in arrays)
    return is_traced and is_called_from("jax._src.export._export", "do_export")


def varying_like(arrays: Sequence[Any], sources: Sequence[Any]) -> list[Any]:
    """Inside shard_map: marks arrays as varying wherever a source does, which gradients rely on."""
    axes = frozenset[Any]().union(*(jax.typeof(each).manual_axis_type.varying for each in sources))
    missing = [tuple(sorted(axes - jax.typeof(each).manual_axis_type.varying)) for each in arrays]
    return [
        jax.lax.pcast(each, more, to="varying") if more else each for each, more in zip(arrays, missing, strict=True)
    ]


def sharded_like(array: Any, other: Any) -> Any:
    sharding = jax.typeof(other).sharding
    return jax.reshard(array, sharding) if sharding.mesh.explicit_axes else array


def per_shard(
    function: Callable[..., Any],
    arrays: Sequence[Any],
    inputs: list[Rank],
    outputs: list[Rank],
    leading: int,
    is_exported: bool,
) -> Any:
    """Calls `function` on each device's own rows. What does not span an axis is the same all along it."""

    def along(rank: Rank, axes: Sequence[Any]) -> list[Any]:
        own = axes[leading - len(rank.spans) :]
        return [axis if spans else None for axis, spans in zip(own, rank.spans, strict=False)]

    def specs(shardings: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Every `...` is split as the first that is split at all."""
        offered = []
        for sharding, rank in zip(shardings, inputs, strict=True):
            missing = [None] * (leading - len(rank.spans))
            offered.append(missing + along(rank, [*missing, *sharding.spec, *[None] * leading]))
        axes = next(filter(any, offered), offered[0])
        into, out = ([PartitionSpec(*along(rank, axes)) for rank in side] for side in (inputs, outputs))
        return into, out

    shardings = [jax.typeof(array).sharding for array in arrays]
    if mesh := next((each.mesh for each in shardings if each.mesh.explicit_axes), None):
        if not any(any(each.spec) for each in shardings):  # as when vmap has taken the only axis that is split
            return function(*arrays)
        into, out = specs(shardings)
        placed = [jax.reshard(array, NamedSharding(mesh, spec)) for array, spec in zip(arrays, into, strict=True)]
        return jax.shard_map(function, mesh=mesh, in_specs=tuple(into), out_specs=out)(*placed)
    # XLA calls back into this process for a custom partitioning, so an exported program cannot have one.
    if is_exported or not leading or jax.sharding.get_abstract_mesh().manual_axes:
        return function(*arrays)

    def partition(mesh: Any, operands: Sequence[Any], _: Any) -> tuple[Any, ...]:
        into, out = ([NamedSharding(mesh, spec) for spec in each] for each in specs([o.sharding for o in operands]))
        return mesh, function, out, tuple(into)

    def factors(prefix: str, ranks: list[Rank]) -> list[list[str]]:
        rows = [f"row{axis}" for axis in range(leading)]
        named = [[*along(rank, rows), *[None] * rank.fixed] for rank in ranks]
        return [[name or f"{prefix}{i}_{axis}" for axis, name in enumerate(names)] for i, names in enumerate(named)]

    sides = factors("in", inputs), factors("out", outputs)
    whole = tuple(name for side in sides for names in side for name in names if not name.startswith("row"))
    partitioned = custom_partitioning(function)
    partitioned.def_partition(
        partition=partition,
        sharding_rule=" -> ".join(", ".join(map(" ".join, side)) for side in sides),
        need_replication_factors=whole,
    )
    return partitioned(*arrays)
