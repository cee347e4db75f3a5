"""How a kernel that is written in Python passes a call on, and records it for autograd.

PyTorch's own kernels use private names for that. Where one of those is missing, public ones do the same work more
slowly, and only a gradient under torch.func is refused.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .overloads import Arguments
from .torch_arguments import tensors_in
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


class PrivateDispatch:
    """For one op. Each method that takes a `keyset` calls the next kernel below the one that was given it."""

    def __init__(self, op: Any) -> None:
        key = PRIVATE.Key
        self._redispatch = op._handle.redispatch_boxed
        self._cpu, self._cuda = PRIVATE.KeySet(key.CPU), PRIVATE.KeySet(key.CUDA)
        self._ordinary_cpu, self._ordinary_cuda = self._cpu.add(key.AutogradCPU), self._cuda.add(key.AutogradCUDA)
        self.any_requires_grad = PRIVATE.any_requires_grad
        # Inside the dispatcher, torch.func has already unwrapped to one level.
        self.Function, self.applying = PRIVATE.Function, PRIVATE.single_level

    def past_autograd(self, keyset: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        if keyset == self._ordinary_cpu:  # nothing lies between here and the kernel
            return self._redispatch(self._cpu, *args, **kwargs)
        if keyset == self._ordinary_cuda:
            return self._redispatch(self._cuda, *args, **kwargs)
        with PRIVATE.below_autograd():
            return self._redispatch(keyset & PRIVATE.after_autograd, *args, **kwargs)

    def while_recording(self, keyset: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        """From a Function's `forward`, which has turned off the modes that outer transforms need."""
        with torch.enable_grad(), PRIVATE.set_forward_grad(True), PRIVATE.below_autograd():
            return self._redispatch(keyset & PRIVATE.after_autograd, *args, **kwargs)

    def past_versions(self, keyset: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        with PRIVATE.below_versions():
            return self._redispatch(keyset & PRIVATE.after_versions, *args, **kwargs)


class PublicDispatch:
    Function, applying = torch.autograd.Function, contextlib.nullcontext

    def __init__(self, op: Any) -> None:
        self._op = op

    @staticmethod
    def any_requires_grad(*args: Any, **kwargs: Any) -> bool:
        return any(tensor.requires_grad for tensor in tensors_in([*args, *kwargs.values()]))

    def past_autograd(self, keyset: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        return self._op.redispatch(keyset.remove(keyset.highestPriorityTypeId()), *args, **kwargs)

    while_recording = past_versions = past_autograd


def dispatch_of(op: Any) -> PrivateDispatch | PublicDispatch:
    return PublicDispatch(op) if PRIVATE is None else PrivateDispatch(op)


def may_be_in_forward_mode() -> bool:
    return getattr(forward_ad, "_current_level", 0) >= 0
