"""Holds the numbers of a call against the prototype of its C function; prototype.h does the work."""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.model.shapes import Access, Call, Operation, names, parse_dimension, walk
from cwrap.model.text import wrapped
from cwrap.pipeline.invocation import Invocation, Passed
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.call import callee_of
from cwrap.plugins.calls.expressions import guarded

UNCHECKED = "cwrap::unchecked"
_FUNCTION = re.compile(r"(?:::)?(?:\w+::)*(?P<name>[A-Za-z_]\w*)\s*(?:<[^()]*>)?")
_NO_FUNCTION = re.compile(
    r"(?:::)?std::|__builtin_|\w+_cast\b|(?:sizeof|alignof|typeid|noexcept|new|delete|throw|not|compl|void|bool|char"
    r"|short|int|long|unsigned|float|double|size_t|u?int\d+_t|real|real_part)$"
)


def _may_be_repeated(text: str, wrapper: Wrapper) -> bool:
    """Whether `text` is arithmetic on the wrapper's variables alone. Literals are left to the compiler."""
    try:
        tree = parse_dimension(text)
    except Error:
        return False
    values = tree.operands[1:] if isinstance(tree, Operation) and tree.operator == "?" else (tree,)
    if not any(map(names, values)) or "--" in text:
        return False
    known = {*wrapper.signature.shapes.variables.values(), *(each.view for each in wrapper.signature.arrays)}
    reaches_out = any(
        isinstance(node, Call) or (isinstance(node, Access) and "->" in node.member) for node in walk(tree)
    )
    return known.issuperset(names(tree)) and not reaches_out


def _number(passed: Passed, wrapper: Wrapper) -> str | None:
    """C++ for the argument, if it may be a number."""
    binding = passed.binding
    if binding is None:
        return guarded(passed.written, wrapper, passed.what) if _may_be_repeated(passed.written, wrapper) else None
    return binding.variable if binding.kind.may_be_number and not binding.passing.by_address else None


def _stand_in(passed: Passed) -> str:
    binding = passed.binding
    if binding and binding.passing.by_address:
        return f"&{binding.variable}"
    return UNCHECKED if binding is None or binding.kind.enum else binding.variable


def prototype_check(invocation: Invocation, wrapper: Wrapper) -> str | None:
    """None if no number goes in or out, or the callee is no function."""
    match = _FUNCTION.fullmatch(invocation.callee)
    if not match or _NO_FUNCTION.match(invocation.callee):
        return None
    numbers = [_number(each, wrapper) for each in invocation.arguments]
    kind = invocation.result.kind if invocation.result else None
    returns = kind.cpp if kind and kind.number and kind.may_be_number else "void"
    if not any(numbers) and returns == "void":
        return None
    arguments = [text or _stand_in(passed) for text, passed in zip(numbers, invocation.arguments, strict=True)]
    callee = callee_of(invocation, wrapper.signature)
    name, spelling = match["name"], f"({callee})" if "," in callee else callee
    if callee == name:
        check = wrapped(f"CWRAP_CHECK_PROTOTYPE({returns}, {name}, (", arguments, "));")
    else:
        check = wrapped(f"CWRAP_CHECK_QUALIFIED_PROTOTYPE({returns}, {name}, {spelling}, (", arguments, "));")
    # The check copes with a function-like macro, but an object-like one may expand to what only a call can follow.
    return check if wrapper.ctx.c_names.declares(name) else f"#ifndef {name}\n{check}\n#endif"


class Prototypes(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        invocation = wrapper.invocation
        if invocation and invocation.is_plain and (check := prototype_check(invocation, wrapper)):
            wrapper.body.add(Stage.RECHECK, check, option.at, runs_no_python=True)
