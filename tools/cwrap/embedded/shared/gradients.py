"""Calls a backward function as its plan says, and turns its results into the gradients of the forward call's inputs.

A gradient is never dropped: one that the backward function cannot take or give is an error.
"""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any, NamedTuple

from .conditions import may_hold
from .dtypes import stored_dtype
from .flattening import folded
from .plan import SKIPPED, Arguments, Backward, Gradient, Overload, Parameter, Result, Source
from .shapes import Shapes, planned_results


class ForwardCall(NamedTuple):
    """The call that is being differentiated. Each dictionary goes by name."""

    overload: Overload
    arguments: Arguments
    results: dict[str, Any]
    gradients: dict[str, Any]  # of the results; None where nothing depends on one

    def absent_result(self, name: str) -> Result | None:
        """The result of that name, if its `when` was false in this call."""
        for result in self.overload.results:
            if result.name == name and result.is_absent(self.results[name]):
                return result
        return None


class BackwardPass(abc.ABC):
    """Each framework's subclass supplies the three operations at the end."""

    def __init__(self, overloads: dict[str, Overload]) -> None:
        self.overloads = overloads  # those of the module, by symbol

    def run(self, forward: ForwardCall, wanted: Sequence[str]) -> dict[str, Any]:
        """The gradient for each of the `wanted` parameters, by name."""
        plan, backward = find_backward(forward.overload, self.overloads, wanted)
        if forward.arguments.get(SKIPPED):
            forward = self._without_skipped_results(forward, plan)
        _refuse_dropped_gradients(forward, plan, backward)
        values = self.call(backward, self._arguments(forward, plan, backward, wanted))
        found = {}
        for result, gradient, value in zip(backward.results, plan.gradients.values(), values, strict=False):
            if gradient.input not in wanted:
                continue
            if result.is_absent(value):
                problem = f"{backward.name}() gives {result.name} only when `{result.when}` holds"
                raise NotImplementedError(f"{forward.overload.name}() has no gradient for {gradient.input}: {problem}")
            found[gradient.input] = self._fitted(forward, gradient, value)
        return found

    def _without_skipped_results(self, forward: ForwardCall, plan: Backward) -> ForwardCall:
        """In a second derivative, `forward` is itself a backward function. What it left empty has had no effect."""
        overload, gradients = forward.overload, dict(forward.gradients)
        planned = planned_results(overload, forward.arguments | {SKIPPED: 0})
        for position, result in enumerate(overload.results):
            if overload.skips(position, forward.arguments) and not forward.absent_result(result.name):
                is_taken = Source("gradient", result.name) in plan.sources.values()
                zeros = self.zeros_like(forward.results[result.name], planned[position][1]) if is_taken else None
                gradients[result.name] = zeros
        return forward._replace(gradients=gradients)

    def _arguments(self, forward: ForwardCall, plan: Backward, backward: Overload, wanted: Sequence[str]) -> Arguments:
        takes_dimensions = any([source.origin == "dimension" for source in plan.sources.values()])
        dimensions = forward.overload.shapes(Shapes(forward.overload, forward.arguments)) if takes_dimensions else {}
        arguments = {}
        for parameter in backward.parameters:
            origin, name = plan.sources[parameter.name]
            value: Any
            if origin == "argument":
                is_spread_out = parameter.kind == "list" and forward.overload.is_flat
                value = folded(name, forward.arguments) if is_spread_out else forward.arguments[name]
            elif origin in ("result", "gradient") and (absent := forward.absent_result(name)):
                value = None if parameter.nullable else self._in_place_of(absent, origin, forward, backward)
            elif origin == "result":
                value = forward.results[name]
            elif origin == "gradient":
                value = forward.gradients[name]
                if value is None:
                    value = self.zeros_like(forward.results[name], forward.results[name].shape)
            elif origin == "dimension":
                value = dimensions[name]
            elif origin == "dtype":
                value = name
            elif origin == "skipped":
                value = skipped_mask(plan, backward, wanted)
            else:
                value = parameter.default
            arguments[parameter.name] = _with_declared_rank(parameter, value)
        return arguments

    def _in_place_of(self, absent: Result, origin: str, forward: ForwardCall, backward: Overload) -> Any:
        """For a parameter that C needs, although the forward call had no such output. Its gradient is surely zero."""
        if origin == "result":
            raise absent_result_error(forward.overload, absent, backward)
        planned = planned_results(forward.overload, forward.arguments, forced=absent.name)
        (shape,) = [shape for result, shape in planned if result.name == absent.name]
        return self.zeros_like(forward.results[absent.name], shape, stored_dtype(absent.dtype))

    def _fitted(self, forward: ForwardCall, gradient: Gradient, value: Any) -> Any:
        """A result of the backward function, with as many elements as the input that it is the gradient for."""
        shape = forward.arguments[gradient.input].shape
        if gradient.padded:  # the elements that the kernel does not read have no effect
            (rank,) = [array.fixed_rank for array in forward.overload.arrays if array.name == gradient.input]
            rank = min(rank, value.ndim)
            missing = [shape[axis] - value.shape[axis] for axis in range(-rank, 0)]
            value = self.padded(value, [0] * (value.ndim - rank) + missing)
        return _summed_to(value, shape) if gradient.summed else value

    @abc.abstractmethod
    def call(self, backward: Overload, arguments: Arguments) -> Sequence[Any]:
        """The results of the backward function's kernel."""

    @abc.abstractmethod
    def zeros_like(self, array: Any, shape: Sequence[Any], dtype: str = "") -> Any:
        """Zeros on the array's device, and by default of its dtype."""

    @abc.abstractmethod
    def padded(self, array: Any, counts: Sequence[Any]) -> Any:
        """The array with so many more zeros at the end of each axis."""


