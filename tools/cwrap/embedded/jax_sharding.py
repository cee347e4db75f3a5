"""Keeps the rows of a `batched` function on their devices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

Rank = tuple[bool, int]  # whether an array has `...`, and how many dimensions follow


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


def per_shard(function: Callable[..., Any], arrays: Sequence[Any], inputs: list[Rank], outputs: list[Rank]) -> Any:
    """Calls `function` on each device's own rows. An array without `...` is the same on all."""
    leading = next(array.ndim - fixed for array, (batched, fixed) in zip(arrays, inputs, strict=True) if batched)

    def specs(shardings: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Every `...` is split as the first that is split at all."""
        offered = [
            (*each.spec, *[None] * leading)[:leading] for each, rank in zip(shardings, inputs, strict=True) if rank[0]
        ]
        axes = next(filter(any, offered), offered[0])
        spec = {True: PartitionSpec(*axes), False: PartitionSpec()}
        return [spec[batched] for batched, _ in inputs], [spec[batched] for batched, _ in outputs]

    shardings = [jax.typeof(array).sharding for array in arrays]
    if mesh := next((each.mesh for each in shardings if each.mesh.explicit_axes), None):
        into, out = specs(shardings)
        placed = [jax.reshard(array, NamedSharding(mesh, spec)) for array, spec in zip(arrays, into, strict=True)]
        return jax.shard_map(function, mesh=mesh, in_specs=tuple(into), out_specs=out)(*placed)
    if jax.device_count() == 1 or not leading or jax.sharding.get_abstract_mesh().manual_axes:
        return function(*arrays)

    def partition(mesh: Any, operands: Sequence[Any], _: Any) -> tuple[Any, ...]:
        into, out = ([NamedSharding(mesh, spec) for spec in each] for each in specs([o.sharding for o in operands]))
        return mesh, function, out, tuple(into)

    def factors(prefix: str, ranks: list[Rank]) -> list[list[str]]:
        rows = [f"row{axis}" for axis in range(leading)]
        return [
            (rows if batched else []) + [f"{prefix}{i}_{axis}" for axis in range(fixed)]
            for i, (batched, fixed) in enumerate(ranks)
        ]

    sides = factors("in", inputs), factors("out", outputs)
    whole = tuple(name for side in sides for names in side for name in names if not name.startswith("row"))
    partitioned = custom_partitioning(function)
    partitioned.def_partition(
        partition=partition,
        sharding_rule=" -> ".join(", ".join(map(" ".join, side)) for side in sides),
        need_replication_factors=whole,
    )
    return partitioned(*arrays)
