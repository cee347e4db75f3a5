"""A call with lists as one in which each item is a parameter of its own, such as `p[0]`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .overloads import Arguments, Overload, Parameter, Result

NOWHERE = -1


def flattened(overload: Overload, arguments: Arguments) -> tuple[Overload, Arguments]:
    """In place of a list there then stand its length, its first operand and its first result, as jax.h reads them."""
    if overload.is_flat or not overload.lists:
        return overload, arguments
    parameters, results, flat = list(overload.parameters), list(overload.results), dict(arguments)
    operands = len(overload.arrays)
    for each in overload.lists:
        values = arguments[each.name]
        if values is None:
            continue
        is_array = each.item.kind == "array"
        first_result = len(results) + len(overload.scratch) if each.item.in_place else NOWHERE
        flat[each.name] = (len(values), operands if is_array else NOWHERE, first_result)
        operands += len(values) if is_array else 0
        for position, value in enumerate(values):
            item = each.item_at(position)
            parameters.append(item)
            flat[item.name] = value
            if item.in_place:
                results.append(Result(item.name, item.dtype, item.shape, item.fortran, item.on_gpu, item.record))
    return replace(overload, parameters=parameters, results=results, is_flat=True), flat


def item_names(name: str, flat: Arguments) -> list[str]:
    return [f"{name}[{position}]" for position in range(flat[name][0] if flat[name] else 0)]


def folded(name: str, flat: Arguments) -> list[Any] | None:
    return None if flat[name] is None else [flat[each] for each in item_names(name, flat)]


def with_items(change: Callable[[Parameter, Any], Any], parameter: Parameter, value: Any) -> Any:
    """The value changed, or for a list, each of its items."""
    if parameter.kind != "list":
        return change(parameter, value)
    return None if value is None else [change(parameter.item_at(i), each) for i, each in enumerate(value)]
