"""Solves for dimensions, given the axes of the input arrays.

An axis such as `x[n]` gives `n` directly. One such as `x[2 * n + 1]` is linear in `n`, so the wrapper can compute `n`
from the length too. `x[n * n]` gives nothing. dimensions.py decides which names to solve for, and in what order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from cwrap.analysis.signature import Axis, Inference
from cwrap.model.shapes import Expression, Name, Number, Operation, names

ZERO, ONE = Number(0, "0"), Number(1, "1")

# Maps each spelling of a name that is still to be solved for to its variable: `n` and `arg_n` both give arg_n.
Unknowns = dict[str, str]


class Doubt(NamedTuple):
    """How poor an axis is as the source of a dimension. The axis with the least doubt is used."""

    may_be_absent: bool  # its array may be None, or its list empty
    penalty: int  # decides among the rest


DoubtOf = Callable[[Axis], Doubt]


def _combine(operator: str, left: Expression, right: Expression) -> Expression:
    """Builds `left operator right`, with constants folded and without `+ 0` or `* 1`."""
    if isinstance(left, Number) and isinstance(right, Number):
        a, b = left.value, right.value
        value = {"+": a + b, "-": a - b, "*": a * b}[operator]
        if abs(value) < 2**63:
            return Number(value, str(value))
    if operator == "*" and ZERO in (left, right):
        return ZERO
    neutral = ONE if operator == "*" else ZERO
    if right == neutral:
        return left
    if left == neutral and operator != "-":
        return right
    return Operation(operator, (left, right))


def linear(expression: Expression, name: str) -> tuple[Expression, Expression] | None:
    """The factor and offset for which `expression` is `factor * name + offset`, or None if it is not linear."""
    if name not in names(expression):
        return ZERO, expression
    match expression:
        case Name():
            return ONE, ZERO
        case Operation("-", (only,)):
            return linear(Operation("-", (ZERO, only)), name)
        case Operation("+" | "-" | "*" as operator, (left, right)):
            left_parts, right_parts = linear(left, name), linear(right, name)
            if not left_parts or not right_parts:
                return None
            (left_factor, left_offset), (right_factor, right_offset) = left_parts, right_parts
            if operator != "*":
                return _combine(operator, left_factor, right_factor), _combine(operator, left_offset, right_offset)
            # A product is linear only if one side does not depend on `name`.
            if left_factor == ZERO:
                return _combine("*", left_offset, right_factor), _combine("*", left_offset, right_offset)
            if right_factor == ZERO:
                return _combine("*", right_offset, left_factor), _combine("*", right_offset, left_offset)
    return None


def infer_bare(axes: list[Axis], unknown: Unknowns, doubt: DoubtOf) -> list[Inference]:
    """Infers each unknown that is the whole size of some axis, and removes it from `unknown`."""
    axes_by_variable: dict[str, list[Axis]] = {}
    for axis in axes:
        if isinstance(axis.size, Name) and axis.size.name in unknown:
            axes_by_variable.setdefault(unknown[axis.size.name], []).append(axis)
    found = []
    for variable, sources in axes_by_variable.items():
        if len(sources) > 1:
            sources.sort(key=doubt)
        if not doubt(sources[0]).may_be_absent:
            del sources[1:]  # the wrapper will never need to fall back on them
        found.append(Inference(variable.removeprefix("arg_"), variable, tuple(sources)))
        forget(unknown, variable)
    return found


def _solve_one(axes: list[Axis], unknown: Unknowns, any_factor: bool) -> Inference | None:
    """Solves the first axis that has exactly one unknown, and is linear in it."""
    for axis in axes:
        unsolved = {name for name in names(axis.size) if name in unknown}
        if len(unsolved) != 1:
            continue
        (name,) = unsolved
        factor, offset = linear(axis.size, name) or (ZERO, ZERO)
        if factor != ZERO and (any_factor or isinstance(factor, Number)):
            variable = unknown[name]
            return Inference(variable.removeprefix("arg_"), variable, (axis,), (factor, offset))
    return None


def infer_linear(axes: list[Axis], unknown: Unknowns, doubt: DoubtOf, any_factor: bool) -> list[Inference]:
    """Solves linear axes until none is left, and removes what it finds from `unknown`.

    Without `any_factor` the factor must be a literal, as in `2 * n`. With it, `m * n` gives `n` once `m` is known.
    """
    found = []
    while unknown and (inference := _solve_one(sorted(axes, key=doubt), unknown, any_factor)):
        found.append(inference)
        forget(unknown, inference.variable)
    return found


def forget(unknown: Unknowns, variable: str) -> None:
    """Removes every spelling of a variable."""
    for name in [name for name, value in unknown.items() if value == variable]:
        del unknown[name]
