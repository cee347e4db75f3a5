"""Registers a module's handlers with XLA, and makes the functions that call them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from .. import BUILD
from ..shared.array_likes import ArrayLikes
from ..shared.conditions import TRACER
from ..shared.flattening import folded
from ..shared.plan import Arguments, Overload
from ..shared.registry import BaseRegistry
from .arguments import for_ffi
from .batching import batched_call
from .choosing import Chooser
from .devices import on_device_of, register_handlers
from .eager import with_eager_route
from .effects import ordered_effect
from .ffi import StaticCall, ffi_call
from .gradients import Differentiated
from .hoisting import kept_in_loop
from .wide import as_jax_array

TRACER.update(min=jax.core.min_dim, max=jax.core.max_dim)


class Registry(BaseRegistry):
    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self.errors.of_framework["JaxRuntimeError"] = jax.errors.JaxRuntimeError
        # XLA allows one handler for each name, so a second build of the module needs other names.
        builds = vars(jax.ffi).setdefault("_cwrap_builds", {}).setdefault(self.namespace, [])
        self.is_new_build = BUILD not in builds
        if self.is_new_build:
            builds.append(BUILD)
        self.prefix = f"{namespace}{'+' * builds.index(BUILD)}."
        # Outside jit, an FFI call costs ten times as much. `inline` keeps these out of a caller's own program.
        self._jitted = jax.jit(self._with_rules, static_argnums=0, inline=True)
        self._jitted_for_both = jax.jit(self._on_either_platform, static_argnums=(0, 1), inline=True)

    def define(self, name: str, declared: list[Overload]) -> Callable[..., Any]:
        """Returns the function that takes any call of these overloads."""
        overloads = self.add_overloads(declared)
        if self.is_new_build:
            for overload in overloads:
                register_handlers(self.prefix + overload.symbol, overload)
        if any(overload.stateful for overload in overloads):
            ordered_effect()  # a program that was exported needs the effect to exist, before any call is traced
        array_likes = ArrayLikes(overloads, lambda value: isinstance(value, jax.Array | np.ndarray), np.asarray)
        chooser = Chooser(overloads, self.overloads)

        def call(*given_args: Any, **given_kwargs: Any) -> Any:
            args, kwargs = array_likes.as_arrays(given_args, given_kwargs)
            overload, *for_gpu = chooser.choose(args, kwargs)
            given = overload.bind(args, kwargs) or {}
            if for_gpu:
                arguments = for_ffi(overload, given)
                gpu_arguments = for_ffi(for_gpu[0], for_gpu[0].bind(args, kwargs) or {})
                results = self.call_overload(overload, arguments, (for_gpu[0], gpu_arguments))
            else:
                with on_device_of(overload, given):
                    arguments = for_ffi(overload, given)
                    results = self.call_overload(overload, arguments)
            for array in overload.arrays:
                if array.name in overload.returns:
                    given[array.name] = as_jax_array(name, array.name, arguments[array.name])
            return overload.returned(given, results)

        return with_eager_route(call, overloads, self.raise_kernel_error)

    def call_overload(
        self, overload: Overload, arguments: Arguments, on_gpu: tuple[Overload, Arguments] | None = None
    ) -> list[Any]:
        """The kernel's results, and then the lists that it wrote. `on_gpu` is the same call for a GPU, if any."""
        static = StaticCall(self.prefix, overload, arguments)
        operands = static.operands(overload, arguments)
        try:
            if on_gpu:
                gpu_static = StaticCall(self.prefix, *on_gpu)
                values = self._jitted_for_both(static, gpu_static, operands, gpu_static.operands(*on_gpu))
            else:
                values = self._jitted(static, *operands)
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            self.raise_kernel_error(error)
            raise
        names = [result.name for result in static.overload.results]
        flat = static.constants | dict(zip(names, values, strict=True))
        # An array that is written in place is also a result. If it was None, that result is only a placeholder.
        absent = [array.name for array in overload.arrays if arguments[array.name] is None and not array.zeros]
        results = [None if result.name in absent else flat[result.name] for result in overload.results]
        return results + [folded(listed.name, flat) for listed in overload.written_lists]

    def raise_kernel_error(self, error: Exception) -> None:
        """If `error` comes from a kernel, raises it with the type that it has on `cpython` too."""
        # JAX raises a ValueError in place of its own type once the call is in its cache.
        jax_type = "ValueError" if isinstance(error, ValueError) else "JaxRuntimeError"
        if translated := self.errors.from_kernel(error, jax_type):
            raise translated from None

    def _on_either_platform(
        self, cpu: StaticCall, gpu: StaticCall, cpu_arrays: list[Any], gpu_arrays: list[Any]
    ) -> Any:
        return jax.lax.platform_dependent(
            cuda=lambda: self._with_rules(gpu, *gpu_arrays), default=lambda: self._with_rules(cpu, *cpu_arrays)
        )

    def _with_rules(self, static: StaticCall, *arrays: Any) -> Any:
        """The FFI call, inside its rules for vmap and for grad."""
        kernel = functools.partial(batched_call if static.overload.batched else ffi_call, static)
        if not arrays:
            return kernel()
        if static.overload.stateful:
            arrays = (kept_in_loop(arrays[0]), *arrays[1:])
        return Differentiated(static, self.overloads, self.call_overload).around(kernel)(*arrays)
