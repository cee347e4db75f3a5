"""Prints an integer expression as C++ that cannot overflow in silence.

`n * m + 1` becomes `cwrap::Checked(arg_n) * arg_m + 1`. The operators of that class remember an overflow, and the
wrapper raises when it converts the result to a plain integer. One checked operand is enough for each operator.
"""

from __future__ import annotations

from collections.abc import Mapping

from cwrap.model.shapes import PRECEDENCE, Access, Call, Expression, Name, Number, Operation, walk

# Each has another name at run time, since a header may define a macro with the first.
BUILT_IN_FUNCTIONS = {"min": "smallest", "max": "largest", "abs": "magnitude", "ceil_div": "divide_up"}
_ZERO = Number(0, "0")
_UNARY_PRECEDENCE = max(PRECEDENCE.values()) + 1


def is_checked(expression: Expression) -> bool:
    """Whether the expression's C++ has the type cwrap::Checked, rather than some type of C's."""
    return isinstance(expression, Operation) or (
        isinstance(expression, Call) and expression.function in BUILT_IN_FUNCTIONS
    )


def calls_c(expression: Expression) -> bool:
    """Whether any part of the expression calls a function or a macro of the user's."""
    return any(isinstance(node, Call) and node.function not in BUILT_IN_FUNCTIONS for node in walk(expression))


def _may_fail(expression: Expression) -> bool:
    """Whether merely evaluating the expression can raise or crash, as `x[9]` or `p->n` can."""
    members = (node.member for node in walk(expression) if isinstance(node, Access))
    indexes_or_dereferences = any(not member.startswith(".") for member in members)
    return calls_c(expression) or indexes_or_dereferences


def has_bit_operator(expression: Expression) -> bool:
    return any(isinstance(node, Operation) and node.operator in ("&", "|", "^", "~") for node in walk(expression))


def to_cpp(expression: Expression, variables: Mapping[str, str], what: str, exact: bool = False) -> str:
    """`variables` gives the C++ for each name, and any other name stays as typed. `what` goes into error messages.

    With `exact`, the expression is computed as a cwrap::Exact, which holds any uint64_t too, but has no bit operators.
    """
    number, helpers = ("cwrap::Exact", "cwrap::Exact::") if exact else ("cwrap::Checked", "cwrap::")

    def as_checked(node: Expression) -> str:
        return show(node) if is_checked(node) else f"{number}({show(node)})"

    def lazily(condition: Expression, yes: Expression, no: Expression) -> str:
        """Uses C++'s own `?:`, since `cwrap::choose` would evaluate both sides."""
        if exact and is_checked(condition):
            condition = Operation("!=", (condition, _ZERO))
        return f"({as_int64(condition)} ? {as_checked(yes)} : {as_checked(no)})"

    def as_int64(node: Expression) -> str:
        return f'call.narrow<int64_t>({show(node)}, "{what}")' if is_checked(node) else show(node)

    def as_c_argument(node: Expression) -> str:
        """`call.operand` converts to whichever type C's parameter has, and raises if the value does not fit."""
        varies = is_checked(node) or (isinstance(node, Name) and node.name in variables)
        return f'call.operand({show(node)}, "{what}")' if varies else show(node)

    def operand(node: Expression, level: int, make_checked: bool) -> str:
        """Prints an operand of an operator of precedence `level`, with any brackets that it needs."""
        if make_checked and not is_checked(node):
            return as_checked(node)
        if isinstance(node, Operation) and len(node.operands) == 2:
            inner = PRECEDENCE[node.operator]
            # Compilers warn about mixed operators without brackets, arithmetic apart.
            if inner < level or inner < PRECEDENCE["+"] or level < PRECEDENCE["+"]:
                return f"({show(node)})"
        return f"({show(node)})" if isinstance(node, Operation) and len(node.operands) == 1 else show(node)

    def show(node: Expression) -> str:
        match node:
            case Number():
                return node.text
            case Name():
                return variables.get(node.name, node.name)
            case Operation("?", (condition, yes, no)) if _may_fail(yes) or _may_fail(no):
                return lazily(condition, yes, no)
            case Operation("&&", (left, right)) if _may_fail(right):
                return lazily(left, Operation("!=", (right, _ZERO)), _ZERO)
            case Operation("||", (left, right)) if _may_fail(right):
                return lazily(left, Number(1, "1"), Operation("!=", (right, _ZERO)))
            case Operation("?", operands):
                return f"{helpers}choose({', '.join(map(show, operands))})"
            case Operation(operator, (only,)):
                return operator + operand(only, _UNARY_PRECEDENCE, make_checked=True)
            case Operation(operator, (left, right)):
                level = PRECEDENCE[operator]
                left_text = operand(left, level, make_checked=not is_checked(right))
                return f"{left_text} {operator} {operand(right, level + 1, make_checked=False)}"
            case Call("min" | "max", (first, second, third, *rest)):
                return show(Call(node.function, (Call(node.function, (first, second)), third, *rest)))
            case Call(function, operands) if function in BUILT_IN_FUNCTIONS:
                return f"{helpers}{BUILT_IN_FUNCTIONS[function]}({', '.join(map(show, operands))})"
            case Call() | Access() if exact:  # what goes into a call or an index is an int64_t
                return to_cpp(node, variables, what)
            case Call(function, _) if function.endswith(")"):  # `sizeof(T)`, which the parser keeps whole
                return function
            case Call(function, operands):
                # A macro or a C++ overload set needs arguments of a definite type.
                as_argument = as_int64 if function.isupper() or "::" in function else as_c_argument
                return f"{function}({', '.join(map(as_argument, operands))})"
            case Access("", (Access(".shape", (Name(view),)), index)) if view.startswith("view_"):
                return f"call.length_of({view}, {show(index)})"
            case Access("", (Access(".stride", (Name(view),)), index)) if view.startswith("view_"):
                return f"call.stride_of({view}, {show(index)})"
            case Access("", (Name(name), index)) if f"{name}[]" in variables:  # an item of a list
                return f'cwrap::item_of(call, {variables[f"{name}[]"]}, "{name}", {show(index)})'
            case Access("", (Name(name), index)) if f"{name}[:]" in variables:  # an element of an array
                return f"{variables[name]}[call.offset_in({variables[f'{name}[:]']}, {show(index)})]"
            case Access("", (owner, index)):
                return f"{show(owner)}[{as_int64(index)}]"
            case Access(member, (owner,)):
                return show(owner) + member
        raise AssertionError(node)

    return show(expression)
