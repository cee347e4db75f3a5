"""Gives each declared argument its role and its type, and finds how C gets it."""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis import keys
from cwrap.analysis.argument_types import type_of
from cwrap.analysis.binding import Binding, Bindings, Passing, Role
from cwrap.analysis.devices import device_of_argument
from cwrap.analysis.dtype_arguments import dtype_type
from cwrap.analysis.optional_outputs import condition_of
from cwrap.analysis.scope import Scope
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.keys import MEMBER, Key
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Option
from cwrap.model.text import python_name
from cwrap.types.arrays import ArrayType
from cwrap.types.base import InstanceType, ViewedType
from cwrap.types.parts import CompositeType

_ONLY_FOR_ARRAYS = (keys.LAYOUT, keys.CONVERT, keys.COPY, keys.WORKSPACE, keys.UNINITIALIZED, keys.ALIGN, keys.AS)
_NOT_WITH_FIELDS = (keys.OUTPUT, keys.VALUE, keys.LIST, keys.NULLABLE, keys.TRACED, keys.KEEP_ALIVE, *_ONLY_FOR_ARRAYS)


def _refuse(argument: Argument, refused: tuple[Key, ...], reason: str, hint: str = "remove it") -> None:
    """Raises if the argument has one of the `refused` keys."""
    for key in refused:
        if argument.get(key) not in (None, False):
            message = f"`{key.name}` cannot apply to '{argument.name}', which {reason}"
            raise Error(message, argument.where(key), hint)


def _refuse_stray_keys(argument: Argument) -> None:
    """Raises for a key that has a meaning only on a field, on a part, or on what has them."""
    if not argument.parent:
        _refuse(argument, (MEMBER,), "is no field", "list it under the `fields` of a struct, or remove the key")
    if not argument.part_of:
        _refuse(argument, (keys.FROM,), "is no entry of a type's `struct` or `parts`")
    if not argument.has_fields and not argument.has_parts:
        _refuse(argument, (keys.INIT,), "has no `fields`", "add them, even as `fields: []`")


def _role(argument: Argument) -> Role:
    """The role that the argument's keys give it. An input may later turn out to be `self`, or to be inferred."""
    if argument.values:
        _refuse_stray_keys(argument)
    if argument.has_fields:
        _refuse(argument, _NOT_WITH_FIELDS, "has `fields`", "put it on one of those")
        return Role.FILLED
    if not argument.values:
        return Role.INPUT
    if not argument.get(keys.OUTPUT):
        _refuse(argument, (keys.SAVED,), "is no output", "add `output: true`")
    if argument.get(keys.LIST) is not None:
        _refuse(argument, (keys.OUTPUT, keys.WORKSPACE), "is a list", "let the caller pass the list, and C write to it")
    if not argument.shape:
        _refuse(argument, _ONLY_FOR_ARRAYS, "has no shape", f"give it one, as in `{argument.name}[n]`, or remove it")
        if argument.get(keys.OUTPUT):
            return Role.OUTPUT
        return Role.INPUT if argument.get(keys.VALUE) is None else Role.COMPUTED
    _refuse(argument, (keys.VALUE,), "is an array")
    if argument.get(keys.WORKSPACE):
        _refuse(argument, (keys.OUTPUT, keys.COPY, keys.CONVERT, keys.NULLABLE), "is a workspace")
        return Role.WORKSPACE
    if argument.get(keys.OUTPUT) and not argument.get(keys.COPY):  # with `copy`, it is an input whose copy comes back
        _refuse(argument, (keys.CONVERT,), "is an output")
        return Role.OUTPUT
    _refuse(argument, (keys.UNINITIALIZED,), "comes from the caller")
    return Role.INPUT


def _is_skippable(argument: Argument, array: ArrayType, scope: Scope) -> bool:
    """`nullable` on an output array says that C can do without it. Only a framework knows when nobody needs it."""
    if not argument.get(keys.NULLABLE):
        return False
    if not argument.name.startswith("grad_") or array.element.kind not in ("float", "complex"):
        hint = "only a gradient, such as `float grad_x[n]`, may be left out"
        _refuse(argument, (keys.NULLABLE,), "is an output", hint)
    return scope.conventions.traces


