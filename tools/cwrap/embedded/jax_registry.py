"""From a Python call to an FFI call, with its rules for vmap and grad."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import BUILD
from .array_likes import ArrayLikes
from .dtypes import stored_dtype
from .jax_arguments import (
    Exact,
    as_jax_sees_it,
    attribute,
    attribute_value,
    cast_for_gpu,
    is_jax_array,
    is_operand,
    operand,
    travelling,
)
from .jax_devices import candidates, placed_for, register
from .jax_sharding import Rank, per_shard, sharded_like, varying_like
from .overloads import Arguments, Overload
from .registry import BaseRegistry
from .tracing import EXTREMES, result_shapes

EXTREMES.update(min=jax.core.min_dim, max=jax.core.max_dim)
WIDE_DTYPES = ("int64", "uint64", "float64", "complex128")


def as_cotangent(gradient: Any, primal: Any) -> Any:
    gradient = gradient.conj() if jnp.iscomplexobj(primal) else gradient.real
    return sharded_like(gradient.astype(primal.dtype).reshape(primal.shape), primal)


def within_32_bits(overloads: list[Overload], args: Sequence[Any], kwargs: Arguments) -> list[Overload]:
    """The candidates. Without jax_enable_x64, a loop's numbers promote to 64 bits only if nothing else will do."""
    if overloads[0].has_loop and not jax.config.jax_enable_x64:
        narrow = [each for each in overloads if not any(p.promotes and p.dtype in WIDE_DTYPES for p in each.parameters)]
        if narrow:
            with contextlib.suppress(TypeError):
                return candidates(narrow, args, kwargs)
    return candidates(overloads, args, kwargs)


