"""Finds each argument's role, its kind, and how C gets it."""

from __future__ import annotations

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Passing, Role
from cwrap.analysis.devices import device_of_argument
from cwrap.analysis.kind import Device, Kind
from cwrap.analysis.surroundings import Surroundings
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Option
from cwrap.model.text import python_name

_ONLY_FOR_ARRAYS = (keys.LAYOUT, keys.CONVERT, keys.COPY, keys.WORKSPACE, keys.UNINITIALIZED, keys.ALIGN)
_BY_VALUE = Passing()


def _refuse(argument: Argument, refused: tuple[Key, ...], reason: str, hint: str = "remove it") -> None:
    for key in refused:
        if key.name in argument.values and argument.get(key) not in (None, False):  # most are absent: spare the call
            message = f"`{key.name}` cannot apply to '{argument.name}', which {reason}"
            raise Error(message, argument.where(key), hint)


def _role(argument: Argument) -> Role:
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
    if argument.get(keys.OUTPUT) and not argument.get(keys.COPY):
        _refuse(argument, (keys.CONVERT,), "is an output")
        return Role.OUTPUT
    _refuse(argument, (keys.UNINITIALIZED,), "comes from the caller")
    return Role.INPUT


def _bare_pointer(argument: Argument, points_to_known: bool) -> Error:
    ctype, name = argument.ctype, argument.name
    element = f"const {ctype.base}" if ctype.const else ctype.base
    hint = f"give it a shape, as in `{element} {name}[{'count' if name == 'n' else 'n'}]`"
    if points_to_known and not ctype.const:
        hint += ", or `output: true` for one value that C fills in"
    if points_to_known:
        hint += f', or for one value that C reads, write `{{arg: {ctype.base} {name}, pass: "&{argument.var}"}}`'
    return Error(f"'{ctype} {name}' is a bare pointer: how many values does it point to?", argument.at, hint)


def _kind_by_type(argument: Argument, role: Role, around: Surroundings) -> tuple[Kind, bool]:
    """The kind of `arg_x`, and whether the call gets its address."""
    ctype, at = argument.ctype, argument.at
    whole = around.find_kind(ctype, at)
    if role is Role.COMPUTED:
        return whole or around.opaque_kind(ctype), False
    if whole and (role is Role.INPUT or whole.allocates):
        return whole, False
    inner = around.find_kind(ctype.pointee, at) if ctype.pointers or ctype.reference else None
    if inner and (role is Role.OUTPUT or inner.by_address or (ctype.reference and ctype.const)):
        if role is Role.OUTPUT and ctype.const and ctype.pointee.pointers == 0:
            raise Error(f"the output '{argument.name}' is const", at, "remove `const`")
        return inner, not ctype.reference
    if role is Role.OUTPUT and whole and (allocated := whole.with_storage()):
        return allocated, False
    if role is Role.OUTPUT and whole:
        hint = f"write `{ctype}* {argument.name}`, give it a shape, or give its type an `allocate`"
        raise Error(f"the output '{argument.name}' is not a pointer to a value", at, hint)
    if inner or ctype.name in ("void*", "const void*"):
        raise _bare_pointer(argument, inner is not None)
    return around.kind(ctype.pointee if ctype.pointers and ctype.base.startswith("real") else ctype, at), False


def _is_skippable(argument: Argument, kind: Kind, around: Surroundings) -> bool:
    if not argument.get(keys.NULLABLE):
        return False
    element = kind.element
    if not argument.name.startswith("grad_") or element is None or element.kind not in ("float", "complex"):
        _refuse(
            argument, (keys.NULLABLE,), "is an output", "only a gradient, such as `float grad_x[n]`, may be left out"
        )
    return around.conventions.traces


def _bind(argument: Argument, device: Device, around: Surroundings) -> Binding:
    role, name = _role(argument), python_name(argument.name)
    if argument.values:
        device = device_of_argument(argument, device)
    kind, by_address = around.declared_kind(argument, role, device), False
    if kind is None:
        kind, by_address = _kind_by_type(argument, role, around)
    if name == "self" and role is Role.INPUT and kind.owner:
        role = Role.SELF
    if not argument.values and not by_address:
        return Binding(name, argument.var, argument, role, kind, _BY_VALUE)
    text = argument.get(keys.PASS, True)
    passing = Passing(by_address, None if text is True else text or "")
    if role is Role.OUTPUT and kind.array:
        return Binding(
            name, argument.var, argument, role, kind, passing, skippable=_is_skippable(argument, kind, around)
        )
    if role is Role.OUTPUT and by_address and kind.number and argument.name.startswith("grad_"):
        return Binding(name, argument.var, argument, role, kind, passing)  # one number is never worth leaving out
    # These have no other default, and `zeros` stands in for None.
    defaults_to_none = (kind.array or kind.listed) and argument.get(keys.DEFAULT)
    nullable = bool(argument.get(keys.NULLABLE) or defaults_to_none)
    return Binding(name, argument.var, argument, role, kind, passing, nullable)


def bind(option: Option, device: Device, around: Surroundings) -> Bindings | None:
    """None if an argument has a fault, which leaves the other passes nothing to work on."""
    bindings: dict[str, Binding] = {}
    variables: set[str] = set()
    is_sound = True
    for argument in option.arguments:
        if argument.repeats or not argument.name:
            continue
        try:
            binding = _bind(argument, device, around)
            if binding.variable in variables:
                raise Error(f"two arguments have the variable {binding.variable}", hint="change `assign_name`")
        except Error as error:
            around.report.add(error, argument.at)
            is_sound = False
            continue
        bindings[argument.name] = binding
        variables.add(binding.variable)
    return bindings if is_sound else None


def binding_at(option: Option, bindings: Bindings, position: int, what: str, at: Location) -> Binding:
    """For `argument 0` and `$arg0`, which `what` spells."""
    arguments = option.arguments
    if position >= len(arguments) or not arguments[position].name:
        found = "is a CONSTANT" if position < len(arguments) else f"is past the {len(arguments)} arguments"
        raise Error(f"{what} {found}", at, "positions count from 0, in C order")
    return bindings[arguments[position].name]
