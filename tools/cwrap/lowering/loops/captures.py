"""What a loop's lambda takes from the wrapper around it.

A value that is the same for all elements is read once, before the loop. But a hook or the kernel may change it, and
what one element does must not reach the next. So each element gets a fresh copy of such a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.composites import is_embedded, is_struct_to_fill
from cwrap.lowering.loops.operands import input_operand, output_operand
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


class Captures(NamedTuple):
    listed: list[str]  # between the lambda's square brackets
    first_statements: list[str]  # they declare each element's own variables


def _can_be_copied(binding: Binding | None) -> bool:
    """A dimension can, and so can a plain value. A reference or an object of an unknown type is shared."""
    if binding is None:
        return True
    if is_struct_to_fill(binding):
        return not is_embedded(binding)
    return not binding.type.cpp.endswith("&") and bool(binding.type.framework_form or binding.struct)


def _is_only_read(binding: Binding | None, passed: set[str], in_hooks: set[str]) -> bool:
    """Whether the call takes it by value and nothing else names it. One copy then serves all the elements."""
    if binding is None or binding.passing.by_address or binding.argument.ctype.reference or is_struct_to_fill(binding):
        return False
    return binding.variable in passed and binding.variable not in in_hooks


def captures_of(wrapper: WrapperBuilder, before: Sequence[Statement], inside: Sequence[Statement]) -> Captures:
    signature, by_macros = wrapper.signature, wrapper.ctx.c_names.named_by_macros
    needed = by_macros.union(*(statement.needs for statement in inside))
    hooks = (statement for statement in inside if statement.user_code and statement.stage is not Stage.CALL)
    in_hooks = by_macros.union(*(hook.needs for hook in hooks))
    passed = {binding.variable for binding in wrapper.invocation.bindings} if wrapper.invocation else set()

    captures = Captures(["&"], [])
    for name in dict.fromkeys(name for statement in before for name in statement.declares):
        binding = signature.binding_of(name)
        if name not in needed or not name.startswith("arg_") or not name.isidentifier() or not _can_be_copied(binding):
            continue
        if _is_only_read(binding, passed, in_hooks):
            captures.listed.append(name)
        else:
            original = f"once_{name.removeprefix('arg_')}"
            captures.listed.append(f"{original} = {name}")
            captures.first_statements.append(f"[[maybe_unused]] auto {name} = {original};")
    for array in signature.arrays:
        if array.looped and array.view in needed:
            operand = input_operand(array) if array.is_given else output_operand(array)
            captures.first_statements.append(f"[[maybe_unused]] auto {array.view} = {operand}.at({array.variable});")
    return captures
