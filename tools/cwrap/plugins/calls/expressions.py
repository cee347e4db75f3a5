"""Prints the C++ expressions of a declaration: checked if they are arithmetic, and else nearly as they are."""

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
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import is_checked, to_cpp
from cwrap.model.text import GPU_LOCALS, LITERAL_OR_COMMENT, bare_code, names_in
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.wrapper import Wrapper

_DIVISION = re.compile(rf"{LITERAL_OR_COMMENT}|\s*(?P<operator>[/%])(?!=)\s*(?=(?P<divisor>\(?[\w.]*))")
_SAFE_DIVISOR = re.compile(r"\d.*|sizeof|\(?(?:float|double|real)|(?:sqrt|cbrt|exp|log|pow|hypot|fabs|fmax|fmin)f?")
_ENDS_IN_A_REAL = re.compile(r"(?<![\w.])\d+\.\d*f?$")
_NO_PLACE_FOR_A_GUARD = re.compile(r"\{|<[^()]*[/%][^()]*>\s*(?:\(|::)")  # a lambda's body, a template's argument
_EXTREME = re.compile(r"(?<![\w.:>])(?:min|max)\s*\(")
_HOOK_STAGES = (Stage.BEFORE_ARG_ASSIGN, Stage.BEFORE_CALL)


def require_result(wrapper: Wrapper, written: str, at: Location) -> None:
    if not wrapper.signature.has_result and "result" in names_in(written):
        raise Error("there is no `result`: the function returns void", at, "add `return: int`")


def _ambiguous_names(text: str, wrapper: Wrapper) -> list[str]:
    """The bare names of arguments and dimensions in `text`, but for those that may be locals of the wrapper."""
    signature, body = wrapper.signature, wrapper.body
    found = bare_names(text, signature.shapes.variables, wrapper.ctx.c_names)
    if not found:
        return []
    locals_ = body.names_used(each for each in body.statements if each.stage in _HOOK_STAGES)
    locals_.update(("self", "result"), GPU_LOCALS if signature.runs_on_gpu else ())
    return [name for name in found if name not in locals_]


def check_bare_names(text: str, wrapper: Wrapper, at: Location) -> None:
    """For `CONSTANT`, `pass`, `copy` and messages. There C's `y1` or `index` would pass for the argument."""
    shapes, report = wrapper.signature.shapes, wrapper.ctx.report
    for name in _ambiguous_names(text, wrapper):
        message = f"'{name}' is looked up in C here"
        hint = f"for the argument or dimension, write {shapes.variables[name]}"
        may_be_that_constant = any(each.name == name and each.in_doubt for each in shapes.inferences)
        if may_be_that_constant or may_be_other_than_a_value(name, text):
            report.warn(message, at, hint)
        else:
            report.error(message, at, f"{hint}; for C's own, write `::{name}`, or list it under `constants`")


def guarded(text: str, wrapper: Wrapper, what: str) -> str:
    """`text` with C's own arithmetic, except that a division of integers cannot trap. `what` names it in an error."""
    bare, body = bare_code(text), wrapper.body
    if _EXTREME.search(bare) and not wrapper.ctx.c_names.has_min_or_max and not body.provides("max"):
        at = wrapper.signature.option.at
        body.add(Stage.PREPARE, "using namespace cwrap::extremes;", at, provides=("min", "max"))
    if ("/" not in bare and "%" not in bare) or _NO_PLACE_FOR_A_GUARD.search(bare):
        return text
    reals = {each.variable for each in wrapper.signature.bindings.values() if each.is_real}

    def with_guard(match: re.Match[str]) -> str:
        divisor, rest = match["divisor"], text[match.end() :]
        if not match["operator"] or _SAFE_DIVISOR.fullmatch(divisor) or divisor in reals or rest.startswith(EXACT):
            return match[0]
        # A divisor that C supplies may be zero too, but between angle brackets it must stay a constant.
        may_vary = variables_in(rest) or "result" in rest or ("<" not in bare and (variables_in(bare) or "(" in rest))
        if _ENDS_IN_A_REAL.search(text[: match.start()]) or not may_vary:
            return match[0]
        return f' / call.unless_zero("{what}") {match["operator"]} '

    return _DIVISION.sub(with_guard, text)


def value_of(binding: Binding, written: str, wrapper: Wrapper) -> str:
    """An argument's `value` or computed default, which `written` spells."""
    signature, formula, number = wrapper.signature, binding.formula, binding.item.number
    if formula is None:
        is_integer = number is not None and number.is_integer
        return guarded(with_exact_operands(written) if is_integer else written, wrapper, binding.name)
    exact = may_exceed_int64(formula, signature.bindings, signature.shapes)
    code = to_cpp(formula, signature.shapes.variables, binding.name, exact)
    if binding.integer or not is_checked(formula):
        return code
    return f'call.narrow<{"double" if exact else "int64_t"}>({code}, "{binding.name}")'
