"""Decides which dimensions the shapes of the input arrays give."""

from __future__ import annotations

from cwrap.model.shapes import Expression, Name, Number, Operation, names
from cwrap.pipeline.plan import Binding, Inference

Axis = tuple[Binding, int, Expression]
ZERO, ONE = Number(0, "0"), Number(1, "1")


def _combine(operator: str, left: Expression, right: Expression) -> Expression:
    if isinstance(left, Number) and isinstance(right, Number):
        a, b = left.value, right.value
        value = a + b if operator == "+" else a - b if operator == "-" else a * b
        if abs(value) < 2**63:
            return Number(value, str(value))
    if operator == "*" and ZERO in (left, right):
        return ZERO
    neutral = ONE if operator == "*" else ZERO
    return (
        left
        if right == neutral
        else right
        if left == neutral and operator != "-"
        else Operation(operator, (left, right))
    )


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


def _trust(source: tuple[Binding, int]) -> tuple[bool, int]:
    """Lowest for the best source. A run of packed bytes may end in spare bits, the fewer the wider."""
    binding = source[0]
    assert binding.array
    element, shape = binding.array.element, binding.array.shape
    vague = element.is_packed and len(shape.dimensions) == 1
    return binding.nullable, 8 - element.bits if vague else 0


def infer_bare(axes: list[Axis], unknown: dict[str, str]) -> list[Inference]:
    """`unknown` maps each spelling of a name that may be inferred to its variable; those found leave it."""
    sources: dict[str, list[tuple[Binding, int]]] = {}
    for binding, axis, expression in axes:
        if isinstance(expression, Name) and expression.name in unknown:
            sources.setdefault(unknown[expression.name], []).append((binding, axis))
    found = []
    for variable, places in sources.items():
        if len(places) > 1:
            places.sort(key=_trust)
        found.append(Inference(variable[4:], variable, tuple(places if places[0][0].nullable else places[:1])))
        forget(unknown, variable)
    return found


def infer_linear(axes: list[Axis], unknown: dict[str, str], any_factor: bool) -> list[Inference]:
    """Solves each dimension that has one unknown name, for as long as that finds more."""
    found: list[Inference] = []
    while unknown:
        for binding, axis, expression in sorted(axes, key=lambda each: _trust(each[:2])):
            open_names = {name for name in names(expression) if name in unknown}
            parts = linear(expression, *open_names) if len(open_names) == 1 else None
            if parts and parts[0] != ZERO and (any_factor or isinstance(parts[0], Number)):
                variable = unknown[open_names.pop()]
                found.append(Inference(variable[4:], variable, ((binding, axis),), parts))
                forget(unknown, variable)
                break
        else:
            break
    return found


def forget(unknown: dict[str, str], variable: str) -> None:
    for name in [name for name, value in unknown.items() if value == variable]:
        del unknown[name]
