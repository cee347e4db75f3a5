"""What a function offers to its `backward`: its arguments, its results, their gradients, and its dimensions."""

from __future__ import annotations

import enum
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.model.scalars import Scalar


class Origin(enum.Enum):
    """Where a parameter of the backward function gets its value."""

    ARGUMENT = "argument"  # what the forward function was called with
    RESULT = "result"  # what the forward function computed, which may be a `saved` output
    GRADIENT = "gradient"  # the gradient of one of its results
    DIMENSION = "dimension"  # an integer that it inferred or computed
    DTYPE = "dtype"  # it chooses a dtype, which must be the one of the overload that was paired
    DEFAULT = "default"  # nothing of the forward function: the parameter's own default


class Source(NamedTuple):
    origin: Origin
    name: str  # of the forward function's argument, result or dimension; empty for a default


class Offer(NamedTuple):
    """A value of the forward function that the backward function may take."""

    source: Source
    element: Scalar | None  # None unless the value arrives as an array


def gradient_name(name: str) -> str:
    return f"grad_{name}"


def made_results(signature: Signature) -> list[Result]:
    """The results that the kernel computes, with the saved ones last. An argument that is handed back is not one."""
    return [*(result for result in signature.results if not result.given), *signature.saved]


def has_gradient(result: Result, signature: Signature) -> bool:
    """Whether the framework may send a gradient back through this result."""
    return result not in signature.saved and (result.binding is None or result.binding.differentiable)


def is_array(binding: Binding) -> bool:
    return bool(binding.array or binding.looped)


def offers_of(forward: Signature) -> dict[str, Offer]:
    """What a backward function may take, by the name that it must use."""
    offers = {}
    for result in made_results(forward):
        offers[result.name] = Offer(Source(Origin.RESULT, result.name), result.element)
        if has_gradient(result, forward):
            offers[gradient_name(result.name)] = Offer(Source(Origin.GRADIENT, result.name), result.element)
    for parameter in forward.parameters:
        name, binding = parameter.name, parameter.binding
        # An argument with `copy` and `output` is also a result, and its bare name means the input.
        if name not in offers or offers[name].source.origin is Origin.RESULT:
            element = binding.element if binding and is_array(binding) else None
            offers[name] = Offer(Source(Origin.ARGUMENT, name), element)
    return offers


def dimension_names_of(forward: Signature) -> list[str]:
    """The integers of `forward` that Python does not pass, whether or not C takes them."""
    names = [inference.name for inference in forward.shapes.inferences if inference.name not in forward.bindings]
    for name, binding in forward.bindings.items():
        if binding.integer and binding.role in (Role.INFERRED, Role.COMPUTED):
            names.append(name)
    return names
