"""Analyses `like: x`, which gives a new output its axes in the order of the input's strides.

The caller then chooses the output's strides, so C must take them, as it takes those of a strided input. The output
therefore has the layout `strided`, or `rows` if the input has that, and lowering/arrays/strides.py sees that C is told.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.keys import LAYOUT, LIKE
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.nodes import Option
from cwrap.types.arrays import ArrayType


def _source(output: Binding, bindings: Bindings) -> Binding:
    """Inside a type with parts, the name is first that of another part."""
    name, whole = output.argument.get(LIKE).strip(), output.argument.part_of
    source = bindings.get(f"{whole}.{name}") or bindings.get(name)
    if source is None or source.array is None or source.role is not Role.INPUT:
        inputs = [key for key, binding in bindings.items() if binding.array and binding.role is Role.INPUT]
        hint = suggest_or_list(name, inputs) if inputs else "remove it"
        raise Error(f"`like` names one of the caller's arrays, and '{name}' is none", hint=hint)
    return source


def _ordered(output: Binding, bindings: Bindings) -> ArrayType:
    array = output.array
    if array is None or output.role is not Role.OUTPUT:
        raise Error(f"`like` cannot apply to '{output.name}', which is no new output array", hint="remove it")
    source = _source(output, bindings)
    assert source.array
    for typed in (array, source.array):
        if typed.is_bytes or typed.element.is_packed or typed.element.is_struct:
            raise Error(f"`like` cannot order the axes of an array of {typed.element.dtype}", hint="remove it")
    own, other = array.shape, source.array.shape
    if (own.batched, len(own.dimensions)) != (other.batched, len(other.dimensions)):
        message = f"'{output.name}{own}' and '{source.name}{other}' must have the same number of axes"
        raise Error(message, hint="remove `like`")
    layout = output.argument.get(LAYOUT, "rows" if source.array.layout == "rows" else "strided")
    if layout not in ("rows", "strided", "any"):
        message = f"`like` and `layout: {layout}` both give the order of the axes of '{output.name}'"
        raise Error(message, hint="remove one")
    return replace(array, layout=str(layout), like=source.argument.name)


def with_orders(option: Option, bindings: Bindings) -> Bindings:
    revised = dict(bindings)
    for name, binding in bindings.items():
        if binding.argument.get(LIKE) is not None:
            with located_at(binding.argument.where(LIKE)):
                revised[name] = replace(binding, type=_ordered(binding, bindings))
    return revised
