"""An op's Autograd kernel, which records any call on the general route, or refuses it. No gradient is dropped."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import torch
from torch.autograd import forward_ad

from ..shared.plan import as_returned, is_list
from ..shared.stack import is_called_from
from .effects import refuse_replayed_write
from .gradients import gradients_of
from .private import private, private_group
from .redispatch import AUTOGRAD, VERSIONS, next_kernel
from .schema_calls import Spread, as_tuple, split_keywords, tensors_in, with_defaults
from .snapshots import register_snapshot, snapshot

if TYPE_CHECKING:
    from .ops import Op

# By the time that a kernel runs, torch.func has unwrapped the tensors to one level, and only this kind of Function may
# be applied there. With the public kind, PyTorch itself refuses a gradient under torch.func.
RECORDING = private_group(
    Function="torch.autograd.function:_SingleLevelFunction",
    allowed="torch._functorch.utils:enable_single_level_autograd_function",
    set_forward_grad="torch.autograd.forward_ad:_set_fwd_grad_enabled",
) or SimpleNamespace(
    Function=torch.autograd.Function, allowed=contextlib.nullcontext, set_forward_grad=contextlib.nullcontext
)


def _any_requires_grad(*args: Any, **kwargs: Any) -> bool:
    return any(tensor.requires_grad for tensor in tensors_in([*args, *kwargs.values()]))


any_requires_grad = private("torch._C:_any_requires_grad", _any_requires_grad)


def register_autograd(op: Op, library: Any) -> None:
    library.impl(op.name, _autograd_kernel(op), "Autograd", with_keyset=True)
    if op.written:
        library.impl(op.name, _version_kernel(op), "ADInplaceOrView", with_keyset=True)
        register_snapshot(op, library)


def _autograd_kernel(op: Op) -> Callable[..., Any]:
    name, below_autograd = op.overloads[0].name, next_kernel(op.handle, AUTOGRAD)
    function = _autograd_function(op, below_autograd)
    has_constants = bool(op.constants) or op.overloads[0].is_constant
    writes_variables = not set(op.written) <= set(op.constants)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if has_constants:
            args, kwargs = _with_constants(op, with_defaults(op.handle, args, kwargs))
        if getattr(forward_ad, "_current_level", 0) >= 0:  # it is -1 outside forward mode
            _refuse_tangents(name, [*args, *kwargs.values()])
        if torch.is_grad_enabled() and any_requires_grad(*args, **kwargs):
            if writes_variables:
                message = f"{name}() writes in place, so no argument may require grad, except under torch.no_grad()"
                raise NotImplementedError(message)
            if op.overloads[0].results:
                return _record(op, function, keyset, with_defaults(op.handle, args, kwargs))
        return below_autograd(keyset, args, kwargs)

    return kernel


def _with_constants(op: Op, values: list[Any]) -> tuple[Any, Any]:
    """Detaches the arguments that are not differentiable, and all of them if nothing that the op gives is."""
    overload = op.overloads[0]
    for position in range(len(values)) if overload.is_constant else op.constants:
        value = values[position]
        if position not in op.written:
            values[position] = [*map(_detached, value)] if is_list(value) else _detached(value)
        elif torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors_in([value])):
            # Its history would still describe its old contents.
            problem = f"{op.argument_names[position]} is written in place, so it must not require grad"
            raise NotImplementedError(f"{overload.name}(): {problem}, except under torch.no_grad()")
    return split_keywords(op.handle, values)


def _detached(value: Any) -> Any:
    is_in_forward_mode = getattr(forward_ad, "_current_level", 0) >= 0
    return value.detach() if torch.is_tensor(value) and (value.requires_grad or is_in_forward_mode) else value


def _refuse_tangents(function: str, values: Sequence[Any]) -> None:
    if any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors_in(values)):
        raise NotImplementedError(f"{function}() has no forward-mode derivative")


def _record(op: Op, function: Any, keyset: Any, values: list[Any]) -> Any:
    spread = Spread(values)
    with RECORDING.allowed():
        results = list(as_tuple(function.apply((keyset, spread), *spread.flat(values))))
    # A guarded result stays in the graph, but the caller must not see it there. Under nested transforms of torch.func,
    # this runs inside the `forward` of an inner one, which is still to record the results, and detaches them itself.
    if op.guarded and not is_called_from(__name__, "forward"):
        for position in op.guarded:
            results[position] = results[position].detach()
    return as_returned(results)


def _autograd_function(op: Op, below_autograd: Callable[..., Any]) -> Any:
    """Its first argument is the call's keyset and Spread, and the others are the op's arguments, spread out."""

    def forward(ctx: Any, call: tuple[Any, Spread], *flat: Any) -> Any:
        keyset, spread = call
        values = spread.nested(flat)
        # `apply` has turned both modes of autograd off, but an outer transform of torch.func needs them.
        # This level must still not record the ops that a kernel calls, such as a copy on a GPU.
        with torch.enable_grad(), RECORDING.set_forward_grad(True), AUTOGRAD.switched_off():
            returned = below_autograd(keyset, *split_keywords(op.handle, values))
        _save(op, ctx, values, as_tuple(returned))
        return returned

    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        flat = [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
        values, count = ctx.spread.nested(flat), len(gradients)
        owners = ctx.spread.owners[:-count]
        needed = {owner for owner, is_needed in zip(owners, ctx.needs_input_grad[1:], strict=True) if is_needed}
        found = gradients_of(op, values[:-count], values[-count:], gradients, needed)
        return None, *(found[owner] for owner in owners)

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(op.handle._opname, (RECORDING.Function,), members)
    # Compiled autograd asks every Function for this, and only the public kind has it.
    function._compiled_autograd_key = getattr(torch.autograd.Function, "_compiled_autograd_key", None)
    return function


def _save(op: Op, ctx: Any, values: Sequence[Any], results: Sequence[Any]) -> None:
    """Saves the tensors that the backward function takes, and of the others only an outline.

    Saving more would keep memory, and would forbid writing to a tensor that the backward function never reads.
    """
    spread = ctx.spread = Spread([*values, *results])
    flat = spread.flat([*values, *results])
    ctx.others = [_outline(value) for value in flat]
    saved: list[Any] = []
    for value, owner in zip(flat, spread.owners, strict=True):
        if not torch.is_tensor(value) or not op.is_saved[owner]:
            saved.append(None)
        else:
            saved.append(snapshot(op, value) if owner in op.written else value)
    ctx.save_for_backward(*saved)
    ctx.mark_non_differentiable(*(results[position] for position in op.constant_results))
    ctx.set_materialize_grads(False)


def _outline(value: Any) -> Any:
    """A tensor without its data. That is enough to choose the overload again, and to shape a gradient."""
    if not isinstance(value, torch.Tensor):
        return value
    return SimpleNamespace(shape=value.shape, ndim=value.ndim, dtype=value.dtype, device=value.device)


def _version_kernel(op: Op) -> Callable[..., Any]:
    """Bumps the version of each tensor that is written, by which autograd notices that a saved one has changed.

    Marking an argument as `Tensor(a!)` in the schema does not do that.
    """
    below_versions = next_kernel(op.handle, VERSIONS)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if op.is_stateful:
            refuse_replayed_write(op.overloads[0])
        values = with_defaults(op.handle, args, kwargs)
        try:
            return below_versions(keyset, args, kwargs)
        finally:  # a kernel that fails may have written already
            torch.autograd.graph.increment_version(tensors_in([values[position] for position in op.written]))

    return kernel