def _name_in_python(argument: Argument, earlier: Bindings) -> str:
    """A part is named by its path from the parameter, such as `a.shape[0]`."""
    if not argument.part_of:
        return python_name(argument.name)
    own = argument.get(keys.FROM, "").strip() or python_name(argument.name.rpartition(".")[2].lstrip("_"))
    whole = earlier.get(argument.part_of)
    return f"{whole.name if whole else argument.part_of}.{own}"


def _bind(argument: Argument, option: Option, function_device: Device, earlier: Bindings, scope: Scope) -> Binding:
    if chooser := dtype_type(argument, option, scope):
        return Binding(python_name(argument.name), argument.var, argument, Role.INPUT, chooser, Passing(instead=""))
    role, name = _role(argument), _name_in_python(argument, earlier)
    value_type, by_address = type_of(argument, role, device_of_argument(argument, function_device), scope)
    if name == "self" and role is Role.INPUT and isinstance(value_type, InstanceType):
        role = Role.SELF
    is_only_parts = isinstance(value_type, CompositeType) and not value_type.has_struct  # C gets those in its place
    text = False if is_only_parts else argument.get(keys.PASS, True)
    passing = Passing(by_address, instead=None if text is True else text or "")
    nullable = skippable = False
    if role is Role.OUTPUT and isinstance(value_type, ArrayType):
        skippable = _is_skippable(argument, value_type, scope)
    elif role is Role.OUTPUT and by_address and value_type.number and argument.name.startswith("grad_"):
        pass  # `nullable` is allowed on any gradient, but one number is never worth leaving out
    else:
        # An array or a list can default only to None, or to zeros, for which the caller may also pass None.
        defaults_to_none = isinstance(value_type, ViewedType) and argument.get(keys.DEFAULT)
        nullable = bool(argument.get(keys.NULLABLE) or defaults_to_none)
    binding = Binding(name, argument.var, argument, role, value_type, passing, nullable, skippable=skippable)
    if argument.get(keys.WHEN) is not None:
        binding = replace(binding, when=condition_of(binding))
    if argument.get(keys.DIFFERENTIABLE) is not None:
        binding = _with_differentiable(binding)
    return binding


def _with_differentiable(binding: Binding) -> Binding:
    argument = binding.argument
    at, is_differentiable = argument.where(keys.DIFFERENTIABLE), argument.get(keys.DIFFERENTIABLE)
    if binding.role not in (Role.INPUT, Role.OUTPUT) or binding.item.element is None:
        message = f"`differentiable` is for the arrays and numbers that Python passes or gets, not '{binding.name}'"
        raise Error(message, at, "remove it")
    if is_differentiable and argument.get(keys.SAVED):
        raise Error(f"'{binding.name}' is saved, so it has no gradient", at, "remove `differentiable`, or `saved`")
    return replace(binding, differentiable=is_differentiable)


def bind(option: Option, device: Device, scope: Scope) -> Bindings | None:
    """Reports each argument that has a fault, and then gives None, since the later steps need them all."""
    bindings: dict[str, Binding] = {}
    variables: set[str] = set()
    is_sound = True
    for argument in option.arguments:
        if argument.repeats or not argument.name:  # `argument 0` and `CONSTANT` only add to the call
            continue
        try:
            binding = _bind(argument, option, device, bindings, scope)
            if binding.variable in variables:
                raise Error(f"two arguments have the variable {binding.variable}", hint="change `assign_name`")
        except Error as error:
            scope.report.add(error, argument.at)
            is_sound = False
            continue
        bindings[argument.name] = binding
        variables.add(binding.variable)
    return bindings if is_sound else None


def binding_at(option: Option, bindings: Bindings, position: int, spelling: str, at: Location) -> Binding:
    """The argument that `argument 0` or `$arg0` means. An error quotes the `spelling`."""
    arguments = option.numbered_arguments
    if position >= len(arguments) or not arguments[position].name:
        found = "is a CONSTANT" if position < len(arguments) else f"is past the {len(arguments)} arguments"
        raise Error(f"{spelling} {found}", at, "positions count from 0, in C order")
    return bindings[arguments[position].name]
