"""The local variables of a wrapper: what they are called, and how an argument's are declared and used."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.analysis.binding import Binding, Role
from cwrap.model.text import LINE_WIDTH, LOCALS, string_literal
from cwrap.types.base import ViewedType
from cwrap.types.custom import ObjectType

# An argument `x` may have a local with each of these prefixes, such as `view_x`.
ARGUMENT_PREFIXES = (
    "arg",
    "view",
    "descriptor",
    "userdata",
    "callback",
    "site",
    "object",
    "owned",
    "length",
    "storage",
    "array",
    "when",
)
OTHER_LOCALS = LOCALS | {"real", "real_part", "saved_errno", "array_result", "views", "owned_result", "chosen_case"}


def attribute_of(binding: Binding) -> str:
    """What the declaration of `arg_x` starts with. With `pass` or `as`, the call may never name the variable."""
    return "" if binding.passing.instead is None and not binding.descriptor else "[[maybe_unused]] "


def declared_by(binding: Binding) -> tuple[str, ...]:
    """The variables that `declaration` declares."""
    return (binding.view, binding.variable) if binding.view else (binding.variable,)


def declaration(binding: Binding, value: str) -> str:
    """Declares `arg_x` as `value`. For an array or a list, `value` is the view, and `arg_x` gets its pointer."""
    start = f"{attribute_of(binding)}{binding.type.cpp} {binding.variable} ="
    if not isinstance(binding.type, ViewedType):
        return f"{start} {value};"
    view, first_line = f"auto {binding.view} =", value.partition("\n")[0]
    separator = " " if len(view + first_line) < LINE_WIDTH else "\n    "
    return f"{view}{separator}{value};\n{start} {binding.type.pointer(binding.view)};"


def descriptor_of(binding: Binding) -> str:
    """The variable with the descriptor of an array, or with the table of those of a list."""
    return f"descriptor_{binding.stem}"


def after_init(struct: Binding) -> str:
    """What a statement needs if it uses a struct as `init` has left it. To need its variable may be to need it full."""
    return f"{struct.variable} after init"


def _passed_descriptor(binding: Binding, by_address: bool) -> str:
    name = descriptor_of(binding)
    if binding.listed:
        return f"{name}.{'addresses' if by_address else 'items'}()"
    if not by_address:
        return name
    return f"({binding.variable} ? &{name} : nullptr)" if binding.may_be_null else f"&{name}"


def passed(binding: Binding) -> str:
    """What C is called with for an argument, in its declared type."""
    variable = binding.variable
    if binding.descriptor:
        return _passed_descriptor(binding, binding.descriptor.by_address)
    if not binding.passing.by_address:
        return binding.type.passed(variable)
    if binding.nullable and binding.is_given:
        return f"(call.is_none({binding.slot_in_cpp}) ? nullptr : &{variable})"
    return f"({binding.when_variable} ? &{variable} : nullptr)" if binding.when else f"&{variable}"


def python_object(binding: Binding) -> str | None:
    """C++ for an argument's `PyObject*`, or None if it has none."""
    if binding.role is Role.SELF:
        return "self"
    if binding.role is Role.INPUT:
        return f"call.object({binding.slot})"
    if binding.from_out and isinstance(binding.type, ObjectType):
        return f"object_{binding.stem}.get()"
    if binding.from_out and binding.array and not binding.looped:
        return f"{binding.view}.object.get()"
    return None


def slots_of(bindings: Iterable[Binding]) -> str:
    """A C++ list of slots, such as `{cwrap::self, 1}`."""
    return f"{{{', '.join(binding.slot_in_cpp for binding in bindings)}}}"


def raising(error: str, message: str) -> str:
    """A statement that raises with `message` as it stands, though the macro takes a format."""
    return f"CWRAP_RAISE({error}, {string_literal(message.replace('%', '%%'))});"
