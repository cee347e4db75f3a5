"""The kernels above those of the devices, which keep every gradient right or loud."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

# From the tensors that a call was given, its results, their gradients and which inputs need one.
Backward = Callable[[Sequence[Any], Sequence[Any], Sequence[Any], Sequence[bool]], Sequence[Any]]


def version_kernel(op: Any, written: Sequence[int]) -> Callable[..., Any]:
    """Marking an argument as mutated in the schema does not bump its version; this does."""

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        values = with_defaults(op, args, kwargs)
        with torch._C._AutoDispatchBelowADInplaceOrView():
            result = op.redispatch(keyset & torch._C._after_ADInplaceOrView_keyset, *args, **kwargs)
        torch.autograd.graph.increment_version([values[i] for i in written if values[i] is not None])
        return result

    return kernel


def with_defaults(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    """Every argument of the schema; the dispatcher leaves out those that equal their default."""
    return [*args, *(kwargs.get(each.name, each.default_value) for each in op._schema.arguments[len(args) :])]


def call_with(op: Any, values: Sequence[Any], function: Callable[..., Any], *first: Any) -> Any:
    pairs = list(zip(op._schema.arguments, values, strict=True))
    keywords = {each.name: value for each, value in pairs if each.kwarg_only}
    return function(*first, *(value for each, value in pairs if not each.kwarg_only), **keywords)


def outline(value: Any) -> Any:
    """A tensor without its data."""
    if not isinstance(value, torch.Tensor):
        return value
    return SimpleNamespace(shape=value.shape, ndim=value.ndim, dtype=value.dtype, device=value.device)


def autograd_kernel(op: Any, writes: bool, backward: Backward, is_taken: Callable[[int], bool]) -> Callable[..., Any]:
    redispatch, below = op._handle.redispatch_boxed, torch._C._after_autograd_keyset
    is_grad_enabled, any_requires_grad = torch.is_grad_enabled, torch._C._any_requires_grad
    below_autograd = torch._C._AutoDispatchBelowAutograd
    cpu = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
    cuda = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)
    ordinary_cpu = cpu.add(torch._C.DispatchKey.AutogradCPU)
    ordinary_cuda = cuda.add(torch._C.DispatchKey.AutogradCUDA)

    def forward(ctx: Any, keyset: Any, *values: Any) -> Any:
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True), below_autograd():  # for outer transforms
            result = call_with(op, values, redispatch, keyset & below)
        results = result if isinstance(result, tuple) else (result,)
        ctx.others = [outline(value) for value in (*values, *results)]
        # Saving more would keep memory, and forbid writing to what backward never reads.
        kept = [v if isinstance(v, torch.Tensor) and is_taken(i) else None for i, v in enumerate((*values, *results))]
        ctx.save_for_backward(*kept)
        ctx.set_materialize_grads(False)
        return result

    def differentiate(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        known = [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
        return None, *backward(known[: -len(grads)], known[-len(grads) :], grads, ctx.needs_input_grad[1:])

    # Inside the dispatcher, torch.func has already unwrapped to one level.
    members = {"forward": staticmethod(forward), "backward": staticmethod(differentiate)}
    function: Any = type(op._opname, (torch.autograd.function._SingleLevelFunction,), members)

    def kernel(keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
        if forward_ad._current_level >= 0:
            tensors = [each for each in (*args, *kwargs.values()) if isinstance(each, torch.Tensor)]
            if any(forward_ad.unpack_dual(each).tangent is not None for each in tensors):
                raise NotImplementedError(f"{op._opname}() has no forward-mode derivative")
        if is_grad_enabled() and any_requires_grad(*args, **kwargs):
            if writes:
                raise NotImplementedError(f"{op._opname}() writes in place, so no argument may require grad")
            if op._schema.returns:
                with enable_single_level_autograd_function():
                    return function.apply(keyset, *with_defaults(op, args, kwargs))
        if keyset == ordinary_cpu:  # nothing lies between here and the kernel
            return redispatch(cpu, *args, **kwargs)
        if keyset == ordinary_cuda:
            return redispatch(cuda, *args, **kwargs)
        with below_autograd():
            return redispatch(keyset & below, *args, **kwargs)

    return kernel
