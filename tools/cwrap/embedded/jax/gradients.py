"""A call's rule for jax.grad: it calls the function's `backward`, or refuses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ..shared.flattening import map_items
from ..shared.gradients import BackwardPass, ForwardCall, find_backward, second_derivative_error
from ..shared.plan import Arguments, Overload, Parameter, Result
from .arguments import for_backward
from .ffi import StaticCall
from .sharding import sharded_like
from .wide import WideArray

CallOverload = Callable[[Overload, Arguments], list[Any]]


class Differentiated(BackwardPass):
    """The gradient rule of one call. `call_overload` calls any of the module's `overloads`, with its own rules."""

    def __init__(self, static: StaticCall, overloads: dict[str, Overload], call_overload: CallOverload) -> None:
        super().__init__(overloads)
        self.static, self.forward, self.call_overload = static, static.overload, call_overload
        self.requests: list[list[str]] = []  # for each trace of the forward rule, the inputs that need a gradient

    def around(self, kernel: Callable[..., Any]) -> Any:
        """The kernel with this rule. What is not differentiable is a constant on its way in, and on its way out."""
        differentiated = self._with_rule(kernel)
        constant_inputs = [self.forward.is_constant or not array.differentiable for array in self.static.arrays]
        constant_results = [not result.differentiable for result in self.forward.results]
        return lambda *arrays: _stopped(differentiated(*_stopped(arrays, constant_inputs)), constant_results)

    def _with_rule(self, kernel: Callable[..., Any]) -> Any:
        if self.forward.backward is None:
            return _without_derivative(kernel, lambda: find_backward(self.forward, self.overloads, ()))

        def forward_rule(*primals: Any) -> tuple[Any, Any]:
            values = [primal.value for primal in primals]
            results = function(*values)
            return results, (values, results, self._request_for(primals))

        function = jax.custom_vjp(lambda *arrays: kernel(*arrays))
        function.defvjp(forward_rule, self._backward_rule, symbolic_zeros=True)
        return function

    def _request_for(self, primals: Sequence[Any]) -> Any:
        """An empty array whose shape tells the backward rule which inputs need a gradient.

        One cached trace serves gradients with respect to any inputs. But JAX remembers only the last tree structure
        that the forward rule returned, and none after an exception. So that rule never raises, and it says this in a
        shape, which is no part of the structure.
        """
        pairs = zip(self.static.arrays, primals, strict=True)
        wanted = [array.name for array, primal in pairs if primal.perturbed and array.differentiable]
        if wanted not in self.requests:
            self.requests.append(wanted)
        return jnp.zeros((0, self.requests.index(wanted)), bool)

    def _backward_rule(self, residuals: Any, cotangents: Sequence[Any]) -> tuple[Any, ...]:
        values, outputs, request = residuals
        values = [jnp.asarray(value) for value in values]  # one may be a Python number
        results, gradients = {}, {}
        for result, output, cotangent in zip(self.forward.results, outputs, cotangents, strict=True):
            results[result.name] = output if result.differentiable else self._as_constant(result, output)
            if result.differentiable and not _is_zero(cotangent):
                gradients[result.name] = (
                    cotangent.conj()
                )  # a `backward` follows PyTorch, whose gradients are conjugates
            else:
                gradients[result.name] = None
        # As on PyTorch, the backward function sees an array that is written in place as the call has left it.
        written = {array.name: results[array.name] for array in self.static.arrays if array.in_place}
        call = ForwardCall(self.forward, self.static.arguments(values) | written, results, gradients)
        found = self.run(call, self.requests[request.shape[-1]])
        return tuple(
            _as_cotangent(found[array.name], value) if array.name in found else None
            for array, value in zip(self.static.arrays, values, strict=True)
        )

    def _as_constant(self, result: Result, value: Any) -> Any:
        """A result without a gradient, as a second derivative is to see it."""
        assert self.forward.backward
        if result.name not in self.forward.backward.guarded:
            return jax.lax.stop_gradient(value)

        def refuse() -> None:
            raise second_derivative_error(self.forward, result.name)

        return _without_derivative(lambda same: same, refuse)(value)

    def call(self, backward: Overload, arguments: Arguments) -> Sequence[Any]:
        def convert(parameter: Parameter, value: Any) -> Any:
            if parameter.kind == "array" and parameter.name in self.static.wide_dtypes:
                return WideArray(value, self.static.wide_dtypes[parameter.name])
            return for_backward(backward.name, parameter, value)

        converted = {
            parameter.name: map_items(convert, parameter, arguments[parameter.name])
            for parameter in backward.parameters
        }
        return self.call_overload(backward, converted)

    def zeros_like(self, array: Any, shape: Sequence[Any], dtype: str = "") -> Any:
        wanted = jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)) if dtype else None
        return jnp.zeros_like(array, wanted, None if tuple(shape) == array.shape else shape)  # None keeps its sharding

    def padded(self, array: Any, counts: Sequence[Any]) -> Any:
        return jnp.pad(array, [(0, count) for count in counts])


def _stopped(arrays: Sequence[Any], are_constant: Sequence[bool]) -> list[Any]:
    pairs = zip(arrays, are_constant, strict=True)
    return [jax.lax.stop_gradient(array) if is_constant else array for array, is_constant in pairs]


def _without_derivative(function: Callable[..., Any], refuse: Callable[[], Any]) -> Any:
    """The function, such that anything which asks for its derivative calls `refuse`, which raises."""
    wrapped = jax.custom_jvp(lambda *arrays: function(*arrays))
    wrapped.defjvp(lambda *_: refuse())
    return wrapped


def _is_zero(cotangent: Any) -> bool:
    """Whether nothing depends on the result, or it is an integer, whose cotangent has the dtype float0."""
    return isinstance(cotangent, jax.custom_derivatives.SymbolicZero) or bool(cotangent.dtype == jax.dtypes.float0)


def _as_cotangent(gradient: Any, primal: Any) -> Any:
    """JAX demands the input's own dtype, shape and sharding, which the kernel may have converted."""
    gradient = gradient.conj() if jnp.iscomplexobj(primal) else gradient.real
    return sharded_like(gradient.astype(primal.dtype).reshape(primal.shape), primal)