class Static:
    """An overload with its attributes: all of a call that is not an array."""

    def __init__(self, overload: Overload, arguments: Arguments) -> None:
        self.overload = overload
        self.arrays = [each for each in overload.arrays if is_operand(arguments[each.name])]
        self.others = {
            name: value for name, value in arguments.items() if all(each.name != name for each in self.arrays)
        }
        self.key = (
            overload.symbol,
            repr(self.others),
            tuple(getattr(v, "tobytes", bytes)() for v in self.others.values()),
        )

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self.key == other.key

    def operands(self, arguments: Arguments) -> list[Any]:
        arrays = [arguments[each.name] for each in self.arrays]
        return varying_like(arrays, arrays)

    def arguments(self, arrays: Sequence[Any]) -> Arguments:
        return {**self.others, **dict(zip([each.name for each in self.arrays], arrays, strict=True))}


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

        array_likes = ArrayLikes(overloads, is_jax_array, np.asarray)

        def entry(*given_args: Any, **given_kwargs: Any) -> Any:
            args, kwargs = array_likes.as_arrays(given_args, given_kwargs)
            try:
                keywords = {key: as_jax_sees_it(value) for key, value in kwargs.items()}
                overload, *others = within_32_bits(overloads, [*map(as_jax_sees_it, args)], keywords)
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
            return overload.returned(given | {each.name: arguments[each.name] for each in overload.arrays}, results)

        return entry

    def call(
        self, overload: Overload, arguments: Arguments, on_gpu: tuple[Overload, Arguments] | None = None
    ) -> list[Any]:
        """`on_gpu` is the same call for a GPU, where this one is for the CPU."""
        static = Static(overload, arguments)
        try:
            if on_gpu:
                other = Static(*on_gpu)
                results = self.apply_either(static, other, static.operands(arguments), other.operands(on_gpu[1]))
            else:
                results = self.apply(static, *static.operands(arguments))
        except (jax.errors.JaxRuntimeError, ValueError) as error:  # the second, once the call is in JAX's cache
            own = "ValueError" if isinstance(error, ValueError) else "JaxRuntimeError"
            if translated := self.errors.from_kernel(error, own):
                raise translated from None
            raise
        absent = [each.name for each in overload.arrays if arguments[each.name] is None and not each.zeros]
        return [None if each.name in absent else value for each, value in zip(overload.results, results, strict=True)]

    def zeros_like(self, array: Any) -> Any:
        return jnp.zeros_like(array)

    def on_either_platform(self, cpu: Static, gpu: Static, cpu_arrays: list[Any], gpu_arrays: list[Any]) -> Any:
        return jax.lax.platform_dependent(
            cuda=lambda: self.differentiable(gpu, *gpu_arrays), default=lambda: self.differentiable(cpu, *cpu_arrays)
        )

    def differentiable(self, static: Static, *arrays: Any) -> Any:
        overload = static.overload
        run = functools.partial(self.mappable if overload.batched else self.ffi_call, static)
        if overload.backward is None:
            refusing = jax.custom_jvp(lambda *arrays: run(*arrays))
            refusing.defjvp(lambda *_: self.backward_of(overload, ()))
            return refusing(*arrays)

        def forward(*primals: Any) -> tuple[Any, Any]:
            values = [each.value for each in primals]
            wanted = [p.name for p, each in zip(static.arrays, primals, strict=True) if each.perturbed]
            self.backward_of(overload, wanted)
            results = function(*values)
            return results, (values, results, dict.fromkeys(wanted))

        def backward(saved: Any, cotangents: Sequence[Any]) -> tuple[Any, ...]:
            values, results, wanted = saved
            values = [jnp.asarray(value) for value in values]  # one may be a Python number
            known = static.arguments(values)
            for each, value, cotangent in zip(overload.results, results, cotangents, strict=True):
                is_zero = (
                    isinstance(cotangent, jax.custom_derivatives.SymbolicZero) or cotangent.dtype == jax.dtypes.float0
                )
                known.setdefault(each.name, value)
                known[f"grad_{each.name}"] = None if is_zero else cotangent.conj()  # `backward` follows PyTorch
            found = self.gradients(overload, known, list(wanted), self.call_backward)
            pairs = zip(static.arrays, values, strict=True)
            return tuple(as_cotangent(found[p.name], v) if p.name in found else None for p, v in pairs)

        function = jax.custom_vjp(lambda *arrays: run(*arrays))
        function.defvjp(forward, backward, symbolic_zeros=True)
        return function(*arrays)

    def call_backward(self, overload: Overload, arguments: Arguments) -> list[Any]:
        for each in overload.parameters:
            value = arguments[each.name]
            if each.looped and not isinstance(value, jax.Array):  # a default, or one value of the forward function
                is_absent = value is None or value is ...
                arguments[each.name] = None if is_absent else operand(overload.name, each, attribute_value(value))
            elif each.kind == "array" and value is not None and not each.match(value):
                arguments[each.name] = value.astype(each.dtype)  # the forward function has converted it
            elif each.kind != "array" and value is not None and value is not ...:
                arguments[each.name] = attribute(overload.name, each, attribute_value(value))
        return self.call(overload, arguments)

    def mappable(self, static: Static, *arrays: Any) -> Any:
        overload = static.overload
        shapes = result_shapes(overload, static.arguments(arrays))  # fails with the whole shapes, not those of a shard
        pairs = list(zip(arrays, static.arrays, strict=True))
        leading = [array.shape[: array.ndim - each.fixed] if each.batched else () for array, each in pairs]
        whole = shapes[0][: len(shapes[0]) - overload.results[0].fixed] if shapes else max(leading, key=len)
        inputs = [
            Rank(
                tuple(own == full for own, full in zip(lengths, whole[len(whole) - len(lengths) :], strict=True)),
                array.ndim - len(lengths),
            )
            for array, lengths in zip(arrays, leading, strict=True)
        ]
        outputs = [Rank((True,) * len(whole), each.fixed) for each in overload.results]

        @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
        def function(*arrays: Any) -> Any:
            return per_shard(lambda *shards: self.ffi_call(static, *shards), arrays, inputs, outputs, len(whole))

        def rule(size: int, mapped: Sequence[bool], *arrays: Any) -> tuple[Any, list[bool]]:
            pairs = list(zip(arrays, mapped, static.arrays, strict=True))
            if any(is_mapped and not each.batched for _, is_mapped, each in pairs):  # then the rows share no call
                axes = [0 if is_mapped else None for is_mapped in mapped]
                return jax.vmap(functools.partial(self.ffi_call, static), axes)(*arrays), [True] * len(outputs)
            rows = []
            for (array, is_mapped, each), lengths in zip(pairs, leading, strict=True):
                if is_mapped:  # that axis goes before those of every operand
                    array = jnp.expand_dims(array, range(1, 1 + len(whole) - len(lengths)))
                elif each.batched and (each.in_place or not each.looped):
                    array = jax.lax.broadcast(array, (size,))
                rows.append(array)
            return self.mappable(static, *rows), [True] * len(outputs)

        function.def_vmap(rule)
        return function(*arrays)

    def ffi_call(self, static: Static, *arrays: Any) -> list[Any]:
        overload, arguments = static.overload, static.arguments(arrays)
        shapes = result_shapes(overload, arguments)
        operands = [arguments[p.name] if is_operand(arguments[p.name]) else jnp.zeros(0, bool) for p in overload.arrays]
        if overload.on_gpu:
            operands = [cast_for_gpu(each, value) for each, value in zip(overload.arrays, operands, strict=True)]
        written = {each.name: position for position, each in enumerate(overload.arrays) if each.in_place}
        types = []
        for result, shape in zip(overload.results, shapes, strict=False):
            declared = jnp.dtype(stored_dtype(result.dtype))
            dtype = jax.dtypes.canonicalize_dtype(declared)
            if result.name in written:
                shape, dtype = operands[written[result.name]].shape, operands[written[result.name]].dtype
            elif dtype != declared and result.shape[overload.has_loop :]:
                raise TypeError(
                    f"{overload.name}(): {result.name} is an array of {declared}, which needs jax_enable_x64"
                )
            types.append(jax.ShapeDtypeStruct(shape, dtype))

        for scratch, shape in zip(overload.scratch, shapes[len(types) :], strict=True):
            size = math.prod(shape) * jnp.dtype(stored_dtype(scratch.dtype)).itemsize
            types.append(jax.ShapeDtypeStruct((size,), jnp.uint8))

        def layouts(declared: Sequence[Any], values: Sequence[Any]) -> list[list[int]]:
            return [list(range(v.ndim))[:: -1 if d.fortran else 1] for d, v in zip(declared, values, strict=True)]

        call = jax.ffi.ffi_call(
            self.prefix + overload.symbol,
            types,
            has_side_effect=not overload.results,
            vmap_method="sequential",
            input_layouts=layouts(overload.arrays, operands),
            output_layouts=layouts([*overload.results, *overload.scratch], types),
            input_output_aliases={written[r.name]: i for i, r in enumerate(overload.results) if r.name in written},
        )
        # None travels as True under the argument's name; a default that only C++ knows does not travel.
        attributes = {
            key: np.True_ if value is None else value for key, value in static.others.items() if value is not ...
        }
        attributes.update({key: value.parts for key, value in attributes.items() if isinstance(value, Exact)})
        if "ctx" in attributes:  # JAX's own lowering takes that name
            attributes["ctx.value"] = attributes.pop("ctx")
        return varying_like(call(*operands, **attributes)[: len(overload.results)], arrays)
