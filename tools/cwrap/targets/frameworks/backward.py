"""Pairs a function with its `backward`, and checks that the two fit."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.kind import Kind
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.scalars import Scalar
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.kernels import made_results

Offered = dict[str, Scalar | None]  # by name: for an array its element, for a scalar None


def _is_array(binding: Binding) -> bool:
    return bool(binding.array or binding.looped)


def _offered(forward: Signature) -> Offered:
    """What a backward function may take."""
    offered: Offered = {}
    for result in made_results(forward):
        offered[result.name] = result.kind.element
        if result not in forward.saved:
            offered[f"grad_{result.name}"] = result.kind.element
    for parameter in forward.parameters:
        binding = parameter.binding
        offered[parameter.name] = binding.kind.element if binding and _is_array(binding) else None
    return offered


def _dimensions(forward: Signature) -> list[str]:
    """Its integers that Python does not pass."""
    inferred = [each.name for each in forward.shapes.inferences if each.name not in forward.bindings]
    hidden = [
        each for each in forward.bindings.values() if each.integer and each.role in (Role.INFERRED, Role.COMPUTED)
    ]
    return [*inferred, *(each.argument.name for each in hidden)]


def dimensions_taken(forward: Signature, backward: Signature) -> list[Binding]:
    """The parameters of `backward` that are dimensions of `forward`. A default goes before one that is no argument."""
    names = _dimensions(forward)
    given = [each for each in backward.bindings.values() if each.is_given and each.integer and not each.looped]
    return [
        each
        for each in given
        if each.argument.name in names and (not each.default or each.argument.name in forward.bindings)
    ]


def backward_of(forward: Signature, wrappers: list[Wrapper]) -> Wrapper | None:
    """Of the overloads of `backward` with the same device and element types, the one whose names match best."""
    if not forward.backward:
        return None
    offered, dimensions = _offered(forward), _dimensions(forward)

    def agrees(backward: Wrapper) -> bool:
        taken = filter(_is_array, backward.signature.bindings.values())
        pairs = [(offered.get(each.name), each.kind.element) for each in taken]
        has_dtypes = all(element.dtype == own.dtype for element, own in pairs if element and own)
        return has_dtypes and backward.signature.device is forward.device

    def fit(backward: Wrapper) -> tuple[bool, int]:
        parameters = backward.signature.parameters
        complete = all(
            each.name in offered or each.name in dimensions or each.default is not None for each in parameters
        )
        return complete, sum(each.name in offered for each in parameters)

    named = [each for each in wrappers if forward.backward in (each.signature.option.name, each.signature.name)]
    return max(filter(agrees, named), key=fit, default=None)


def _refuse_writes(signature: Signature, offered: Offered | None) -> None:
    """`offered` is given for the backward function."""
    written = next((each for each in signature.bindings.values() if each.in_place or each.items_in_place), None)
    if written is None:
        return
    if offered is None:
        hint = "make it const if the kernel only reads it, or else use `copy: true` with `output: true`"
    elif written.name in offered:
        hint = "make it const; if the kernel does write to it, add `copy: true`"
    else:
        hint = "if it is a gradient that the kernel computes, add `output: true`"
    message = f"gradients cannot pass through '{written.name}', which is written in place"
    raise Error(message, written.argument.at, hint)


def _rank(kind: Kind) -> int:
    return len(kind.array.shape.dimensions) if kind.array else 0


def _check_looped_input(taken: Binding, forward: Signature) -> None:
    assert forward.loop
    name, at = taken.name, taken.argument.at
    looped = {each.name: each for each in (*forward.loop.inputs, *forward.loop.outputs)}
    looped.update({f"grad_{each.name}": each for each in forward.loop.outputs})
    own = looped.get(name) or forward.bindings[taken.argument.name]
    if own.looped and not taken.looped:
        message = f"each element of {forward.name} has its own '{name}', so it must here too"
        raise Error(message, at, "write `vectorize: true` on this function, and nothing against it on this argument")
    if _rank(own.kind) != _rank(taken.kind):
        raise Error(
            f"'{name}' must have the rank that one element of {forward.name} gives it", at, f"that is {own.summary}"
        )


def _check_input(taken: Binding, forward: Signature, offered: Offered) -> None:
    name, at = taken.name, taken.argument.at
    own = forward.bindings.get(taken.argument.name)
    if own and name not in offered:
        hint = "give it the same `value` here, or let an array's shape give it"
        raise Error(f"'{name}' is hidden in {forward.name}, so it cannot be passed on", at, hint)
    if own and own.default and own.default.literal is None and own.default != taken.default:
        raise Error(f"'{name}' needs the default that {forward.name} has", at, f"write `default: {own.default.text}`")
    if any(name == f"grad_{each.name}" for each in forward.saved):
        raise Error(f"'{name[5:]}' is saved, so it has no gradient", at, f"remove '{name}', or `saved`")
    if name not in offered and taken.default is None:
        raise Error(
            f"'{name}' matches nothing of {forward.name}", at, suggest_or_list(name, [*offered, *_dimensions(forward)])
        )
    if own and own.is_traced and not (taken.is_traced and taken.kind.identity == own.kind.identity):
        raise Error(
            f"'{name}' is a traced {own.kind.identity} in {forward.name}, so it must be here too",
            at,
            "add `traced: true`",
        )
    if own and (own.kind.listed is None) != (taken.kind.listed is None):
        raise Error(f"'{name}' must be a {own.summary}, as {forward.name} has it", at, "declare it alike in both")
    if forward.loop and name in offered:
        _check_looped_input(taken, forward)
    elif name in offered and bool(offered[name]) != bool(taken.array) and not (taken.looped and not taken.array):
        message = f"'{name}' must be {'an array' if offered[name] else 'a scalar'}, as {forward.name} gives it"
        raise Error(message, at, f"a scalar result arrives as an array: `const real {name}[1]`")


def check_backward(forward: Signature, wrappers: list[Wrapper]) -> None:
    paired = backward_of(forward, wrappers)
    if paired is None:
        message = f"'{forward.backward}' has no overload with this function's element types on this target"
        if any(each.signature.runs_on_gpu for each in wrappers):
            message += f", for `device: {forward.device.value}`"
        raise Error(message, hint="give both functions the same `dtypes`, `device` and `targets`")
    backward, offered = paired.signature, _offered(forward)
    _refuse_writes(forward, None)
    _refuse_writes(backward, offered)
    dimensions = dimensions_taken(forward, backward)
    for parameter in backward.parameters:
        assert parameter.binding
        if parameter.binding not in dimensions:
            _check_input(parameter.binding, forward, offered)
    gradients = [
        f"grad_{each.name}" for each in forward.bindings.values() if each.role is Role.INPUT and _is_array(each)
    ]
    for result in made_results(backward):
        if result.name not in gradients:
            message = f"'{result.name}' is not the gradient of an input array of {forward.name}"
            raise Error(message, backward.place_of(result), suggest_or_list(result.name, gradients))
