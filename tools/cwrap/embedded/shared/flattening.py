"""Turns a call with lists into one in which each item is a parameter of its own.

`f(p=[a, b])` becomes a call with the parameters `p`, `p[0]` and `p[1]`. Code that checks shapes or devices then needs
to know nothing of lists, and XLA, which has none, can take the items as operands.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .plan import Arguments, Overload, Parameter, Result

NOWHERE = -1


def flattened(overload: Overload, arguments: Arguments) -> tuple[Overload, Arguments]:
    """The list's own value becomes three numbers, which jax.h reads: its length, first operand and first result."""
    if overload.is_flat or not overload.lists:
        return overload, arguments
    parameters, results, flat = list(overload.parameters), list(overload.results), dict(arguments)
    operand_count = len(overload.arrays)
    for listed in overload.lists:
        values = arguments[listed.name]
        if values is None:
            continue
        has_arrays = listed.item.kind == "array"
        first_result = len(results) + len(overload.scratch) if listed.item.in_place else NOWHERE
        flat[listed.name] = (len(values), operand_count if has_arrays else NOWHERE, first_result)
        if has_arrays:
            operand_count += len(values)
        for position, value in enumerate(values):
            item = listed.item_at(position)
            parameters.append(item)
            flat[item.name] = value
            if item.in_place:
                results.append(_written_item(item))
    return replace(overload, parameters=parameters, results=results, is_flat=True), flat


def _written_item(item: Parameter) -> Result:
    storage = item.shape, item.fortran, item.on_gpu, item.record
    return Result(item.name, item.dtype, *storage, differentiable=item.differentiable, is_item=True)


def item_names(name: str, flat: Arguments) -> list[str]:
    """The names of a list's items in a flattened call."""
    return [f"{name}[{position}]" for position in range(flat[name][0] if flat[name] else 0)]


def folded(name: str, flat: Arguments) -> list[Any] | None:
    """The list again, from a flattened call."""
    return None if flat[name] is None else [flat[item] for item in item_names(name, flat)]


def map_items(convert: Callable[[Parameter, Any], Any], parameter: Parameter, value: Any) -> Any:
    """Converts the value, or each of its items if the parameter is a list."""
    if parameter.kind != "list":
        return convert(parameter, value)
    if value is None:
        return None
    return [convert(parameter.item_at(position), item) for position, item in enumerate(value)]
