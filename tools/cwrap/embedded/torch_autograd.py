"""The kernels above those of the devices, which keep every gradient right or loud."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Protocol

import torch
from torch.autograd import forward_ad

from .overloads import Overload, as_returned
from .stack import is_called_from
from .torch_arguments import Spread, as_tuple, split_keywords, tensors_in, with_defaults
from .torch_dispatch import dispatch_of, may_be_in_forward_mode
from .torch_effects import refuse_replayed_write


class Differentiable(Protocol):
    op: Any
    overloads: list[Overload]
    written: list[int]  # positions among the arguments

    @property
    def watched(self) -> list[int]: ...

    def is_taken(self, position: int) -> bool:
        """Whether a backward function takes this argument, or past the arguments, this result."""

    def backward(self, values: list[Any], results: list[Any], grads: Sequence[Any], needed: set[int]) -> list[Any]:
        """A gradient or None for each argument. What is not taken is only an outline."""


def outline(value: Any) -> Any:
    """A tensor without its data."""
    if not isinstance(value, torch.Tensor):
        return value
    return SimpleNamespace(shape=value.shape, ndim=value.ndim, dtype=value.dtype, device=value.device)


def remember(own: Differentiable, ctx: Any, values: Sequence[Any], returned: Any) -> None:
    results = as_tuple(returned)
    spread = ctx.spread = Spread([*values, *results])
    flat = spread.flat([*values, *results])
    ctx.others = [outline(value) for value in flat]
    # Saving more would keep memory, and forbid writing to what backward never reads.
    pairs = zip(flat, spread.owners, strict=True)
    ctx.save_for_backward(*(v if isinstance(v, torch.Tensor) and own.is_taken(i) else None for v, i in pairs))
    saved = [i for i, each in enumerate(own.overloads[0].results) if each.saved]
    ctx.mark_non_differentiable(*(results[i] for i in saved if i not in own.watched))
    ctx.set_materialize_grads(False)


def differentiate(own: Differentiable, ctx: Any, grads: Sequence[Any], needed: set[int]) -> list[Any]:
    flat = [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
    known = ctx.spread.nested(flat)
    return own.backward(known[: -len(grads)], known[-len(grads) :], grads, needed)


def refuse_tangents(name: str, values: Sequence[Any]) -> None:
    if any(forward_ad.unpack_dual(each).tangent is not None for each in tensors_in(values)):
        raise NotImplementedError(f"{name}() has no forward-mode derivative")


def version_kernel(own: Differentiable) -> Callable[..., Any]:
    """Marking an argument as mutated in the schema does not bump its version; this does."""
    op, dispatch = own.op, dispatch_of(own.op)
    is_stateful = any(overload.stateful for overload in own.overloads)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if is_stateful:
            refuse_replayed_write(own.overloads[0])
        values = with_defaults(op, args, kwargs)
        try:
            return dispatch.past_versions(keyset, args, kwargs)
        finally:  # a kernel that fails may have written already
            torch.autograd.graph.increment_version(tensors_in([values[i] for i in own.written]))

    return kernel


def autograd_kernel(own: Differentiable) -> Callable[..., Any]:
    op, name, dispatch = own.op, own.overloads[0].name, dispatch_of(own.op)
    is_grad_enabled, any_requires_grad = torch.is_grad_enabled, dispatch.any_requires_grad

    def forward(ctx: Any, route: tuple[Any, Spread], *flat: Any) -> Any:
        keyset, values = route[0], route[1].nested(flat)
        result = dispatch.while_recording(keyset, *split_keywords(op, values))
        remember(own, ctx, values, result)
        return result

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        owners = ctx.spread.owners[: -len(grads)]
        needed = {owner for owner, is_needed in zip(owners, ctx.needs_input_grad[1:], strict=True) if is_needed}
        found = differentiate(own, ctx, grads, needed)
        return None, *(found[owner] for owner in owners)

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(op._opname, (dispatch.Function,), members)
    function._compiled_autograd_key = getattr(torch.autograd.Function, "_compiled_autograd_key", None)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if may_be_in_forward_mode():
            refuse_tangents(name, [*args, *kwargs.values()])
        if is_grad_enabled() and any_requires_grad(*args, **kwargs):
            if own.written:
                raise NotImplementedError(
                    f"{name}() writes in place, so no argument may require grad, except under torch.no_grad()"
                )
            if own.overloads[0].results:
                values = with_defaults(op, args, kwargs)
                spread = Spread(values)
                with dispatch.applying():
                    results = as_tuple(function.apply((keyset, spread), *spread.flat(values)))
                # Under torch.func, the kernel of an inner transform is still to record them, and detaches them itself.
                hidden = own.watched if own.watched and not is_called_from(__name__, "forward") else ()
                return as_returned([each.detach() if i in hidden else each for i, each in enumerate(results)])
        return dispatch.past_autograd(keyset, args, kwargs)

    return kernel


def register_autograd(own: Differentiable, library: Any, name: str) -> None:
    library.impl(name, autograd_kernel(own), "Autograd", with_keyset=True)
    if own.written:
        library.impl(name, version_kernel(own), "ADInplaceOrView", with_keyset=True)
