"""Keeps the rows of a `batched` function on their devices.

XLA knows nothing of a custom call, and would gather its inputs onto every device. The rows along `...` are independent,
so each device can call the kernel on its own. How to tell JAX that depends on the mesh:

- On an Explicit mesh, each array's sharding is part of its type, and `shard_map` does it.
- On an Auto mesh, XLA chooses the shardings while it compiles, and asks this process through `custom_partitioning`.
- Inside `shard_map`, the arrays are one device's shards already.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ..shared.stack import is_called_from


class Axes(NamedTuple):
    """The axes of one operand or result."""

    spans: tuple[bool, ...]  # for each axis of `...` that it has: False where it is broadcast along that axis
    fixed_rank: int  # how many axes follow those; they are never split


class Rows(NamedTuple):
    """How the arrays of one call lie along `...`."""

    rank: int  # how many axes `...` has. An array with fewer has the last ones
    inputs: list[Axes]
    outputs: list[Axes]

    def for_array(self, axes: Axes, labels: Sequence[Any]) -> list[Any]:
        """Given a label for each axis of `...`, those for one array: None where it is broadcast."""
        own = labels[self.rank - len(axes.spans) :]
        return [label if spans else None for label, spans in zip(own, axes.spans, strict=False)]

    def specs(self, shardings: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """A PartitionSpec for each input and each output. All are split like the first input that is split at all."""
        splits = []
        for sharding, axes in zip(shardings, self.inputs, strict=True):
            lacking = [None] * (self.rank - len(axes.spans))
            mesh_axes = [*lacking, *sharding.spec, *[None] * self.rank]  # a spec may be shorter than its array
            splits.append(lacking + self.for_array(axes, mesh_axes))
        split = next(filter(any, splits), splits[0])
        return (
            [PartitionSpec(*self.for_array(axes, split)) for axes in self.inputs],
            [PartitionSpec(*self.for_array(axes, split)) for axes in self.outputs],
        )


def call_per_shard(kernel: Callable[..., Any], arrays: Sequence[Any], rows: Rows, is_exported: bool) -> Any:
    """Calls `kernel` on each device's own rows."""
    shardings = [jax.typeof(array).sharding for array in arrays]
    if mesh := next((sharding.mesh for sharding in shardings if sharding.mesh.explicit_axes), None):
        if not any(any(sharding.spec) for sharding in shardings):  # as when vmap has taken the only axis that is split
            return kernel(*arrays)
        in_specs, out_specs = rows.specs(shardings)
        placed = [jax.reshard(array, NamedSharding(mesh, spec)) for array, spec in zip(arrays, in_specs, strict=True)]
        return jax.shard_map(kernel, mesh=mesh, in_specs=tuple(in_specs), out_specs=out_specs)(*placed)
    # An exported program runs in another process, where XLA could not call back into this one.
    if is_exported or not rows.rank or jax.sharding.get_abstract_mesh().manual_axes:
        return kernel(*arrays)
    return _partitioned(kernel, rows)(*arrays)


def _partitioned(kernel: Callable[..., Any], rows: Rows) -> Any:
    def partition(mesh: Any, operands: Sequence[Any], _: Any) -> tuple[Any, ...]:
        shardings = [operand.sharding for operand in operands]
        if mesh.empty:  # JAX has dropped every sharded argument, as where a gradient is a constant. Nothing is split.
            mesh = Mesh(list(shardings[0].device_set), "all")
            shardings = [NamedSharding(mesh, PartitionSpec())] * len(shardings)
        in_specs, out_specs = rows.specs(shardings)
        inputs = tuple(NamedSharding(mesh, spec) for spec in in_specs)
        return mesh, kernel, [NamedSharding(mesh, spec) for spec in out_specs], inputs

    # The rule is in einsum's notation, such as "row0 in0_1 -> row0 out0_1". Only the shared names may be split.
    shared = [f"row{axis}" for axis in range(rows.rank)]
    sides, never_split = [], []
    for prefix, arrays in (("in", rows.inputs), ("out", rows.outputs)):
        terms = []
        for position, axes in enumerate(arrays):
            labels = [*rows.for_array(axes, shared), *[None] * axes.fixed_rank]
            names = [label or f"{prefix}{position}_{axis}" for axis, label in enumerate(labels)]
            never_split += [name for name in names if name not in shared]
            terms.append(" ".join(names))
        sides.append(", ".join(terms))
    partitioned = custom_partitioning(kernel)
    partitioned.def_partition(
        partition=partition, sharding_rule=" -> ".join(sides), need_replication_factors=tuple(never_split)
    )
    return partitioned


def is_being_exported(values: Iterable[Any]) -> bool:
    is_traced = any(isinstance(value, jax.core.Tracer) for value in values)
    return is_traced and is_called_from("jax._src.export._export", "do_export")


def varying_like(arrays: Sequence[Any], sources: Sequence[Any]) -> list[Any]:
    """Inside shard_map, marks each array as varying along every mesh axis that a source does. Gradients rely on it."""
    mesh_axes = frozenset[Any]().union(*(jax.typeof(source).manual_axis_type.varying for source in sources))
    marked = []
    for array in arrays:
        missing = tuple(sorted(mesh_axes - jax.typeof(array).manual_axis_type.varying))
        marked.append(jax.lax.pcast(array, missing, to="varying") if missing else array)
    return marked


def sharded_like(array: Any, other: Any) -> Any:
    """On an Explicit mesh, a gradient must have the sharding of its input."""
    sharding = jax.typeof(other).sharding
    return jax.reshard(array, sharding) if sharding.mesh.explicit_axes else array
