"""Structs: the checks that a struct needs as an argument, and as the element of an array, where it is a *record*."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.results import is_changed_struct
from cwrap.analysis.signature import Signature
from cwrap.lowering.arrays.list_items import for_items
from cwrap.lowering.loops.operands import input_operand
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.tree.stages import Stage
from cwrap.types.structs import StructType


def _refuse_lost_writes(binding: Binding, signature: Signature) -> None:
    """C gets the address of a copy of the caller's tuple, so the caller sees a change only as a result."""
    if not is_changed_struct(binding) or any(result.variable == binding.variable for result in signature.results):
        return
    # C has a reason to take it without `const` if the writes that it is meant for do reach the caller.
    parts = (part for name, part in signature.bindings.items() if name.startswith(f"{binding.argument.name}."))
    if any(part.in_place or part.items_in_place or part.role is Role.OUTPUT for part in parts):
        return
    hints = ["if C only reads it, declare it `const`"]
    for position, other in enumerate(signature.option.numbered_arguments):
        if other is binding.argument:
            hints.append(f"if C changes it, write `return: argument {position}`")
    hints.append("if C only fills it, add `output: true`")
    raise Error(f"whatever C writes to '{binding.name}' is lost", binding.argument.at, "; ".join(hints))


def _check_records(wrapper: WrapperBuilder, binding: Binding) -> None:
    """A tuple is checked as it is read. An array's records are only bytes, and may hold what no tuple could."""
    array = binding.item.array
    if not binding.is_given or binding.is_on_gpu or not (array or binding.looped):
        return
    struct = array.item if array else binding.type
    if not isinstance(struct, StructType) or not struct.has_invalid_bytes:
        return
    start = f'call, "{binding.name}", {struct.descriptor}'
    code = f"cwrap::expect_valid_records({start}, {binding.view});"
    if binding.listed:
        code = for_items([binding], code)
    elif binding.defaults_to_zeros:
        code = f"if (!call.is_none({binding.slot})) {code}"
    elif not array:  # it is one element of a loop
        code = f"if ({input_operand(binding)}.is_given()) cwrap::expect_valid_record({start}, &{binding.variable});"
    needs = (binding.view or binding.variable, *([binding.variable] if binding.looped else []))
    wrapper.add(Stage.CHECK_CONTENTS, code, binding.argument.at, needs=needs, is_pure=True)


def _clear_padding(wrapper: WrapperBuilder, binding: Binding) -> None:
    """C may copy stray bytes of its stack into the padding of records, where `tobytes()` would show them."""
    array = binding.array
    if array and array.struct_class and not array.is_on_gpu and (binding.role is Role.OUTPUT or array.copies):
        code = f"cwrap::clear_paddings({binding.view}, {array.struct_class});"
        wrapper.add(Stage.ADOPT, code, binding.argument.at, needs=(binding.view,))


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        _refuse_lost_writes(binding, wrapper.signature)
        _check_records(wrapper, binding)
        _clear_padding(wrapper, binding)


STRUCTS = Pass("Structs", lower=_lower)
