"""Publishes a module's functions, and routes gradients through `backward`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import KERNELS, MODULE
from .conditions import may_hold
from .errors import Errors
from .flattening import folded
from .numbers import number_kind
from .overloads import SKIPPED, Arguments, Overload, Result
from .tracing import Shapes, result_shapes


def summed_to(gradient: Any, shape: Sequence[Any]) -> Any:
    """An input that many elements share has the sum of their gradients."""
    extra = gradient.ndim - len(shape)
    axes = tuple(axis for axis in range(gradient.ndim) if axis < extra or not may_hold(shape[axis - extra] != 1))
    return gradient.sum(axes).reshape(tuple(shape)) if axes else gradient


def skipped_mask(backward: Overload, wanted: Sequence[str]) -> int:
    results = enumerate(backward.results[:63])
    return sum(1 << position for position, each in results if each.skippable and each.name[5:] not in wanted)


def refusal_of_saved(forward: Overload, name: str) -> Exception:
    problem = f"{name} is saved, so it has no gradient, and the backward function does not take every input"
    return NotImplementedError(f"{forward.name}() cannot be differentiated twice: {problem}")


def may_be_longer(forward: Overload, name: str) -> bool:
    return any(length.startswith(">=") for each in forward.arrays if each.name == name for length in each.shape)


class BaseRegistry:
    """The functions of one module."""

    def __init__(self, namespace: str) -> None:
        self.namespace = namespace
        self.overloads: dict[str, Overload] = {}
        self.errors = Errors(MODULE)

    def compiled(self, overloads: list[Overload]) -> list[Overload]:
        """Those that the preprocessor has kept."""
        kept = [each for each in overloads if each.symbol in KERNELS]
        self.overloads.update({each.symbol: each for each in kept})
        return kept

    def export(self, name: str, doc: str | None) -> Callable[[Any], Any]:
        def publish(function: Any) -> Any:
            function.__name__ = function.__qualname__ = name
            function.__module__, function.__doc__ = MODULE.__name__, doc
            if any(each.name == name for each in self.overloads.values()):
                setattr(MODULE, name, function)
            return function

        return publish

    def gradients(
        self,
        forward: Overload,
        known: Arguments,
        wanted: Sequence[str],
        call: Callable[[Overload, Arguments], Sequence[Any]],
    ) -> Arguments:
        """Runs `backward`. `known` has the arguments, the results, and `grad_<result>` where that is not None."""
        backward = self.backward_of(forward, wanted)
        taken = {each.name for each in backward.parameters}
        if known.get(SKIPPED):
            known = known | self.gradients_of_skipped(forward, known)
        for result in forward.results:
            if f"grad_{result.name}" not in taken and known.get(f"grad_{result.name}") is not None:
                if result.saved:
                    raise refusal_of_saved(forward, result.name)
                raise NotImplementedError(f"{backward.name}() takes no grad_{result.name}, so it would be dropped")
        if forward.dimensions:
            computed = forward.shapes(Shapes(forward, known))
            known = known | {name: computed[name] for name in forward.dimensions}
        arguments = {}
        for parameter in backward.parameters:
            value = known.get(parameter.name, parameter.default)
            if parameter.kind == "list" and forward.is_flat and parameter.name in known:
                value = folded(parameter.name, known)
            if parameter.name.startswith("grad_") and parameter.name in known and value is None:
                value = self.zeros_like(known[parameter.name[5:]])
            if (
                parameter.kind == "array"
                and parameter.fixed
                and not parameter.batched
                and value is not None
                and not value.ndim
            ):
                value = value.reshape(1)
            arguments[parameter.name] = value
        if SKIPPED in arguments:
            arguments[SKIPPED] = skipped_mask(backward, wanted)
        results = zip(backward.results, call(backward, arguments), strict=False)
        found = {each.name[5:]: value for each, value in results if each.name[5:] in wanted}
        return {name: self.fitted(forward, name, value, known[name].shape) for name, value in found.items()}

    def fitted(self, forward: Overload, name: str, gradient: Any, shape: Sequence[Any]) -> Any:
        if may_be_longer(forward, name):  # what the kernel does not read has no effect
            pairs = zip(reversed(shape), reversed(gradient.shape), strict=False)
            fixed = next(each.fixed for each in forward.arrays if each.name == name)
            missing = [whole - own for whole, own in pairs][:fixed]
            gradient = self.padded(gradient, [0] * (gradient.ndim - len(missing)) + missing[::-1])
        return summed_to(gradient, shape) if forward.has_loop else gradient

    def gradients_of_skipped(self, forward: Overload, known: Arguments) -> Arguments:
        """A result that was left empty has had no effect."""
        taken = {each.name for each in self.overloads[forward.backward or ""].parameters}
        shapes = result_shapes(forward, known | {SKIPPED: 0})
        skipped = [(each.name, shapes[i]) for i, each in enumerate(forward.results) if forward.skips(i, known)]
        return {
            f"grad_{name}": self.zeros_like(known[name], shape) if f"grad_{name}" in taken else None
            for name, shape in skipped
        }

    def is_accounted_for(self, forward: Overload, saved: Result) -> bool:
        """Whether a second derivative may take it for a constant, since its part can go through the inputs."""
        backward = self.overloads.get(forward.backward or "")
        taken = {each.name for each in backward.parameters} if backward else set()
        if saved.name not in taken or number_kind(saved.dtype) not in ("float", "complex"):
            return True
        return backward is None or all(each.name[5:] in taken for each in backward.results)

    def backward_of(self, forward: Overload, wanted: Sequence[str]) -> Overload:
        backward = self.overloads.get(forward.backward or "")
        if backward is None:
            raise NotImplementedError(f"{forward.name}() cannot be differentiated: its declaration has no `backward`")
        for name in wanted:
            if not any(each.name == f"grad_{name}" for each in backward.results):
                raise NotImplementedError(
                    f"{forward.name}() has no gradient for {name}: {backward.name}() gives no grad_{name}"
                )
        return backward

    def zeros_like(self, array: Any, shape: Sequence[Any] | None = None) -> Any:
        raise NotImplementedError

    def padded(self, array: Any, lengths: Sequence[Any]) -> Any:
        """With so many more zeros at the end of each axis."""
        raise NotImplementedError
