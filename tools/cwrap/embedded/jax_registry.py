"""From a Python call to an FFI call, with its rules for vmap and grad."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import BUILD
from .array_likes import ArrayLikes
from .flattening import folded
from .jax_arguments import WIDE_DTYPES, as_jax_array, as_jax_sees_it, is_jax_array, travelling
from .jax_devices import candidates, placed_for, register
from .jax_eager import with_shortcut
from .jax_effects import ordered_effect
from .jax_ffi import Static, ffi_call, mappable
from .jax_gradients import refusing, with_backward
from .jax_hoisting import kept_in_loop
from .overloads import Arguments, Overload, is_list
from .ratings import ROUNDED
from .registry import BaseRegistry
from .tracing import EXTREMES

EXTREMES.update(min=jax.core.min_dim, max=jax.core.max_dim)


def rounds_plain_numbers(overload: Overload, args: Sequence[Any], kwargs: Arguments) -> bool:
    """Whether it would round a call of numbers alone, which a wider overload can take: its results get narrowed."""
    arguments = overload.bind(args, kwargs)
    if arguments is None or any(result.fixed for result in overload.results):
        return False
    if any(is_jax_array(value) or np.ndim(value) for value in arguments.values() if not is_list(value)):
        return False
    return any(match in ROUNDED for match in overload.rate(arguments).arguments)


def within_32_bits(overloads: list[Overload], args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
    """The candidates. Without jax_enable_x64, a loop's numbers promote to 64 bits only if nothing else will do."""
    if overloads[0].has_loop and not jax.config.jax_enable_x64:
        narrow = [each for each in overloads if not any(p.promotes and p.dtype in WIDE_DTYPES for p in each.parameters)]
        if narrow:
            with contextlib.suppress(TypeError):
                found = candidates(narrow, args, kwargs)
                if not rounds_plain_numbers(found[0], args, kwargs):
                    return found
    return candidates(overloads, args, kwargs)


class Registry(BaseRegistry):
    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self.errors.of_framework["JaxRuntimeError"] = jax.errors.JaxRuntimeError
        # A name can have only one handler, so a second build of the module needs other names.
        builds = vars(jax.ffi).setdefault("_cwrap_builds", {}).setdefault(self.namespace, [])
        self.is_new = BUILD not in builds
        if self.is_new:
            builds.append(BUILD)
        self.prefix = f"{namespace}{'+' * builds.index(BUILD)}."
        self.apply = jax.jit(self.differentiable, static_argnums=0, inline=True)
        self.apply_either = jax.jit(self.on_either_platform, static_argnums=(0, 1), inline=True)

    def define(self, name: str, listed: list[Overload]) -> Callable[..., Any]:
        overloads = self.compiled(listed)
        if self.is_new:
            for each in overloads:
                register(self.prefix + each.symbol, each)

        if any(each.stateful for each in overloads):
            ordered_effect()  # a program that was exported needs it before any call

        array_likes = ArrayLikes(overloads, is_jax_array, np.asarray)
        has_lists = any(each.lists for each in overloads)

        def seen(value: Any) -> Any:
            return [*map(as_jax_sees_it, value)] if has_lists and is_list(value) else as_jax_sees_it(value)

        def entry(*given_args: Any, **given_kwargs: Any) -> Any:
            args, kwargs = array_likes.as_arrays(given_args, given_kwargs)
            try:
                keywords = {key: seen(value) for key, value in kwargs.items()}
                overload, *others = within_32_bits(overloads, [*map(seen, args)], keywords)
            except TypeError as error:
                if not jax.config.jax_enable_x64 and any("64" in p.dtype for each in overloads for p in each.arrays):
                    error.add_note("Without jax_enable_x64, JAX narrows 64-bit arrays to 32 bits.")
                raise
            given = overload.bind(args, kwargs) or {}
            if others:
                arguments = travelling(overload, given)
                on_gpu = travelling(others[0], others[0].bind(args, kwargs) or {})
                results = self.call(overload, arguments, (others[0], on_gpu))
            else:
                with placed_for(overload, given):
                    arguments = travelling(overload, given)
                    results = self.call(overload, arguments)
            for parameter in overload.arrays:
                if parameter.name in overload.returns:
                    given[parameter.name] = as_jax_array(name, parameter.name, arguments[parameter.name])
            return overload.returned(given, results)

        return with_shortcut(entry, overloads, self.explain)

    def call(
        self, overload: Overload, arguments: Arguments, on_gpu: tuple[Overload, Arguments] | None = None
    ) -> list[Any]:
        """`on_gpu` is the same call for a GPU, where this one is for the CPU."""
        static = Static(self.prefix, overload, arguments)
        operands = static.operands(overload, arguments)
        try:
            if on_gpu:
                other = Static(self.prefix, *on_gpu)
                results = self.apply_either(static, other, operands, other.operands(*on_gpu))
            else:
                results = self.apply(static, *operands)
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            self.explain(error)
            raise
        absent = [each.name for each in overload.arrays if arguments[each.name] is None and not each.zeros]
        known = static.others | {each.name: value for each, value in zip(static.overload.results, results, strict=True)}
        own = [None if each.name in absent else known[each.name] for each in overload.results]
        return own + [folded(each.name, known) for each in overload.written_lists]

    def explain(self, error: Exception) -> None:
        """JAX raises a ValueError for a kernel's error once the call is in its cache."""
        own = "ValueError" if isinstance(error, ValueError) else "JaxRuntimeError"
        if translated := self.errors.from_kernel(error, own):
            raise translated from None

    def zeros_like(self, array: Any, shape: Sequence[Any] | None = None) -> Any:
        return jnp.zeros_like(array, shape=shape)

    def padded(self, array: Any, lengths: Sequence[Any]) -> Any:
        return jnp.pad(array, [(0, each) for each in lengths])

    def on_either_platform(self, cpu: Static, gpu: Static, cpu_arrays: list[Any], gpu_arrays: list[Any]) -> Any:
        return jax.lax.platform_dependent(
            cuda=lambda: self.differentiable(gpu, *gpu_arrays), default=lambda: self.differentiable(cpu, *cpu_arrays)
        )

    def differentiable(self, static: Static, *arrays: Any) -> Any:
        overload = static.overload
        run = functools.partial(mappable if overload.batched else ffi_call, static)
        if not arrays:
            return run()
        if overload.stateful:
            arrays = (kept_in_loop(arrays[0]), *arrays[1:])
        if overload.backward is None:
            return refusing(run, lambda: self.backward_of(overload, ()))(*arrays)
        return with_backward(self, static, run, self.call)(*arrays)
