"""The key `values`: the only values that an argument may have, each of which C can get as a compile-time constant."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.keys import DEFAULT, VALUES
from cwrap.analysis.signature import Constant, ValueList
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.nodes import Option
from cwrap.model.scalars import SCALARS
from cwrap.model.text import unshadowed
from cwrap.types.enums import EnumType

_NAME_OR_NUMBER = re.compile(r"(?:::)?\w+(?:::\w+)*")


def _as_operand(cpp: str) -> str:
    return cpp if _NAME_OR_NUMBER.fullmatch(cpp) else f"({cpp})"


def _enum_constant(enum: EnumType, literal: str) -> str:
    """C's own name where there is one, since `kernel_$mode` pastes it. Any other value needs a cast."""
    values = [unshadowed(enum.members[name]) for name in literal.strip("'").split("|")]
    is_name = len(values) == 1 and _NAME_OR_NUMBER.fullmatch(values[0]) and not values[0][0].isdigit()
    if is_name or (len(values) == 1 and enum.cpp in SCALARS):
        return _as_operand(values[0])
    return f"static_cast<{enum.cpp}>({' | '.join(values)})"


def _constant(binding: Binding, text: str) -> Constant:
    """A value is written as a `default` is."""
    try:
        value = binding.type.default(text)
    except Error as error:
        faults = (fault._replace(message=fault.message.replace("the default", "the value")) for fault in error.faults)
        raise Error.of(list(faults)).placed(place_of(text, binding.argument.at)) from None
    if value.python is None:  # a constant of C's
        return Constant(_as_operand(value.cpp), _as_operand(value.cpp), str(text))
    if binding.enum:
        return Constant(value.cpp, _enum_constant(binding.enum, value.python), value.python)
    is_plain = binding.integer and 0 <= int(value.python) < 2**31
    return Constant(value.cpp, value.python if is_plain else _as_operand(value.cpp), value.python)


def _value_list(binding: Binding) -> ValueList:
    texts, at = binding.argument.get(VALUES), binding.argument.where(VALUES)
    is_whole = binding.enum or (binding.number and binding.number.is_whole)
    if not is_whole or binding.nullable or binding.role not in (Role.INPUT, Role.INFERRED, Role.COMPUTED):
        message = (
            f"`values` is for an integer, a bool or an enum that is known before the call, and '{binding.name}' is none"
        )
        raise Error(message, at, "for a dimension, declare `{arg: int d, values: [64, 128], pass: false}`")
    constants = [_constant(binding, text) for text in texts]
    shown = [constant.shown for constant in constants]
    for position, text in enumerate(texts):
        if shown[position] in shown[:position]:
            raise Error(f"the value {text} is listed twice", place_of(text, at), "remove one")
    default = binding.default.literal if binding.default else None
    are_known = all(binding.type.default(text).python is not None for text in texts)
    if default is not None and are_known and default not in shown:
        message = f"the default {default} is not among the `values` of '{binding.name}'"
        raise Error(message, binding.argument.where(DEFAULT), f"choose from: {', '.join(shown)}")
    return ValueList(binding.argument.name, binding.variable, tuple(constants), at)


def value_lists(option: Option, bindings: Bindings) -> tuple[ValueList, ...]:
    listed = [binding for binding in bindings.values() if binding.argument.get(VALUES) is not None]
    for binding in listed:
        if not binding.argument.get(VALUES):
            raise Error(
                f"'{binding.name}' has no `values`", binding.argument.where(VALUES), "list them, or remove the key"
            )
        if (name := binding.argument.name) in option.named_dtypes:
            raise Error(f"`${name}` would be both a dtype and a value", binding.argument.at, "rename one of them")
    return tuple(map(_value_list, listed))
