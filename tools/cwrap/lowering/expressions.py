"""Prints the C++ expressions of a declaration, such as a `value`, a computed `default` or a `CONSTANT`.

Integer arithmetic on the wrapper's own variables is checked for overflow. Any other C++ stays as it was written, except
that a division cannot trap.
"""

from __future__ import annotations

import re

from cwrap.analysis.arithmetic import (
    EXACT,
    bare_names,
    may_be_other_than_a_value,
    may_exceed_int64,
    with_exact_operands,
)
from cwrap.analysis.binding import Binding
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import is_checked, to_cpp
from cwrap.model.text import GPU_LOCALS, LITERAL_OR_COMMENT, bare_code, names_in
from cwrap.tree.stages import Stage

_DIVISION = re.compile(rf"{LITERAL_OR_COMMENT}|\s*(?P<operator>[/%])(?!=)\s*(?=(?P<divisor>\(?[\w.]*))")
_SAFE_DIVISOR = re.compile(r"\d.*|sizeof|\(?(?:float|double|real)|(?:sqrt|cbrt|exp|log|pow|hypot|fabs|fmax|fmin)f?")
_ENDS_IN_A_REAL = re.compile(r"(?<![\w.])\d+\.\d*f?$")
_NO_PLACE_FOR_A_GUARD = re.compile(r"\{|<[^()]*[/%][^()]*>\s*(?:\(|::)")  # a lambda's body, or a template's argument
_MIN_OR_MAX = re.compile(r"(?<![\w.:>])(?:min|max)\s*\(")
_CEIL_DIV = re.compile(rf"{LITERAL_OR_COMMENT}|(?<![\w.:])(?<!->)(?P<name>ceil_div)(?=\s*\()")
_HOOKS_WITH_LOCALS = (Stage.BEFORE_ARG_ASSIGN, Stage.BEFORE_CALL)


def require_result(wrapper: WrapperBuilder, user_code: str, at: Location) -> None:
    """Refuses C++ that names `result` in a function that has none."""
    if not wrapper.signature.has_result and "result" in names_in(user_code):
        raise Error("there is no `result`: the function returns void", at, "add `return: int`")


def _ambiguous_names(text: str, wrapper: WrapperBuilder) -> list[str]:
    """The arguments and dimensions that `text` names without `arg_`, unless a local of the wrapper may be meant."""
    signature = wrapper.signature
    found = bare_names(text, signature.shapes.variables, wrapper.ctx.c_names)
    if not found:
        return []
    local_names = names_used(statement for statement in wrapper.body if statement.stage in _HOOKS_WITH_LOCALS)
    local_names.update(("self", "result"), GPU_LOCALS if signature.runs_on_gpu else ())
    return [name for name in found if name not in local_names]


def check_bare_names(text: str, wrapper: WrapperBuilder, at: Location) -> None:
    """Refuses `n` for `arg_n` in C++ that cwrap leaves as it is: a `CONSTANT`, a `pass`, a `copy` or a message.

    The compiler would not always notice. C has functions named `y1` and `index`, which would pass for such arguments.
    """
    shapes, report = wrapper.signature.shapes, wrapper.ctx.report
    for name in _ambiguous_names(text, wrapper):
        message = f"'{name}' is looked up in C here"
        hint = f"for the argument or dimension, write {shapes.variables[name]}"
        may_be_constant = any(inference.name == name and inference.in_doubt for inference in shapes.inferences)
        if may_be_constant or may_be_other_than_a_value(name, text):
            report.warn(message, at, hint)
        else:
            report.error(message, at, f"{hint}; for C's own, write `::{name}`, or list it under `constants`")


def _provide_min_and_max(code: str, wrapper: WrapperBuilder) -> None:
    """Lets an expression call `min` and `max` as a dimension does, unless the module's own C++ defines them."""
    if _MIN_OR_MAX.search(code) and not wrapper.ctx.c_names.has_min_or_max and not wrapper.declares("max"):
        wrapper.add(Stage.PREPARE, "using namespace cwrap::extremes;", declares=("min", "max"))


def _with_ceil_div(text: str, wrapper: WrapperBuilder, label: str) -> str:
    """Lets an expression call `ceil_div` as a dimension does, unless the module's own C++ has one."""
    if "ceil_div" not in text or wrapper.ctx.c_names.has_ceil_div:
        return text
    return _CEIL_DIV.sub(lambda match: f'call.unless_zero("{label}").divide_up' if match["name"] else match[0], text)


def guarded(text: str, wrapper: WrapperBuilder, label: str) -> str:
    """`text` with C's own arithmetic, except that dividing an integer by zero raises. An error names the `label`.

    `a / b` becomes `a / call.unless_zero("label") / b`. The middle operand remembers `a`, and then checks `b`, so there
    is no need to find where either of them starts or ends.
    """
    code = bare_code(text)
    _provide_min_and_max(code, wrapper)
    if _NO_PLACE_FOR_A_GUARD.search(code):
        return text
    text = _with_ceil_div(text, wrapper, label)
    if "/" not in code and "%" not in code:
        return text
    reals = {binding.variable for binding in wrapper.signature.bindings.values() if binding.is_real}

    def with_guard(match: re.Match[str]) -> str:
        divisor, rest = match["divisor"], text[match.end() :]
        if not match["operator"] or _SAFE_DIVISOR.fullmatch(divisor) or divisor in reals or rest.startswith(EXACT):
            return match[0]
        # A divisor that C supplies may be zero too, but between angle brackets it must stay a constant.
        may_vary = variables_in(rest) or "result" in rest or ("<" not in code and (variables_in(code) or "(" in rest))
        if _ENDS_IN_A_REAL.search(text[: match.start()]) or not may_vary:
            return match[0]
        return f' / call.unless_zero("{label}") {match["operator"]} '

    return _DIVISION.sub(with_guard, text)


def value_of(binding: Binding, user_code: str, wrapper: WrapperBuilder) -> str:
    """C++ for an argument's `value` or computed default, in the argument's type. For a list, it gives one item."""
    item = binding.item
    return item.type.convert(_unconverted(item, user_code, wrapper), item.name)


def _unconverted(binding: Binding, user_code: str, wrapper: WrapperBuilder) -> str:
    signature, formula = wrapper.signature, binding.formula
    if formula is None:
        return guarded(with_exact_operands(user_code) if binding.integer else user_code, wrapper, binding.name)
    exact = may_exceed_int64(formula, signature.bindings, signature.shapes)
    code = to_cpp(formula, signature.shapes.variables, binding.name, exact)
    if binding.integer or not is_checked(formula):
        return code
    # The argument is a real number, but its formula is integer arithmetic.
    return f'call.narrow<{"double" if exact else "int64_t"}>({code}, "{binding.name}")'
