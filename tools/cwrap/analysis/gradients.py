"""Pairs a function with the function that its `backward` names, and checks that the two fit.

A declaration connects the two by names alone:

    scale(x: float32[n], factor: float) -> y: float32[n]
    scale_backward(factor: float, grad_y: float32[n]) -> grad_x: float32[n]

`pair_gradients` reads those names once, and gives a `Pairing`. Here it says that `factor` is the forward call's own
argument, that `grad_y` is the gradient of its result `y`, and that `grad_x` is the gradient for its input `x`. The
targets print that, so no other code needs to know what the prefix `grad_` means.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Default, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.location import Location
from cwrap.model.scalars import Scalar
from cwrap.model.shapes import Name
from cwrap.types.dtypes import DtypeType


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


class Pairing(NamedTuple):
    """How to call a backward function, and what its results mean."""

    backward: Signature
    sources: dict[str, Source]  # for each of its parameters, by name
    gradients: dict[str, Binding]  # for each of its results, by name, the forward input that it is the gradient of
    dimensions: tuple[Binding, ...]  # those of its parameters whose origin is a dimension
    # The outputs without a gradient through which a second derivative must be refused. See `_guarded_outputs`.
    guarded: tuple[str, ...]


class _Offer(NamedTuple):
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


def pair_gradients(forward: Signature, signatures: Sequence[Signature]) -> Pairing:
    """Finds the backward function of `forward` among a module's `signatures`. Raises unless the two fit."""
    offers, dimension_names = _offers(forward), _dimension_names(forward)
    backward = _choose_backward(forward, signatures, offers, dimension_names)
    _check_values(forward, backward)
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


def _is_array(binding: Binding) -> bool:
    return bool(binding.array or binding.looped)


def _offers(forward: Signature) -> dict[str, _Offer]:
    """What a backward function may take, by the name that it must use."""
    offers = {}
    for result in made_results(forward):
        offers[result.name] = _Offer(Source(Origin.RESULT, result.name), result.element)
        if has_gradient(result, forward):
            offers[gradient_name(result.name)] = _Offer(Source(Origin.GRADIENT, result.name), result.element)
    for parameter in forward.parameters:
        name, binding = parameter.name, parameter.binding
        # An argument with `copy` and `output` is also a result, and its bare name means the input.
        if name not in offers or offers[name].source.origin is Origin.RESULT:
            element = binding.element if binding and _is_array(binding) else None
            offers[name] = _Offer(Source(Origin.ARGUMENT, name), element)
    return offers


def _dimension_names(forward: Signature) -> list[str]:
    """The integers of `forward` that Python does not pass, whether or not C takes them."""
    names = [inference.name for inference in forward.shapes.inferences if inference.name not in forward.bindings]
    for name, binding in forward.bindings.items():
        if binding.integer and binding.role in (Role.INFERRED, Role.COMPUTED):
            names.append(name)
    return names


def _is_dimension(taken: Binding, forward: Signature, dimension_names: list[str]) -> bool:
    """A parameter with a default keeps it, unless the forward function declares that dimension as an argument."""
    name = taken.argument.name
    if not taken.integer or taken.looped or name not in dimension_names:
        return False
    return not taken.default or name in forward.bindings


def _choose_backward(
    forward: Signature, signatures: Sequence[Signature], offers: dict[str, _Offer], dimension_names: list[str]
) -> Signature:
    """Of the overloads of `backward` with the same device and element types, the one whose names match best."""

    def has_same_types(backward: Signature) -> bool:
        for binding in filter(_is_array, backward.bindings.values()):
            offered = offers[binding.name].element if binding.name in offers else None
            if offered and binding.element and offered.dtype != binding.element.dtype:
                return False
        # `real` may well be another type in the two, unless cwrap must fill it in. Other names mean the same in both.
        shared = forward.option.named_dtypes.keys() & backward.option.named_dtypes.keys()
        shared -= {"real"} - {chooser.name for chooser in _choosers(backward)}
        is_alike = all(forward.option.named_dtypes[name] == backward.option.named_dtypes[name] for name in shared)
        return is_alike and backward.device is forward.device

    def names_in_common(backward: Signature) -> tuple[bool, int, int]:
        inputs = [parameter.binding for parameter in backward.parameters if parameter.binding]
        required = [binding.name for binding in inputs if binding.default is None and not binding.chooser]
        can_be_called = all(name in offers or name in dimension_names for name in required)
        defaults = sum(chooser.is_default for chooser in _choosers(backward))  # for names that `forward` lacks
        return can_be_called, sum(parameter.name in offers for parameter in backward.parameters), defaults

    named = [signature for signature in signatures if forward.backward in (signature.option.name, signature.name)]
    fitting = list(filter(has_same_types, named))
    best = max(fitting, key=names_in_common, default=None)
    if best is None:
        message = f"'{forward.backward}' has no overload with this function's element types on this target"
        if len(named_dtypes := forward.option.named_dtypes) > 1:
            message += f", for {' and '.join(f'{name} = {dtype}' for name, dtype in named_dtypes.items())}"
        if any(signature.runs_on_gpu for signature in signatures):
            message += f", for `device: {forward.device.value}`"
        raise Error(message, hint="give both functions the same `dtypes`, `device` and `targets`")
    _refuse_unreachable(best, named)
    _refuse_undecided(best, fitting, forward)
    return best


