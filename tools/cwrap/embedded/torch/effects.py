"""Makes sure that a `stateful` op runs just as often as the program calls it.

A compiled graph would merge, drop or reorder its calls, so the op is registered as having an ordered effect. A
checkpoint would run it a second time in the backward pass, and that is refused.
"""

from __future__ import annotations

import itertools
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Any

import torch

from ..shared.plan import Overload, as_returned, is_list
from .private import private, private_group
from .schema_calls import as_tuple, call_with, tensors_in, with_defaults

EFFECTS = private_group(
    register="torch.library:Library._register_effectful_op",
    ordered="torch._library.effects:EffectType.ORDERED",
    FunctionalMode="torch._subclasses.functional_tensor:FunctionalTensorMode",
)
current_graph_task = private("torch._C:_current_graph_task_id")  # it gives -1 outside a backward pass
CHECKPOINT = "torch.utils.checkpoint"


def may_be_in_backward() -> bool:
    return current_graph_task is None or current_graph_task() != -1


def is_replayed() -> bool:
    """Whether a checkpoint is running its function for the second time. PyTorch has no way to ask that."""
    for (callee, _), (frame, _) in itertools.pairwise(traceback.walk_stack(sys._getframe())):
        if frame.f_globals.get("__name__") != CHECKPOINT:
            continue
        # A reentrant checkpoint's `backward` first runs the function again, and then differentiates it.
        differentiates = callee.f_code is torch.autograd.backward.__code__
        if frame.f_code.co_name == "recompute_fn" or (frame.f_code.co_name == "backward" and not differentiates):
            return True
    return False


def replay_refusal(overload: Overload, op: Any) -> str | None:
    """An error's message if a checkpoint is running the op again, which would give gradients for other numbers.

    The C++ kernel asks this. It lies below every dispatch mode, so a call that a selective checkpoint answers with the
    first result never gets there.
    """
    if not is_replayed():
        return None
    remedy = f"pass context_fn=lambda: create_selective_checkpoint_contexts([torch.ops.{op}])"
    if not overload.parameters:
        remedy += ", or declare `stateful: false` if it always gives the same result"
    return f"{overload.name}() is stateful, so a checkpoint must not run it again: {remedy}"


def refuse_replayed_write(overload: Overload) -> None:
    """Ask this above the dispatch modes: a selective checkpoint would skip the call and lose what it writes."""
    if may_be_in_backward() and is_replayed():
        raise NotImplementedError(
            f"{overload.name}() is stateful and writes in place, so a checkpoint can neither run it again nor keep "
            "its result: call it outside the checkpoint"
        )


def refuse_unordered(name: str) -> None:
    """Raises if this PyTorch cannot order effects. A fake kernel calls it, since each traced graph runs that."""
    if EFFECTS is None:
        raise NotImplementedError(
            f"{name}() has an effect, which cwrap cannot keep in a graph of PyTorch {torch.__version__}: call it "
            "outside the graph, or rebuild the module with a later cwrap"
        )


def keep_in_order(op: Any, written: Sequence[int], library: Any, name: str, schema: str) -> None:
    """Registers the op's effect. `written` has the positions of the arguments that it writes to."""
    if EFFECTS is not None:
        ordered = functional_twin(op, written, library, name, schema) if written else name
        EFFECTS.register(library, f"{library.ns}::{ordered}", EFFECTS.ordered)


def functional_twin(op: Any, written: Sequence[int], library: Any, name: str, schema: str) -> str:
    """Defines an op that works on copies and returns them, and returns its name.

    PyTorch allows no effect on an op that writes. So a compiled graph calls this twin, and copies its results back.
    """
    twin_name = f"{name.replace('.', '_')}_in_order"
    library.define(twin_name + re.sub(r"\(a\d+!\)", "", schema.rpartition(" -> ")[0]) + " -> Tensor[]", tags=op.tags)
    twin = getattr(getattr(torch.ops, library.ns), twin_name).default

    def copied(value: Any) -> Any:
        if is_list(value):
            return [tensor.clone() for tensor in value]
        return None if value is None else value.clone()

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
