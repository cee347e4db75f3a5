"""The statement that sets one member of a struct. calls/members.h has the macros, and says what each checks."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.lowering.variables import descriptor_of, passed
from cwrap.model.text import string_literal, wrapped
from cwrap.types.base import NULL_WORDS
from cwrap.types.text import TextType

ASSEMBLY_HEADER = "cwrap/calls/members.h"


def set_member(member: str, name: str, value: str) -> str:
    """`name` is what an error calls the value."""
    if value in (*NULL_WORDS[:2], "0") or value.startswith("{"):  # these take their type from the member
        return f"{member} = {value};"
    return wrapped("CWRAP_SET_MEMBER(", [member, string_literal(name), value], ");")


def set_items(member: str, name: str, items: str, count: str, must_copy: bool) -> str:
    """For a member that may be a pointer or an array. With `must_copy`, it must be an array."""
    return wrapped(f"CWRAP_{'COPY' if must_copy else 'SET'}_ITEMS(", [member, string_literal(name), items, count], ");")


def may_be_copied_into_member(binding: Binding) -> bool:
    """Whether it is a field that a member such as `float weights[8]` can hold: a row of items that C only reads."""
    if not binding.argument.parent or binding.passing.instead is not None:
        return False
    if binding.listed:
        return not (binding.descriptor and binding.descriptor.by_address)
    if array := binding.array:
        is_plain_row = array.layout in ("C", "F") and not array.element.is_packed and not array.descriptor
        return is_plain_row and not array.writable and not array.is_on_gpu
    return isinstance(binding.type, TextType) and binding.is_given


def set_from_argument(member: str, binding: Binding, goes_to_gpu: bool) -> tuple[str, list[str]]:
    """The statement that gives a member what C would get for this argument, and the variables that it needs."""
    value, needs = passed(binding), [binding.variable, *([descriptor_of(binding)] if binding.descriptor else [])]
    if may_be_copied_into_member(binding):
        count = f"{binding.view}.size" if binding.view else "cwrap::members::up_to_nul"
        return set_items(member, binding.name, value, count, goes_to_gpu), [*needs, *filter(None, [binding.view])]
    if binding.number and binding.type.may_be_number and value == binding.variable:
        return f"CWRAP_SET_NUMBER({member}, {string_literal(binding.name)}, {value});", needs
    return set_member(member, binding.name, value), needs
