"""The statement that sets one member of a struct. calls/members.h has the macros, and says what each checks."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.lowering.calls.library_floats import passed_unconverted
from cwrap.lowering.variables import descriptor_of
from cwrap.model.text import string_literal, wrapped
from cwrap.types.base import NULL_WORDS
from cwrap.types.text import TextType

ASSEMBLY_HEADER = "cwrap/calls/members.h"


def _setting(macro: str, member: str, name: str, *values: str) -> str:
    return _index_checks(member) + wrapped(f"{macro}(", [member, string_literal(name), *values], ");")


def _index_checks(member: str) -> str:
    indices = re.finditer(r"\[(\d+)\]", member)
    return "".join(f"CWRAP_EXPECT_ITEM({member[: index.start()]}, {index[1]});\n" for index in indices)


def set_member(member: str, name: str, value: str) -> str:
    """`name` is what an error calls the value."""
    if value in (*NULL_WORDS[:2], "0") or value.startswith("{"):  # these take their type from the member
        return f"{_index_checks(member)}{member} = {value};"
    return _setting("CWRAP_SET_MEMBER", member, name, value)


def set_items(member: str, name: str, items: str, count: str, must_copy: bool) -> str:
    """For a member that may be a pointer or an array. With `must_copy`, it must be an array."""
    return _setting("CWRAP_COPY_ITEMS" if must_copy else "CWRAP_SET_ITEMS", member, name, items, count)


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
    value = passed_unconverted(binding)
    needs = [binding.variable, *([descriptor_of(binding)] if binding.descriptor else [])]
    if binding.when and not binding.array:
        needs.append(binding.when_variable)
    array = None if binding.descriptor else binding.array
    has_rows = array is not None and len(array.shape.parts) > 1  # the member may have rows too, which must then agree
    if may_be_copied_into_member(binding):
        count = binding.view if has_rows else f"{binding.view}.size" if binding.view else "cwrap::members::up_to_nul"
        return set_items(member, binding.name, value, count, goes_to_gpu), [*needs, *filter(None, [binding.view])]
    if has_rows:
        return _setting("CWRAP_POINT_TO_ITEMS", member, binding.name, value, binding.view), [*needs, binding.view]
    if binding.number and binding.type.may_be_number and value == binding.variable:
        return _setting("CWRAP_SET_NUMBER", member, binding.name, value), needs
    return set_member(member, binding.name, value), needs
