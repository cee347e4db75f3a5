"""Finds the overload of a `backward` function that goes with one of the forward function, by its dtypes and values."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.offers import (
    Offer,
    gradient_name,
    is_array,
)
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error
from cwrap.model.shapes import Name
from cwrap.types.dtypes import DtypeType


def choose_backward(
    forward: Signature, signatures: Sequence[Signature], offers: dict[str, Offer], dimension_names: list[str]
) -> Signature:
    """Of the overloads of `backward` with the same device and element types, the one whose names match best."""

    def has_same_types(backward: Signature) -> bool:
        for binding in filter(is_array, backward.bindings.values()):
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
    types = [parameter.identity for parameter in backward.parameters]
    for other in overloads:
        differing = other.option.differing_dtype_name(backward.option)
        is_alike = [parameter.identity for parameter in other.parameters] == types
        if differing and is_alike and other.name == backward.name and other.device is backward.device:
            message = f"no argument of {backward.name} says what {differing} is"
            raise Error(message, backward.option.at, f"add the argument `dtype {differing}`")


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


def check_values(forward: Signature, backward: Signature) -> None:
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
