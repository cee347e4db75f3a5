"""Prints a dimension as overflow-checked C++, or as Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from cwrap.model.shapes import PRECEDENCE, Access, Call, Expression, Name, Number, Operation, walk

BUILT_IN_FUNCTIONS = {"min": "smallest", "max": "largest", "abs": "magnitude"}  # with their names at run time
_LOGICAL = {"&&": "and", "||": "or"}
_ZERO = Number(0, "0")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def is_checked(expression: Expression) -> bool:
    """Whether its C++ has the type cwrap::Checked."""
    return isinstance(expression, Operation) or (
        isinstance(expression, Call) and expression.function in BUILT_IN_FUNCTIONS
    )


def calls_c(expression: Expression) -> bool:
    """Whether it calls a function or a macro of the user's, anywhere within it."""
    return any(isinstance(node, Call) and node.function not in BUILT_IN_FUNCTIONS for node in walk(expression))


def _may_fail(expression: Expression) -> bool:
    """Whether merely evaluating it can raise or crash, as an axis that is not there or a null pointer does."""
    members = (node.member for node in walk(expression) if isinstance(node, Access))
    return calls_c(expression) or any(not member.startswith(".") for member in members)


def has_bit_operator(expression: Expression) -> bool:
    return any(isinstance(node, Operation) and node.operator in ("&", "|", "^", "~") for node in walk(expression))


def to_cpp(expression: Expression, variables: Mapping[str, str], what: str, exact: bool = False) -> str:
    """`what` names the expression in an error. A name that is no variable stays as typed.

    With `exact`, it is computed as a cwrap::Exact, which holds any uint64_t too, but has no bit operators.
    """
    number, helpers = ("cwrap::Exact", "cwrap::Exact::") if exact else ("cwrap::Checked", "cwrap::")

    def as_number(node: Expression) -> str:
        return show(node) if is_checked(node) else f"{number}({show(node)})"

    def lazily(condition: Expression, yes: Expression, no: Expression) -> str:
        """C++'s own `?:`, since `choose` would evaluate both sides."""
        if exact and is_checked(condition):
            condition = Operation("!=", (condition, _ZERO))
        return f"({plain(condition)} ? {as_number(yes)} : {as_number(no)})"

    def plain(node: Expression) -> str:
        return f'call.narrow<int64_t>({show(node)}, "{what}")' if is_checked(node) else show(node)

    def range_checked(node: Expression) -> str:
        varies = is_checked(node) or (isinstance(node, Name) and node.name in variables)
        return f'call.operand({show(node)}, "{what}")' if varies else show(node)

    def operand(node: Expression, level: int, wrap: bool) -> str:
        if wrap and not is_checked(node):
            return as_number(node)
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
                return operator + operand(only, 99, True)
            case Operation(operator, (left, right)):
                level = PRECEDENCE[operator]
                return f"{operand(left, level, not is_checked(right))} {operator} {operand(right, level + 1, False)}"
            case Call("min" | "max", (first, second, third, *rest)):
                return show(Call(node.function, (Call(node.function, (first, second)), third, *rest)))
            case Call(function, operands) if function in BUILT_IN_FUNCTIONS:
                return f"{helpers}{BUILT_IN_FUNCTIONS[function]}({', '.join(map(show, operands))})"
            case Call() | Access() if exact:  # what goes into a call or an index is an int64_t
                return to_cpp(node, variables, what)
            case Call(function, operands):
                # A macro or a C++ overload set needs arguments of a definite type.
                passed = map(plain if function.isupper() or "::" in function else range_checked, operands)
                return function if function.endswith(")") else f"{function}({', '.join(passed)})"
            case Access("", (Access(".shape", (Name(view),)), index)) if view.startswith("view_"):
                return f"call.length_of({view}, {show(index)})"
            case Access("", (Access(".stride", (Name(view),)), index)) if view.startswith("view_"):
                return f"call.stride_of({view}, {show(index)})"
            case Access("", (Name(name), index)) if f"{name}[]" in variables:
                return f'cwrap::item_of(call, {variables[f"{name}[]"]}, "{name}", {show(index)})'
            case Access("", (Name(name), index)) if f"{name}[:]" in variables:
                return f"{variables[name]}[call.offset_in({variables[f'{name}[:]']}, {show(index)})]"
            case Access("", (owner, index)):
                return f"{show(owner)}[{plain(index)}]"
            case Access(member, (owner,)):
                return show(owner) + member
        raise AssertionError(node)

    return show(expression)


class OnlyInCpp(Exception):
    """Holds the part of an expression that Python cannot compute."""


def to_python(expression: Expression, resolve: Callable[[str], str], as_condition: bool = False) -> str:
    """Python with C's meaning, given `divide` and `remainder`, which round as C does, `smallest` and `largest`.

    `resolve` gives the Python for a name, or raises OnlyInCpp.
    """

    def truth(node: Expression, within: str = "") -> str:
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
