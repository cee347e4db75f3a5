"""Builds an argument's type from its declarator and its keys.

The C type gives the innermost type. A shape makes an array of that, and `list` a list of whichever of the two it is:

    {arg: "const float x[n]", list: count}    is    ListType(ArrayType(NumberType(float32), [n]), count)
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from cwrap.analysis.array_keys import array_type
from cwrap.analysis.binding import Role
from cwrap.analysis.keys import COPY, LIST, NULLABLE, PASS, TRACED
from cwrap.analysis.scope import Scope
from cwrap.analysis.supplied import is_supplied_array, supplied_array_type
from cwrap.model.devices import Device
from cwrap.model.errors import Error, located_at
from cwrap.model.nodes import Argument
from cwrap.types.base import FilledType, OpaqueType, ValueType
from cwrap.types.bound_classes import BoundClassType
from cwrap.types.callbacks import CallbackType
from cwrap.types.compounds import ListType
from cwrap.types.descriptors import DescriptorType
from cwrap.types.handles import HandleType
from cwrap.types.numbers import NumberType
from cwrap.types.parts import CompositeType
from cwrap.types.structs import StructType, SuppliedStructType
from cwrap.types.text import TextType
from cwrap.types.traced import GpuNumberType, TracedType


class ArgumentType(NamedTuple):
    type: ValueType  # of the variable arg_x
    by_address: bool = False  # C is called with &arg_x


def type_of(argument: Argument, role: Role, device: Device, scope: Scope) -> ArgumentType:
    if argument.has_fields or argument.has_parts:
        return _made_of_others(argument, scope)
    if argument.get(TRACED) and (traced := _traced_type(argument, role, device, scope)):
        return ArgumentType(traced)
    if argument.get(LIST) is not None:
        return ArgumentType(_list_type(argument, role, device, scope))
    if is_supplied_array(argument, role):  # a field's own member is the pointer that C sets
        return ArgumentType(supplied_array_type(argument, device, scope), by_address=not argument.parent)
    if argument.shape:
        return ArgumentType(array_type(argument, role, device, scope))
    return _single_value(argument, role, scope)


def _made_of_others(argument: Argument, scope: Scope) -> ArgumentType:
    """The wrapper has the struct itself, and C gets that by value, by reference or by address."""
    ctype = argument.ctype
    if argument.shape or ctype.pointers > 1 or (ctype.pointers and ctype.reference):
        raise Error(
            f"'{argument.name}' has `fields`, so it is one struct", hint=f"write `{ctype.base}* {argument.name}`"
        )
    own = ctype.pointee if ctype.pointers or ctype.reference else ctype
    if argument.has_fields:
        return ArgumentType(FilledType(own.cpp), by_address=ctype.pointers > 0)
    declared = scope.types.require(own, argument.at)
    return ArgumentType(CompositeType(declared), by_address=ctype.pointers > 0)


def _is_left_in_member(field: Argument, whole: ValueType) -> bool:
    """Whether C sets the member of this output, and does not write through it, as it does for a `char*`."""
    if isinstance(whole, HandleType):
        return field.get(PASS) in (None, True)
    return not (isinstance(whole, TextType) and whole.is_writable and not field.get("free"))


def _single_value(argument: Argument, role: Role, scope: Scope) -> ArgumentType:
    """A `T*` is a type of its own if it is text or a handle. Otherwise it is the address of one T."""
    ctype, at, types = argument.ctype, argument.at, scope.types
    whole = types.find(ctype, at)
    if role is Role.COMPUTED:
        return ArgumentType(whole or OpaqueType(ctype.cpp))
    if whole and (role is Role.INPUT or whole.can_be_supplied):
        return ArgumentType(whole)
    if whole and argument.parent and _is_left_in_member(argument, whole):
        return ArgumentType(whole)
    pointee = types.find(ctype.pointee, at) if ctype.pointers or ctype.reference else None
    if pointee and (role is Role.OUTPUT or isinstance(pointee, StructType) or (ctype.reference and ctype.const)):
        if role is Role.OUTPUT and ctype.const and ctype.pointee.pointers == 0:
            raise Error(f"the output '{argument.name}' is const", at, "remove `const`")
        return ArgumentType(pointee, by_address=not ctype.reference)
    if role is Role.OUTPUT and isinstance(whole, HandleType) and not whole.is_const:
        return ArgumentType(replace(whole, has_storage=not whole.allocate, is_allocated=bool(whole.allocate)))
    if role is Role.OUTPUT and not whole and ctype.pointers + ctype.reference == 2:
        struct = types.find(ctype.pointee.pointee, at)
        if isinstance(struct, StructType):
            return ArgumentType(SuppliedStructType(struct, ctype.pointee), by_address=not ctype.reference)
    if role is Role.OUTPUT and whole:
        hint = f"write `{ctype}* {argument.name}`, give it a shape, or give its type an `allocate`"
        raise Error(f"the output '{argument.name}' is not a pointer to a value", at, hint)
    if isinstance(pointee, DescriptorType):
        raise pointee.used_as_a_value(str(ctype))
    if pointee or ctype.name in ("void*", "const void*"):
        raise _bare_pointer(argument, points_to_known=pointee is not None)
    # Nothing knows the type, so this raises. For `real*`, the better hint is the one about `real`.
    return ArgumentType(types.require(ctype.pointee if ctype.pointers and ctype.base.startswith("real") else ctype, at))


def _bare_pointer(argument: Argument, points_to_known: bool) -> Error:
    ctype, name = argument.ctype, argument.name
    element = f"const {ctype.base}" if ctype.const else ctype.base
    hint = f"give it a shape, as in `{element} {name}[{'count' if name == 'n' else 'n'}]`"
    if points_to_known and not ctype.const:
        hint += ", or `output: true` for one value that C fills in"
    if points_to_known:
        hint += f', or for one value that C reads, write `{{arg: {ctype.base} {name}, pass: "&{argument.var}"}}`'
    return Error(f"'{ctype} {name}' is a bare pointer: how many values does it point to?", argument.at, hint)


def _list_type(argument: Argument, role: Role, device: Device, scope: Scope) -> ListType:
    item: ValueType
    if argument.shape:
        item = array = array_type(argument, role, device, scope)
        if array.copies_if is not None:
            raise Error("the arrays of a list are copied always or never", argument.where(COPY), "write `copy: true`")
    else:
        item = scope.types.require(argument.ctype, argument.at)
        if isinstance(item, CallbackType | BoundClassType) or argument.ctype.reference:
            hint = "a list holds numbers, text, enums, structs, handles or arrays"
            raise Error(f"a list cannot hold a '{argument.ctype}'", argument.where(LIST), hint)
    length = argument.get(LIST)
    with located_at(argument.where(LIST)):
        if length.lower() in ("true", "false", "yes", "no"):
            raise Error("`list` gives the number of items", hint="write `list: count`; that need be no argument")
        return ListType(item, length)


def _traced_number(argument: Argument, role: Role, scope: Scope) -> NumberType:
    ctype, at = argument.ctype, argument.where(TRACED)
    if argument.get(LIST) is not None:
        raise Error(f"the list '{argument.name}' cannot be `traced`", at, "declare it as an array")
    found = None
    if not argument.shape and not argument.get(NULLABLE):
        found = scope.types.find(ctype.pointee if ctype.pointers and ctype.const else ctype, at)
    if role is not Role.INPUT or found is None or found.number is None or found.number.is_packed:
        raise Error(f"`traced` is for a number that the caller gives, and '{argument.name}' is none", at, "remove it")
    return found if isinstance(found, NumberType) else NumberType(found.number)


def _traced_type(argument: Argument, role: Role, device: Device, scope: Scope) -> ValueType | None:
    """None where `traced` changes nothing: for a number that C takes by value, on a target that does not trace."""
    number = _traced_number(argument, role, scope)
    is_pointer, traces = argument.ctype.pointers > 0, scope.conventions.traces
    if not is_pointer and not traces:
        return None
    if device is Device.CPU:
        return TracedType(number, is_pointer, arrives_as_array=traces)
    if not is_pointer:
        message = f"the traced '{argument.name}' is in the GPU's memory, so C must take its address"
        raise Error(message, argument.where(TRACED), f"write `const {argument.ctype}* {argument.name}`")
    return GpuNumberType(number, arrives_as_array=traces)
