"""Passes a call on from a kernel that is written in Python to the next kernel of its op.

The dispatcher gives each kernel the call's set of dispatch keys. To pass the call on, a kernel removes its own key and
those above it, and switches its layer off for whatever ops the later kernels call.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..shared.plan import Arguments
from .private import private, private_group


class Layer(NamedTuple):
    keys_below: Any  # None if PyTorch lacks the name
    switched_off: Callable[[], Any]  # makes a context manager


AUTOGRAD = Layer(
    private("torch._C:_after_autograd_keyset"),
    private("torch._C:_AutoDispatchBelowAutograd", contextlib.nullcontext),
)
VERSIONS = Layer(
    private("torch._C:_after_ADInplaceOrView_keyset"),
    private("torch._C:_AutoDispatchBelowADInplaceOrView", contextlib.nullcontext),
)


def _ordinary_keysets() -> list[tuple[Any, Any]]:
    """The keysets with nothing between autograd and the C++ kernel, each with what remains of it below autograd."""
    dispatcher = private_group(Key="torch._C:DispatchKey", KeySet="torch._C:DispatchKeySet")
    if dispatcher is None:
        return []
    cpu, cuda = dispatcher.KeySet(dispatcher.Key.CPU), dispatcher.KeySet(dispatcher.Key.CUDA)
    return [(cpu.add(dispatcher.Key.AutogradCPU), cpu), (cuda.add(dispatcher.Key.AutogradCUDA), cuda)]


ORDINARY_KEYSETS = _ordinary_keysets()


def next_kernel(op: Any, layer: Layer) -> Callable[[Any, Sequence[Any], Arguments], Any]:
    """A function of `(keyset, args, kwargs)` that calls the op's kernel below `layer`."""
    keys_below, switched_off = layer
    # The public method cannot pass on an argument that is called `keyset`.
    redispatch = getattr(getattr(op, "_handle", None), "redispatch_boxed", op.redispatch)

    def call(keyset: Any, args: Sequence[Any], kwargs: Arguments) -> Any:
        # Each op of a compiled graph comes this way, so it is worth sparing the context manager here.
        for ordinary, device_alone in ORDINARY_KEYSETS:
            if keyset == ordinary:
                return redispatch(device_alone, *args, **kwargs)
        remaining = keyset.remove(keyset.highestPriorityTypeId()) if keys_below is None else keyset & keys_below
        with switched_off():
            return redispatch(remaining, *args, **kwargs)

    return call
