"""Prints an integer expression as Python, so that a framework can work out shapes while it traces.

The Python must mean what the C does. So `n / 2` becomes `divide(n, 2)`, which rounds towards zero, and `a < b` becomes
`1 if a < b else 0`. The embedded Python defines such functions in shared/shapes.py.
"""

from __future__ import annotations

from collections.abc import Callable

from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.shapes import Access, Call, Expression, Name, Number, Operation

_LOGICAL = {"&&": "and", "||": "or"}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class OnlyInCpp(Exception):
    """Raised for an expression that Python cannot compute. Its argument is the part at fault."""


def to_python(expression: Expression, resolve: Callable[[str], str], as_condition: bool = False) -> str:
    """`resolve` gives the Python for a name, or raises OnlyInCpp. With `as_condition`, only its truth matters."""

    def truth(node: Expression, within: str = "") -> str:
        """Prints a node as a condition. `within` is the logical operator that it is an operand of."""
        match node:
            case Operation(operator, (left, right)) if operator in _LOGICAL:
                joined = f"{truth(left, operator)} {_LOGICAL[operator]} {truth(right, operator)}"
                return joined if within in ("", operator) else f"({joined})"
            case Operation(operator, (left, right)) if operator in _COMPARISONS:
                return f"{show(left)} {operator} {show(right)}"
        return show(node)

    def show(node: Expression) -> str:
        match node:
            case Number():
                return str(node.value)
            case Name():
                return resolve(node.name)
            case Operation("?", (condition, yes, no)):
                return f"({show(yes)} if {truth(condition)} else {show(no)})"
            case Operation("!", (only,)):
                return f"(0 if {truth(only)} else 1)"
            case Operation(operator, (only,)):
                return f"({operator}{show(only)})"
            case Operation("/" | "%" as operator, (left, right)):
                return f"{'divide' if operator == '/' else 'remainder'}({show(left)}, {show(right)})"
            case Operation(operator) if operator in _COMPARISONS or operator in _LOGICAL:
                return f"(1 if {truth(node)} else 0)"
            case Operation(operator, (left, right)):
                return f"({show(left)} {operator} {show(right)})"
            case Call(function, operands) if function in BUILT_IN_FUNCTIONS:
                name = function if function == "abs" else BUILT_IN_FUNCTIONS[function]
                return f"{name}({', '.join(map(show, operands))})"
            case Call(function, _):
                raise OnlyInCpp(function)
            case Access("", (Access(".shape", (Name(view),)), index)) if view.startswith("view_"):
                return f"call.length_of({resolve(view)}, {show(index)})"
            case Access(".size" | ".batch" | ".ndim" as member, (Name(view),)) if view.startswith("view_"):
                return resolve(view) + member
            case Access("", (Name(name), index)):
                return f"call.item_of({resolve(f'{name}[]')}, {show(index)})"
            case Access("", (owner, _)):
                raise OnlyInCpp(f"{getattr(owner, 'member', '')}[]")
            case Access(member, _):
                raise OnlyInCpp(member)
        raise AssertionError(node)

    if as_condition:
        return truth(expression)
    is_bracketed = isinstance(expression, Operation) and expression.operator not in ("/", "%")
    return show(expression)[1:-1] if is_bracketed else show(expression)
