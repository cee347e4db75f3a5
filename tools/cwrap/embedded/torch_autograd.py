"""The kernels above those of the devices, which keep every gradient right or loud."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Protocol

import torch
from torch.autograd import forward_ad

from .overloads import Overload, as_returned
from .stack import is_called_from
from .torch_arguments import Spread, as_tuple, call_with, tensors_in, with_defaults
from .torch_private import private

PRIVATE: Any = private(
    after_autograd="torch._C:_after_autograd_keyset",
    after_versions="torch._C:_after_ADInplaceOrView_keyset",
    any_requires_grad="torch._C:_any_requires_grad",
    below_autograd="torch._C:_AutoDispatchBelowAutograd",
    below_versions="torch._C:_AutoDispatchBelowADInplaceOrView",
    forward_level="torch.autograd.forward_ad:_current_level",
    Function="torch.autograd.function:_SingleLevelFunction",
    Key="torch._C:DispatchKey",
    KeySet="torch._C:DispatchKeySet",
    redispatch="torch._C:_DispatchOperatorHandle.redispatch_boxed",
    set_forward_grad="torch.autograd.forward_ad:_set_fwd_grad_enabled",
    single_level="torch._functorch.utils:enable_single_level_autograd_function",
)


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


def remember(own: Differentiable, ctx: Any, values: Sequence[Any], returned: Any, watched: Sequence[int] = ()) -> None:
    results = as_tuple(returned)
    spread = ctx.spread = Spread([*values, *results])
    flat = spread.flat([*values, *results])
    ctx.others = [outline(value) for value in flat]
    # Saving more would keep memory, and forbid writing to what backward never reads.
    pairs = zip(flat, spread.owners, strict=True)
    ctx.save_for_backward(*(v if isinstance(v, torch.Tensor) and own.is_taken(i) else None for v, i in pairs))
    saved = [i for i, each in enumerate(own.overloads[0].results) if each.saved]
    ctx.mark_non_differentiable(*(results[i] for i in saved if i not in watched))
    ctx.set_materialize_grads(False)


def differentiate(own: Differentiable, ctx: Any, grads: Sequence[Any], needed: set[int]) -> list[Any]:
    flat = [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
    known = ctx.spread.nested(flat)
    return own.backward(known[: -len(grads)], known[-len(grads) :], grads, needed)


def refuse_tangents(name: str, values: Sequence[Any]) -> None:
    if any(forward_ad.unpack_dual(each).tangent is not None for each in tensors_in(values)):
        raise NotImplementedError(f"{name}() has no forward-mode derivative")


def refusal_to_write(name: str) -> Exception:
    return NotImplementedError(
        f"{name}() writes in place, so no argument may require grad, except under torch.no_grad()"
    )


def version_kernel(own: Differentiable) -> Callable[..., Any]:
    """Marking an argument as mutated in the schema does not bump its version; this does."""
    op = own.op

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        values = with_defaults(op, args, kwargs)
        with PRIVATE.below_versions():
            result = op.redispatch(keyset & PRIVATE.after_versions, *args, **kwargs)
        torch.autograd.graph.increment_version(tensors_in([values[i] for i in own.written]))
        return result

    return kernel


def autograd_kernel(own: Differentiable) -> Callable[..., Any]:
    op, name, key = own.op, own.overloads[0].name, PRIVATE.Key
    redispatch, below, below_autograd = op._handle.redispatch_boxed, PRIVATE.after_autograd, PRIVATE.below_autograd
    is_grad_enabled, any_requires_grad = torch.is_grad_enabled, PRIVATE.any_requires_grad
    cpu, cuda = PRIVATE.KeySet(key.CPU), PRIVATE.KeySet(key.CUDA)
    ordinary_cpu, ordinary_cuda = cpu.add(key.AutogradCPU), cuda.add(key.AutogradCUDA)

    def forward(ctx: Any, route: tuple[Any, Spread], *flat: Any) -> Any:
        keyset, values = route[0], route[1].nested(flat)
        with torch.enable_grad(), PRIVATE.set_forward_grad(True), below_autograd():  # for outer transforms
            result = call_with(op, values, redispatch, keyset & below)
        remember(own, ctx, values, result, own.watched)
        return result

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        owners = ctx.spread.owners[: -len(grads)]
        needed = {owner for owner, is_needed in zip(owners, ctx.needs_input_grad[1:], strict=True) if is_needed}
        found = differentiate(own, ctx, grads, needed)
        return None, *(found[owner] for owner in owners)

    # Inside the dispatcher, torch.func has already unwrapped to one level.
    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(op._opname, (PRIVATE.Function,), members)
    function._compiled_autograd_key = getattr(torch.autograd.Function, "_compiled_autograd_key", None)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if forward_ad._current_level >= 0:
            refuse_tangents(name, [*args, *kwargs.values()])
        if is_grad_enabled() and any_requires_grad(*args, **kwargs):
            if own.written:
                raise refusal_to_write(name)
            if own.overloads[0].results:
                values = with_defaults(op, args, kwargs)
                spread = Spread(values)
                with PRIVATE.single_level():
                    results = as_tuple(function.apply((keyset, spread), *spread.flat(values)))
                # Under torch.func, the kernel of an inner transform is still to record them, and detaches them itself.
                hidden = own.watched if own.watched and not is_called_from(__name__, "forward") else ()
                return as_returned([each.detach() if i in hidden else each for i, each in enumerate(results)])
        if keyset == ordinary_cpu:  # nothing lies between here and the kernel
            return redispatch(cpu, *args, **kwargs)
        if keyset == ordinary_cuda:
            return redispatch(cuda, *args, **kwargs)
        with below_autograd():
            return redispatch(keyset & below, *args, **kwargs)

    return kernel


def register_publicly(own: Differentiable, library: Any) -> None:
    def setup_context(ctx: Any, inputs: Any, output: Any, keyword_only_inputs: Any = None) -> None:
        remember(own, ctx, [*inputs, *(keyword_only_inputs or {}).values()], output)

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        needs = ctx.needs_input_grad
        needed = {i for i, each in enumerate(needs) if (any(each) if isinstance(each, list) else each)}
        found = differentiate(own, ctx, grads, needed)
        return tuple([None] * len(each) if isinstance(each, list) else found[i] for i, each in enumerate(needs))

    if not own.written and own.overloads[0].results:
        torch.library.register_autograd(own.op, backward, setup_context=setup_context, lib=library)


def guard_publicly(overload: Overload, arguments: dict[str, Any]) -> None:
    """Before a call, all that `register_publicly` cannot do."""
    values = list(arguments.values())
    refuse_tangents(overload.name, values)
    written = [arguments[each.name] for each in overload.parameters if (each.item or each).in_place]
    if written and torch.is_grad_enabled() and any(each.requires_grad for each in tensors_in(values)):
        raise refusal_to_write(overload.name)
    for tensor in tensors_in(written):
        torch.autograd.graph.increment_version(tensor)


def register_autograd(own: Differentiable, library: Any, name: str) -> None:
    if PRIVATE is None:
        return register_publicly(own, library)
    library.impl(name, autograd_kernel(own), "Autograd", with_keyset=True)
    if own.written:
        library.impl(name, version_kernel(own), "ADInplaceOrView", with_keyset=True)