def find_backward(
    forward: Overload, overloads: dict[str, Overload], wanted: Sequence[str]
) -> tuple[Backward, Overload]:
    """Raises unless there is a backward function, which gives a gradient for each of the `wanted` parameters."""
    plan = forward.backward
    if plan is None or plan.symbol not in overloads:
        raise NotImplementedError(f"{forward.name}() cannot be differentiated: its declaration has no `backward`")
    backward = overloads[plan.symbol]
    inputs = [gradient.input for gradient in plan.gradients.values()]
    for name in wanted:
        if name not in inputs:
            message = f"{forward.name}() has no gradient for {name}: {backward.name}() gives no grad_{name}"
            raise NotImplementedError(message)
    return plan, backward


def skipped_mask(plan: Backward, backward: Overload, wanted: Sequence[str]) -> int:
    """The value of SKIPPED. It is a signed 64-bit integer, so any further results are always computed."""
    mask = 0
    for position, result in enumerate(backward.results[:63]):
        if result.skippable and plan.gradients[result.name].input not in wanted:
            mask |= 1 << position
    return mask


def absent_result_error(forward: Overload, absent: Result, backward: Overload) -> Exception:
    problem = f"{backward.name}() needs {absent.name}, which is made only when `{absent.when}` holds"
    return NotImplementedError(f"this call of {forward.name}() cannot be differentiated: {problem}")


def second_derivative_error(forward: Overload, constant: str) -> Exception:
    reason = "is not differentiable" if constant in forward.returns else "is saved"
    problem = f"{constant} {reason}, so it has no gradient, and the backward function does not take every input"
    return NotImplementedError(f"{forward.name}() cannot be differentiated twice: {problem}")


def _refuse_dropped_gradients(forward: ForwardCall, plan: Backward, backward: Overload) -> None:
    taken = [source.name for source in plan.sources.values() if source.origin == "gradient"]
    for result in forward.overload.results:
        if result.name not in taken and forward.gradients.get(result.name) is not None:
            if not result.differentiable:
                raise second_derivative_error(forward.overload, result.name)
            raise NotImplementedError(f"{backward.name}() takes no grad_{result.name}, so it would be dropped")


def _with_declared_rank(parameter: Parameter, value: Any) -> Any:
    """A scalar result and its gradient have rank 0, and the backward function takes them as arrays of shape [1]."""
    needs_an_axis = parameter.kind == "array" and parameter.fixed_rank and not parameter.batched
    return value.reshape(1) if needs_an_axis and value is not None and not value.ndim else value


def _summed_to(gradient: Any, shape: Sequence[Any]) -> Any:
    """Undoes broadcasting: an input that many elements of a loop share has the sum of their gradients."""
    extra = gradient.ndim - len(shape)
    axes = tuple(axis for axis in range(gradient.ndim) if axis < extra or not may_hold(shape[axis - extra] != 1))
    return gradient.sum(axes).reshape(tuple(shape)) if axes else gradient
