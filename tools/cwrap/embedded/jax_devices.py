"""Which device's overload a call takes. Under jit, only lowering knows the platform."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax

from . import KERNELS
from .flattening import flattened
from .overloads import Arguments, Overload, choose

PLATFORMS = {"cpu": "cpu", "cuda": "CUDA"}  # XLA accepts "cuda" too, and then never finds the handler
GPU_NAMES = ("gpu", "cuda")


def register(name: str, overload: Overload) -> None:
    own = "cuda" if overload.on_gpu else "cpu"
    for device, platform in PLATFORMS.items():
        handler = KERNELS[overload.symbol if device == own else f"only on {own}"]
        jax.ffi.register_ffi_target(name, handler, platform=platform)


@functools.cache
def defaults_to_gpu() -> bool:
    return jax.default_backend() in GPU_NAMES


def placed_arrays(values: Iterable[Any]) -> list[Any]:
    return [each for each in values if isinstance(each, jax.Array) and not isinstance(each, jax.core.Tracer)]


def is_on_gpu(array: Any) -> bool:
    return next(iter(array.devices())).platform in GPU_NAMES


def are_interchangeable(first: Overload, second: Overload) -> bool:
    def outline(overload: Overload) -> tuple[Any, ...]:
        return overload.returns, [each[:3] for each in overload.results], overload.backward is None

    return outline(first) == outline(second)


def candidates(overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
    """The best overload, or that for the CPU and that for a GPU if the platform can choose between them."""
    found = []
    for on_gpu in (False, True):
        own = [each for each in overloads if each.on_gpu == on_gpu]
        if own and len(own) < len(overloads):
            with contextlib.suppress(TypeError):
                found.append(choose(own, args, kwargs)[0])
    if len(found) == 2 and not are_interchangeable(*found):
        placed = placed_arrays(jax.tree.leaves([args, kwargs]))
        return [found[is_on_gpu(placed[0]) if placed else defaults_to_gpu()]]
    return found or [choose(overloads, args, kwargs)[0]]


def placed_for(overload: Overload, given: Arguments) -> contextlib.AbstractContextManager[Any]:
    """Refuses an array on the other device, which JAX might move in silence. Inside, new arrays go to the right one."""
    if not overload.on_gpu and not defaults_to_gpu():
        return contextlib.nullcontext()
    wanted, device = ("a GPU", "cuda") if overload.on_gpu else ("the CPU", "cpu")
    overload, given = flattened(overload, given)
    for each in overload.arrays:
        for array in placed_arrays([given[each.name]]):
            if is_on_gpu(array) != overload.on_gpu:
                hint = f"pass jax.device_put({each.name}, jax.devices('{device}')[0])"
                raise ValueError(f"{overload.name}(): {each.name} must be on {wanted}: {hint}")
    return contextlib.nullcontext() if overload.on_gpu else jax.default_device(jax.local_devices(backend="cpu")[0])
