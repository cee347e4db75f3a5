"""Bounds: checks that an integer, or each element of an integer array, lies in the range that `bounds` gives."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.composites import as_written
from cwrap.analysis.dimensions import is_integer_list, may_be_integer, operand_names
from cwrap.analysis.operand_types import OperandTypes
from cwrap.lowering.arrays.list_items import for_items, lists_among
from cwrap.lowering.arrays.recheck import arbitrary_hooks, named_by_hooks
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.printing import has_bit_operator, to_cpp
from cwrap.model.shapes import Expression, Number, parse_dimension
from cwrap.model.text import integer_literal, string_literal, wrapped
from cwrap.tree.stages import Stage

BOUNDS = Key(
    "bounds",
    on="argument",
    type=list[Code],
    doc="`[low, high]`: an integer, or each element of an integer array, is at least `low` and below `high`.",
)


def _check_subject(binding: Binding) -> None:
    """Refuses `bounds` on an argument that cannot have any."""
    array = binding.item.array
    element = array.element if array else binding.item.number
    if element is None or not element.is_integer:
        raise Error(f"`bounds` is for integers, and '{binding.name}' is {binding.summary}", hint="remove it")
    if binding.role in (Role.OUTPUT, Role.WORKSPACE):
        raise Error(f"`bounds` is checked before the call, but '{binding.name}' is filled by it", hint="remove it")
    if array and array.is_on_gpu:
        hint = "check the indices in the kernel, or keep the array off the GPU with `device: cpu`"
        raise Error(f"`bounds` would read '{binding.name}' on the host, but it is on a GPU", hint=hint)


def _parse_limit(text: str, subject: Binding, wrapper: WrapperBuilder) -> Expression:
    if 2**63 <= (value := integer_literal(text.strip()) or 0) < 2**64:  # a limit, though too large for a dimension
        return Number(value, f"{value}u")
    signature, tree = wrapper.signature, parse_dimension(text)
    variables = signature.shapes.variables
    for name in operand_names(tree):
        if name not in variables and name.islower() and not wrapper.ctx.c_names.is_constant(name):
            known = [other for other in variables if other.isidentifier() and not other.startswith("arg_")]
            raise Error(f"nothing gives the bound '{name}'", hint=suggest_or_list(name, known))
        binding = signature.binding_of(variables.get(name, ""))
        if binding and not may_be_integer(binding) and not (subject.listed and is_integer_list(binding)):
            raise Error(f"the bound '{name}' is not an integer", hint="a bound is a dimension expression")
    OperandTypes(signature.bindings, signature.shapes).expect_integer(tree)
    return tree


def _add_check(wrapper: WrapperBuilder, binding: Binding, texts: tuple[str, ...], in_hooks: set[str]) -> None:
    if len(texts) != 2:
        raise Error("`bounds` has two items: the lowest value, and the first that is too high", hint="write `[0, n]`")
    _check_subject(binding)
    limits, variables = [_parse_limit(text, binding, wrapper) for text in texts], wrapper.signature.shapes.variables
    are_literals = all(isinstance(limit, Number) for limit in limits)
    written = ", ".join(as_written(text, wrapper.signature.bindings) for text in texts)
    shown = string_literal("" if are_literals else f"bounds [{written}]")
    low, high = (to_cpp(limit, variables, binding.name, exact=not has_bit_operator(limit)) for limit in limits)
    needs = [binding.variable, *(name for limit in limits for name in wrapper.variables_of(limit))]
    if binding.item.array:
        subject = [binding.view]
        needs.append(binding.view)
    else:
        subject = [f'"{binding.name}"', binding.variable]
    code = wrapped("cwrap::expect_in_bounds(", ["call", *subject, f"cwrap::bounds(call, {low}, {high}, {shown})"], ");")
    if binding.listed:
        code = for_items(lists_among(needs, wrapper.signature, binding), code)

    if (whole := wrapper.signature.bindings.get(binding.argument.part_of)) and whole.nullable:
        code = f"if (!call.is_none({whole.slot})) {code}"
    # A single integer may size an array, so it is checked early, unless a hook has yet to change it.
    is_early = not binding.item.array and in_hooks.isdisjoint(needs)
    stage, at = Stage.VALIDATE if is_early else Stage.CHECK_CONTENTS, binding.argument.where(BOUNDS)
    check = wrapper.statement(stage, code, at, needs=needs, blames_declaration=True, runs_no_python=True, is_pure=True)
    wrapper.body.add(check)
    if is_early and arbitrary_hooks(wrapper):  # one of those may change it without naming it
        wrapper.body.add(check._replace(stage=Stage.CHECK_CONTENTS, is_pure=False))


def _lower(wrapper: WrapperBuilder) -> None:
    bounded = [binding for binding in wrapper.signature.bindings.values() if binding.argument.get(BOUNDS) is not None]
    in_hooks = named_by_hooks(wrapper) if bounded else set()
    for binding in bounded:
        wrapper.ctx.require_header("cwrap/arrays/bounds.h")
        with located_at(binding.argument.where(BOUNDS)):
            _add_check(wrapper, binding, binding.argument.get(BOUNDS), in_hooks)


BOUNDS_CHECKS = Pass("Bounds", keys=(BOUNDS,), lower=_lower)
