"""Pairs a function with the function that its `backward` names, and checks that the two fit.

A declaration connects the two by names alone:

    scale(x: float32[n], factor: float) -> y: float32[n]
    scale_backward(factor: float, grad_y: float32[n]) -> grad_x: float32[n]

`pair_gradients` reads those names once, and gives a `Pairing`. Here it says that `factor` is the forward call's own
argument, that `grad_y` is the gradient of its result `y`, and that `grad_x` is the gradient for its input `x`. The
targets print that, so no other code needs to know what the prefix `grad_` means.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cwrap.analysis.backward_choice import check_values, choose_backward
from cwrap.analysis.binding import Binding, Default, Role
from cwrap.analysis.offers import (
    Offer,
    Origin,
    Source,
    dimension_names_of,
    gradient_name,
    has_gradient,
    is_array,
    made_results,
    offers_of,
)
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.location import Location


class Pairing(NamedTuple):
    """How to call a backward function, and what its results mean."""

    backward: Signature
    sources: dict[str, Source]  # for each of its parameters, by name
    gradients: dict[str, Binding]  # for each of its results, by name, the forward input that it is the gradient of
    dimensions: tuple[Binding, ...]  # those of its parameters whose origin is a dimension
    # The outputs without a gradient through which a second derivative must be refused. See `_guarded_outputs`.
    guarded: tuple[str, ...]


def pair_gradients(forward: Signature, signatures: Sequence[Signature]) -> Pairing:
    """Finds the backward function of `forward` among a module's `signatures`. Raises unless the two fit."""
    offers, dimension_names = offers_of(forward), dimension_names_of(forward)
    backward = choose_backward(forward, signatures, offers, dimension_names)
    check_values(forward, backward)
    _refuse_forward_writes(forward)
    _refuse_backward_writes(backward, offers)

    sources: dict[str, Source] = {}
    dimensions = []
    for parameter in backward.parameters:
        taken = parameter.binding
        assert taken  # only `out` has no binding, and a framework's function has no `out`
        if taken.chooser:
            sources[taken.name] = Source(Origin.DTYPE, taken.chooser.dtype)
        elif _is_dimension(taken, forward, dimension_names):
            sources[taken.name] = Source(Origin.DIMENSION, taken.name)
            dimensions.append(taken)
        else:
            _check_parameter(taken, forward, offers, dimension_names)
            sources[taken.name] = offers[taken.name].source if taken.name in offers else Source(Origin.DEFAULT, "")
    gradients = _gradients(forward, backward)
    guarded = _guarded_outputs(forward, backward, sources, gradients)
    return Pairing(backward, sources, gradients, tuple(dimensions), guarded)


def _is_dimension(taken: Binding, forward: Signature, dimension_names: list[str]) -> bool:
    """A parameter with a default keeps it, unless the forward function declares that dimension as an argument."""
    name = taken.argument.name
    if not taken.integer or taken.looped or name not in dimension_names:
        return False
    return not taken.default or name in forward.bindings


def _written(signature: Signature) -> list[Binding]:
    return [binding for binding in signature.bindings.values() if binding.in_place or binding.items_in_place]


def _written_in_place(written: Binding, hint: str) -> Error:
    return Error(
        f"gradients cannot pass through '{written.name}', which is written in place", written.argument.at, hint
    )


def _refuse_forward_writes(forward: Signature) -> None:
    for written in _written(forward):
        if written.differentiable:
            hint = "make it const if the kernel only reads it, or else use `copy: true` with `output: true`"
            raise _written_in_place(written, f"{hint}; for a running statistic, add `differentiable: false`")


def _refuse_backward_writes(backward: Signature, offers: dict[str, Offer]) -> None:
    for written in _written(backward):
        if written.name in offers:
            raise _written_in_place(written, "make it const; if the kernel does write to it, add `copy: true`")
        raise _written_in_place(written, "if it is a gradient that the kernel computes, add `output: true`")


def _check_parameter(taken: Binding, forward: Signature, offers: dict[str, Offer], dimension_names: list[str]) -> None:
    """Checks that a parameter of the backward function has a value, and can take it in the form that it comes in."""
    name, at = taken.name, taken.argument.at
    offer = offers.get(name)
    namesake = forward.bindings.get(taken.argument.name)
    if namesake and not offer:
        hint = "give it the same `value` here, or let an array's shape give it"
        raise Error(f"'{name}' is hidden in {forward.name}, so it cannot be passed on", at, hint)
    if namesake and namesake.default and namesake.default.literal is None:
        _check_same_default(taken, namesake.default, forward)
    for saved in forward.saved:
        if name == gradient_name(saved.name):
            raise Error(f"'{saved.name}' is saved, so it has no gradient", at, f"remove '{name}', or `saved`")
    _refuse_gradient_of_constant(name, forward, at)
    if not offer and taken.default is None:
        hint = suggest_or_list(name, [*offers, *dimension_names])
        raise Error(f"'{name}' matches nothing of {forward.name}", at, hint)
    if namesake:
        _check_declared_alike(taken, namesake, forward)
    if offer and forward.loop:
        _check_looped_parameter(taken, offer.source, forward)
    elif offer:
        takes_either = taken.looped and not taken.array  # a looped number may be one number or an array of them
        if bool(offer.element) != bool(taken.array) and not takes_either:
            message = f"'{name}' must be {'an array' if offer.element else 'a scalar'}, as {forward.name} gives it"
            raise Error(message, at, f"a scalar result arrives as an array: `const real {name}[1]`")


