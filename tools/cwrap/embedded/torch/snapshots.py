"""Copies a tensor that an op writes in place and that its `backward` reads, since a later call may write to it again.

`clone` would not do. Inductor removes it, and hands the backward pass the caller's tensor with its later contents. It
cannot see through an op of the module's own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from ..shared.plan import Source

if TYPE_CHECKING:
    from .ops import Op


def _name_for(op: Op) -> str:
    return f"{op.name.replace('.', '_')}_snapshot"


def register_snapshot(op: Op, library: Any) -> None:
    """Defines the op that copies, if `op` needs one."""
    taken = {source for overload in op.overloads if overload.backward for source in overload.backward.sources.values()}
    if not any(Source("argument", op.argument_names[position]) in taken for position in op.written):
        return
    name = _name_for(op)
    library.define(f"{name}(Tensor written) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
    library.impl(name, torch.clone, "CompositeExplicitAutograd")
    torch.library.register_vmap(
        f"{library.ns}::{name}", lambda _, axes, written: (snapshot(op, written), axes[0]), lib=library
    )


def snapshot(op: Op, written: Any) -> Any:
    return getattr(getattr(torch.ops, op.registry.namespace), _name_for(op)).default(written)
