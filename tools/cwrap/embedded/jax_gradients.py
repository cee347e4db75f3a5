"""A call's rule for jax.grad: its `backward`, or a refusal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from .flattening import with_items
from .jax_arguments import WideArray, for_backward
from .jax_ffi import Static
from .jax_sharding import sharded_like
from .overloads import Arguments, Overload, Parameter, Result
from .registry import BaseRegistry, refusal_of_saved


def as_cotangent(gradient: Any, primal: Any) -> Any:
    gradient = gradient.conj() if jnp.iscomplexobj(primal) else gradient.real
    return sharded_like(gradient.astype(primal.dtype).reshape(primal.shape), primal)


def is_zero(cotangent: Any) -> bool:
    return isinstance(cotangent, jax.custom_derivatives.SymbolicZero) or bool(cotangent.dtype == jax.dtypes.float0)


def refusing(function: Callable[..., Any], refuse: Callable[[], Any]) -> Any:
    """`refuse` raises, if anything asks for a derivative."""
    wrapped = jax.custom_jvp(lambda *arrays: function(*arrays))
    wrapped.defjvp(lambda *_: refuse())
    return wrapped


def with_backward(
    registry: BaseRegistry, static: Static, run: Callable[..., Any], call: Callable[[Overload, Arguments], list[Any]]
) -> Any:
    """`run` with its gradient. `call` calls another overload of the module.

    A cached trace serves gradients with respect to any of the inputs, but JAX remembers only the last structure that
    `forward` returned, and none after an exception. So `forward` never raises, and its structure is always the same.
    """
    overload = static.overload
    requests: list[list[str]] = []  # for each trace of `forward`, the inputs whose gradients it was asked for

    def refuse_saved(name: str) -> None:
        raise refusal_of_saved(overload, name)

    def as_taken(result: Result, value: Any) -> Any:
        if not result.saved:
            return value
        if registry.is_accounted_for(overload, result):
            return jax.lax.stop_gradient(value)
        return refusing(lambda same: same, lambda: refuse_saved(result.name))(value)

    def call_backward(backward: Overload, arguments: Arguments) -> list[Any]:
        def converted(parameter: Parameter, value: Any) -> Any:
            if parameter.kind == "array" and parameter.name in static.wide:
                return WideArray(value, static.wide[parameter.name])
            return for_backward(backward.name, parameter, value)

        return call(backward, {p.name: with_items(converted, p, arguments[p.name]) for p in backward.parameters})

    def forward(*primals: Any) -> tuple[Any, Any]:
        values = [primal.value for primal in primals]
        wanted = [parameter.name for parameter, primal in zip(static.arrays, primals, strict=True) if primal.perturbed]
        if wanted not in requests:
            requests.append(wanted)
        results = function(*values)
        request = jnp.zeros((0, requests.index(wanted)), bool)  # a shape is no part of the structure
        return results, (values, results, request)

    def backward(saved: Any, cotangents: Sequence[Any]) -> tuple[Any, ...]:
        values, results, request = saved
        values = [jnp.asarray(value) for value in values]  # one may be a Python number
        known = static.arguments(values)
        for result, value, cotangent in zip(overload.results, results, cotangents, strict=True):
            known.setdefault(result.name, as_taken(result, value))
            if not result.saved:  # `backward` follows PyTorch in the conjugate
                known[f"grad_{result.name}"] = None if is_zero(cotangent) else cotangent.conj()
        found = registry.gradients(overload, known, requests[request.shape[-1]], call_backward)
        pairs = zip(static.arrays, values, strict=True)
        return tuple(as_cotangent(found[p.name], value) if p.name in found else None for p, value in pairs)

    function = jax.custom_vjp(lambda *arrays: run(*arrays))
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function
