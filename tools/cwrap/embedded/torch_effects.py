"""`stateful`: ops that a compiled graph chains together, so that nothing can merge, drop or reorder them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import torch

from .overloads import as_returned, is_list
from .stack import is_called_from
from .torch_arguments import as_tuple, call_with, tensors_in, with_defaults
from .torch_private import private

EFFECTS: Any = private(
    register="torch.library:Library._register_effectful_op",
    ordered="torch._library.effects:EffectType.ORDERED",
    FunctionalMode="torch._subclasses.functional_tensor:FunctionalTensorMode",
)
REPLAY: Any = private(backward_id="torch._C:_current_graph_task_id", count_modes="torch._C:_len_torch_dispatch_stack")


def is_in_backward() -> bool:
    return REPLAY is not None and REPLAY.backward_id() != -1


def refuse_replay(name: str, op: Any) -> None:
    """A checkpoint would compute its gradients from a second draw. A selective one has a mode that keeps the first."""
    if torch.compiler.is_compiling() or not (is_in_backward() and torch.is_grad_enabled()) or REPLAY.count_modes():
        return
    if is_called_from("torch.utils.checkpoint", "recompute_fn", "backward"):
        remedy = f"context_fn=lambda: create_selective_checkpoint_contexts([torch.ops.{op}])"
        raise NotImplementedError(f"{name}() is stateful, so a checkpoint must not run it again: pass {remedy}")


def keep_in_order(op: Any, written: Sequence[int], library: Any, name: str, schema: str) -> None:
    if EFFECTS is not None:
        ordered = functional_twin(op, written, library, name, schema) if written else name
        EFFECTS.register(library, f"{library.ns}::{ordered}", EFFECTS.ordered)


def functional_twin(op: Any, written: Sequence[int], library: Any, name: str, schema: str) -> str:
    """An op that writes can have no effect, so a compiled graph calls one that gives new tensors, and copies them."""
    twin_name = f"{name.replace('.', '_')}_in_order"
    library.define(twin_name + re.sub(r"\(a\d+!\)", "", schema.rpartition(" -> ")[0]) + " -> Tensor[]")
    twin = getattr(getattr(torch.ops, library.ns), twin_name).default

    def copied(value: Any) -> Any:
        return [each.clone() for each in value] if is_list(value) else value if value is None else value.clone()

    def on_copies(*args: Any, **kwargs: Any) -> list[Any]:
        values = [copied(value) if i in written else value for i, value in enumerate(with_defaults(op, args, kwargs))]
        results = as_tuple(call_with(op, values, op))
        return [*tensors_in([values[i] for i in written]), *results]

    def functionalised(mode: Any, _op: Any, _types: Any, args: Any, kwargs: Any) -> Any:
        values = with_defaults(op, args, kwargs)
        targets = tensors_in([values[i] for i in written])
        with mode:
            results = call_with(op, values, twin)
            for target, result in zip(targets, results, strict=False):
                target.copy_(result)
        return as_returned(list(results[len(targets) :]))

    library.impl(twin_name, on_copies, "CompositeExplicitAutograd")
    torch.library.register_fake(twin, on_copies, lib=library)
    torch.library.register_torch_dispatch(op, EFFECTS.FunctionalMode, functionalised, lib=library)
    return twin_name