def _refuse_gradient_of_constant(name: str, forward: Signature, at: Location) -> None:
    """Raises if `name`, which the backward function takes or gives, is the gradient of what has none."""
    for binding in forward.bindings.values():
        if not binding.differentiable and name == gradient_name(binding.name) and name not in forward.bindings:
            message = f"'{binding.name}' is not differentiable in {forward.name}, so it has no gradient"
            raise Error(message, at, f"remove '{name}', or `differentiable: false`")


def _check_same_default(taken: Binding, default: Default, forward: Signature) -> None:
    """Python never learns a default that only C++ can compute, so the backward function must compute the same."""
    if default != taken.default:
        hint = f"write `default: {default.text}`"
        if default.inits:
            hint = f"let it fill {default.text} after `init: {default.inits[0]}` here too, or give both a `default`"
        raise Error(f"'{taken.name}' needs the default that {forward.name} has", taken.argument.at, hint)


def _check_declared_alike(taken: Binding, namesake: Binding, forward: Signature) -> None:
    name, at = taken.name, taken.argument.at
    if namesake.is_traced and not (taken.is_traced and taken.type.identity == namesake.type.identity):
        message = f"'{name}' is a traced {namesake.type.identity} in {forward.name}, so it must be here too"
        raise Error(message, at, "add `traced: true`")
    if (namesake.listed is None) != (taken.listed is None):
        raise Error(f"'{name}' must be a {namesake.summary}, as {forward.name} has it", at, "declare it alike in both")


def _check_looped_parameter(taken: Binding, source: Source, forward: Signature) -> None:
    """Under `vectorize`, the backward function must loop over whatever the forward one does."""
    assert forward.loop
    name, at = taken.name, taken.argument.at
    looped = {binding.name: binding for binding in (*forward.loop.inputs, *forward.loop.outputs)}
    given = looped.get(source.name) or forward.bindings[taken.argument.name]
    if given.looped and not taken.looped:
        message = f"each element of {forward.name} has its own '{name}', so it must here too"
        raise Error(message, at, "write `vectorize: true` on this function, and nothing against it on this argument")
    if _rank(given) != _rank(taken):
        message = f"'{name}' must have the rank that one element of {forward.name} gives it"
        raise Error(message, at, f"that is {given.summary}")


def _rank(binding: Binding) -> int:
    return len(binding.array.shape.dimensions) if binding.array else 0


def _gradients(forward: Signature, backward: Signature) -> dict[str, Binding]:
    inputs = {
        gradient_name(binding.name): binding
        for binding in forward.bindings.values()
        if binding.role is Role.INPUT and is_array(binding) and binding.differentiable
    }
    for result in made_results(backward):
        if result.name not in inputs:
            _refuse_gradient_of_constant(result.name, forward, backward.place_of(result))
            message = f"'{result.name}' is not the gradient of an input array of {forward.name}"
            raise Error(message, backward.place_of(result), suggest_or_list(result.name, list(inputs)))
        if result.element and result.element.is_packed and result.element.kind == "float":
            message = f"the gradient '{result.name}' cannot be packed, since a framework gets such an output as uint8"
            raise Error(message, backward.place_of(result), "declare it as `float`")
    return {result.name: inputs[result.name] for result in made_results(backward)}


def _guarded_outputs(
    forward: Signature, backward: Signature, sources: dict[str, Source], gradients: dict[str, Binding]
) -> tuple[str, ...]:
    """An output that is saved, or is not differentiable, has no gradient, though it depends on the inputs.

    A second derivative may treat it as a constant only if the backward function takes each input that it gives a
    gradient for, since that function's own `backward` can then send the missing part through those inputs. Or
    the backward function says that it is one, with `differentiable: false`.
    """
    taken = set(sources.values())
    if all(Source(Origin.ARGUMENT, binding.name) in taken for binding in gradients.values()):
        return ()
    variables = {
        sources[given.binding.name] for given in backward.parameters if given.binding and given.binding.differentiable
    }
    guarded = []
    for result in made_results(forward):
        is_floating = result.element is not None and result.element.kind in ("float", "complex")
        if is_floating and not has_gradient(result, forward) and Source(Origin.RESULT, result.name) in variables:
            guarded.append(result.name)
    return tuple(guarded)
