"""Holds the numbers of a call against the prototype of its C function.

If `n` is declared as `long` and C takes an `int`, C++ would narrow it in silence. The macro that is written here lets
the compiler compare the two types, and checks the value at run time where they differ. calls/prototype.h does the work.
"""

from __future__ import annotations

import re

from cwrap.analysis.composites import is_struct_to_fill
from cwrap.analysis.invocation import CallArgument, Invocation
from cwrap.lowering.calls.c_call import callee_of
from cwrap.lowering.expressions import guarded
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.scalars import with_parts
from cwrap.model.shapes import Access, Call, Operation, names, parse_dimension, walk
from cwrap.model.text import wrapped

_FUNCTION = re.compile(r"(?:::)?(?:\w+::)*(?P<name>[A-Za-z_]\w*)\s*(?:<[^()]*>)?")
# These look like functions, but have no address from which to learn a prototype.
_NO_FUNCTION = re.compile(
    r"(?:::)?std::|__builtin_|\w+_cast\b|(?:sizeof|alignof|typeid|noexcept|new|delete|throw|not|compl|void|bool|char"
    r"|short|int|long|unsigned|float|double|size_t|u?int\d+_t)$"
)


def _may_be_repeated(text: str, wrapper: WrapperBuilder) -> bool:
    """Whether `text` is arithmetic on the wrapper's variables alone, which the check may evaluate a second time."""
    try:
        tree = parse_dimension(text)
    except Error:
        return False
    values = tree.operands[1:] if isinstance(tree, Operation) and tree.operator == "?" else (tree,)
    if not any(map(names, values)) or "--" in text:  # the compiler itself checks a literal
        return False
    views = (binding.view for binding in (*wrapper.signature.arrays, *wrapper.signature.lists))
    known = {*wrapper.signature.shapes.variables.values(), *views}
    may_have_effects = any(
        isinstance(node, Call) or (isinstance(node, Access) and "->" in node.member) for node in walk(tree)
    )
    return known.issuperset(names(tree)) and not may_have_effects


def _number(argument: CallArgument, wrapper: WrapperBuilder) -> str | None:
    """C++ for the argument, if it may be a number that can be checked."""
    if binding := argument.binding:
        return binding.variable if binding.type.may_be_number and not binding.passing.by_address else None
    if _may_be_repeated(argument.user_code, wrapper):
        return guarded(argument.user_code, wrapper, argument.label)
    return None


def _placeholder(argument: CallArgument) -> str:
    """What stands in the check for any other argument, so that the numbers keep their positions."""
    binding = argument.binding
    if binding and is_struct_to_fill(binding):  # it may not exist yet
        return "cwrap::unchecked"
    if binding and binding.passing.by_address:
        return f"&{binding.variable}"
    return "cwrap::unchecked" if binding is None or binding.enum else binding.variable


def prototype_check(invocation: Invocation, wrapper: WrapperBuilder, is_noted: bool = True) -> str | None:
    """The statement, or None if no number goes in or out, or if the callee is no function.

    Without `is_noted`, the build does not warn of a difference, which is right where no type was declared.
    """
    match = _FUNCTION.fullmatch(invocation.callee)
    is_cast = invocation.callee in with_parts(wrapper.option.named_dtypes)
    if not match or is_cast or _NO_FUNCTION.match(invocation.callee):
        return None
    numbers = [_number(argument, wrapper) for argument in invocation.arguments]
    result = invocation.result
    returns = result.type.cpp if result and result.number and result.type.may_be_number else "void"
    if not any(numbers) and returns == "void":
        return None
    arguments = [text or _placeholder(argument) for text, argument in zip(numbers, invocation.arguments, strict=True)]
    returns = returns if is_noted else "cwrap::Unchecked"
    name, callee = match["name"], callee_of(invocation, wrapper.signature)
    if callee == name:
        start = f"CWRAP_CHECK_PROTOTYPE({returns}, {name}, ("
    else:
        start = f"CWRAP_CHECK_QUALIFIED_PROTOTYPE({returns}, {name}, {f'({callee})' if ',' in callee else callee}, ("
    check = wrapped(start, arguments, "));")
    # The check copes with a function-like macro, but an object-like one may expand to what only a call can follow.
    return check if wrapper.ctx.c_names.declares(name) else f"#ifndef {name}\n{check}\n#endif"