def _choosers(signature: Signature) -> list[DtypeType]:
    return [binding.chooser for binding in signature.bindings.values() if binding.chooser]


def _refuse_undecided(backward: Signature, fitting: Sequence[Signature], forward: Signature) -> None:
    """Raises an Error for a `dtype` argument that neither the forward function nor a default decides."""
    for chooser in _choosers(backward):
        dtypes = {other.option.named_dtypes.get(chooser.name, chooser.dtype) for other in fitting}
        if len(dtypes) > 1 and not chooser.is_default:
            message = f"{forward.name} does not say what {chooser.name} is in {backward.name}"
            hint = f"give the argument a `default`, or add {chooser.name} to the `dtypes` of {forward.name}"
            raise Error(message, backward.option.at, hint)


def _refuse_unreachable(backward: Signature, overloads: Sequence[Signature]) -> None:
    """A framework chooses the backward overload again by its arguments, so those must decide every name of `dtypes`."""
    own = backward.option.named_dtypes
    for other in overloads:
        differing = [name for name, dtype in other.option.named_dtypes.items() if own.get(name, dtype) != dtype]
        is_alike = [p.identity for p in other.parameters] == [p.identity for p in backward.parameters]
        if differing and is_alike and other.name == backward.name and other.device is backward.device:
            message = f"no argument of {backward.name} says what {differing[0]} is"
            raise Error(message, backward.option.at, f"add the argument `dtype {differing[0]}`")


def _name_in_forward(binding: Binding, forward: Signature, backward: Signature) -> str | None:
    """What `forward` calls the value that an argument of `backward` gets. None if it is none of that function's."""
    if binding.role is Role.COMPUTED:
        return None
    name = binding.argument.name
    # The length of an array may have another name in each function.
    shapes = {own.name: own.array.shape for own in forward.bindings.values() if own.array}
    shapes |= {gradient_name(array): shape for array, shape in shapes.items()}
    for axis in (axis for each in backward.shapes.inferences if each.name == name for axis in each.sources):
        axes = shapes[axis.array].axes if axis.array in shapes else ()
        size = next((size for number, size, _ in axes if number == axis.number), None)
        if axis.size == Name(name) and isinstance(size, Name):
            name = size.name
            break
    return name if f"arg_{name}" in forward.shapes.variables.values() else None


def _check_values(forward: Signature, backward: Signature) -> None:
    """Otherwise a call that works would fail only when it is differentiated."""
    allowed = {listed.name: [constant.shown for constant in listed.constants] for listed in forward.value_lists}
    for listed in backward.value_lists:
        binding, own = backward.bindings[listed.name], [constant.shown for constant in listed.constants]
        name = _name_in_forward(binding, forward, backward)
        everything = {"True", "False"}
        if binding.enum and not binding.enum.is_flag:
            everything = {f"'{member}'" for member in binding.enum.members}
        if name is None or set(own) == everything:
            continue
        if name not in allowed:
            message = f"'{listed.name}' has `values` here, but may be anything in {forward.name}"
            raise Error(message, listed.at, "give both functions the same `values`")
        if lacking := [value for value in allowed[name] if value not in own]:
            message = f"'{listed.name}' may be {lacking[0]} in {forward.name}, but not in its backward function"
            raise Error(message, listed.at, "give both functions the same `values`")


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


def _refuse_backward_writes(backward: Signature, offers: dict[str, _Offer]) -> None:
    for written in _written(backward):
        if written.name in offers:
            raise _written_in_place(written, "make it const; if the kernel does write to it, add `copy: true`")
        raise _written_in_place(written, "if it is a gradient that the kernel computes, add `output: true`")


def _check_parameter(taken: Binding, forward: Signature, offers: dict[str, _Offer], dimension_names: list[str]) -> None:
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
        if binding.role is Role.INPUT and _is_array(binding) and binding.differentiable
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
