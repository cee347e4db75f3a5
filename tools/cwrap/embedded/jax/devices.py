"""Chooses between a function's overloads for the CPU and for a GPU.

Under jit, an array does not say where it is, and only lowering knows the platform. So where both overloads would do,
the traced program has both, and XLA keeps one.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax

from .. import KERNELS
from ..shared.flattening import flattened
from ..shared.overloads import choose
from ..shared.plan import Arguments, Overload

PLATFORMS = {"cpu": "cpu", "cuda": "CUDA"}  # XLA accepts "cuda" too, and then never finds the handler
GPU_NAMES = ("gpu", "cuda")


def register_handlers(name: str, overload: Overload) -> None:
    """On the platform that the overload lacks, its handler raises an error that says so."""
    own = "cuda" if overload.on_gpu else "cpu"
    for device, platform in PLATFORMS.items():
        handler = KERNELS[overload.symbol if device == own else f"only on {own}"]
        jax.ffi.register_ffi_target(name, handler, platform=platform)


@functools.cache
def defaults_to_gpu() -> bool:
    return jax.default_backend() in GPU_NAMES


def placed_arrays(values: Iterable[Any]) -> list[Any]:
    """Those that are on some device, as a tracer or a NumPy array is not."""
    return [value for value in values if isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)]


def is_on_gpu(array: Any) -> bool:
    return next(iter(array.devices())).platform in GPU_NAMES


def are_interchangeable(first: Overload, second: Overload) -> bool:
    """Whether a traced program looks the same with either, which it must if the platform is to choose."""

    def outline(overload: Overload) -> tuple[Any, ...]:
        results = [(result.name, result.dtype, result.shape) for result in overload.results]
        return overload.returns, results, overload.backward is None

    return outline(first) == outline(second)


def best_for_each_device(overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
    """The best overload. If the platform can choose, there are two: that for the CPU, and then that for a GPU."""
    found = []
    for on_gpu in (False, True):
        own = [overload for overload in overloads if overload.on_gpu == on_gpu]
        if own and len(own) < len(overloads):
            with contextlib.suppress(TypeError):
                found.append(choose(own, args, kwargs)[0])
    if len(found) == 2 and not are_interchangeable(*found):
        placed = placed_arrays(jax.tree.leaves([args, kwargs]))
        wants_gpu = is_on_gpu(placed[0]) if placed else defaults_to_gpu()
        return [found[1] if wants_gpu else found[0]]
    return found or [choose(overloads, args, kwargs)[0]]


def on_device_of(overload: Overload, given: Arguments) -> contextlib.AbstractContextManager[Any]:
    """A context in which new arrays go to the overload's device. It refuses an array that JAX might move in silence."""
    if not overload.on_gpu and not defaults_to_gpu():
        return contextlib.nullcontext()
    wanted, device = ("a GPU", "cuda") if overload.on_gpu else ("the CPU", "cpu")
    overload, given = flattened(overload, given)
    for parameter in overload.arrays:
        for array in placed_arrays([given[parameter.name]]):
            if is_on_gpu(array) != overload.on_gpu:
                hint = f"pass jax.device_put({parameter.name}, jax.devices('{device}')[0])"
                raise ValueError(f"{overload.name}(): {parameter.name} must be on {wanted}: {hint}")
    return contextlib.nullcontext() if overload.on_gpu else jax.default_device(jax.local_devices(backend="cpu")[0])
