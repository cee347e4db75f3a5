"""Decides which dimensions the shapes of the input arrays give."""

from __future__ import annotations

from collections.abc import Callable

from cwrap.analysis.signature import Axis, Inference
from cwrap.model.shapes import Expression, Name, Number, Operation, names

Trust = Callable[[Axis], tuple[bool, int]]  # lowest for the best source; it starts with whether it may be None
ZERO, ONE = Number(0, "0"), Number(1, "1")


def _combine(operator: str, left: Expression, right: Expression) -> Expression:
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
    """The factor and offset for which `expression` is `factor * name + offset`."""
    if name not in names(expression):
        return ZERO, expression
    match expression:
        case Name():
            return ONE, ZERO
        case Operation("-", (only,)):
            return linear(Operation("-", (ZERO, only)), name)
        case Operation("+" | "-" | "*" as operator, (left, right)):
            a, b = linear(left, name), linear(right, name)
            if a and b and operator != "*":
                return _combine(operator, a[0], b[0]), _combine(operator, a[1], b[1])
            if a and b and ZERO in (a[0], b[0]):
                scale, (factor, offset) = (a[1], b) if a[0] == ZERO else (b[1], a)
                return _combine("*", scale, factor), _combine("*", scale, offset)
    return None


def infer_bare(axes: list[Axis], unknown: dict[str, str], trust: Trust) -> list[Inference]:
    """`unknown` maps each spelling of a name that may be inferred to its variable; those found leave it."""
    sources: dict[str, list[Axis]] = {}
    for axis in axes:
        if isinstance(axis.size, Name) and axis.size.name in unknown:
            sources.setdefault(unknown[axis.size.name], []).append(axis)
    found = []
    for variable, places in sources.items():
        if len(places) > 1:
            places.sort(key=trust)
        may_be_none = trust(places[0])[0]
        found.append(Inference(variable.removeprefix("arg_"), variable, tuple(places if may_be_none else places[:1])))
        forget(unknown, variable)
    return found


def _solve_one(axes: list[Axis], unknown: dict[str, str], any_factor: bool) -> Inference | None:
    for axis in axes:
        open_names = {name for name in names(axis.size) if name in unknown}
        parts = linear(axis.size, *open_names) if len(open_names) == 1 else None
        if parts and parts[0] != ZERO and (any_factor or isinstance(parts[0], Number)):
            variable = unknown[open_names.pop()]
            return Inference(variable.removeprefix("arg_"), variable, (axis,), parts)
    return None


def infer_linear(axes: list[Axis], unknown: dict[str, str], trust: Trust, any_factor: bool) -> list[Inference]:
    """Solves each dimension that has one unknown name, for as long as that finds more."""
    found = []
    while unknown and (inference := _solve_one(sorted(axes, key=trust), unknown, any_factor)):
        found.append(inference)
        forget(unknown, inference.variable)
    return found


def forget(unknown: dict[str, str], variable: str) -> None:
    for name in [name for name, value in unknown.items() if value == variable]:
        del unknown[name]
