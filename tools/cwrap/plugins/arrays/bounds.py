"""`bounds`: an integer, or each element of an integer array, lies in a range."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.dimensions import counts, is_integer_list, operands
from cwrap.analysis.kind import Device
from cwrap.analysis.operand_types import OperandTypes
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.model.printing import has_bit_operator, to_cpp
from cwrap.model.shapes import Expression, Number, parse_dimension
from cwrap.model.text import integer_literal, string_literal, wrapped
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.recheck import free_hooks, named_by_hooks
from cwrap.plugins.lists.items import for_items, lists_among

BOUNDS = Key(
    "bounds",
    on="argument",
    type=list[Code],
    doc="`[low, high]`: an integer, or each element of an integer array, is at least `low` and below `high`.",
)


def _check_subject(binding: Binding) -> None:
    array = binding.item.array
    element = array.element if array else binding.item.number
    if element is None or not element.is_integer:
        raise Error(f"`bounds` is for integers, and '{binding.name}' is {binding.summary}", hint="remove it")
    if binding.role in (Role.OUTPUT, Role.WORKSPACE):
        raise Error(f"`bounds` is checked before the call, but '{binding.name}' is filled by it", hint="remove it")
    if array and array.device is Device.CUDA:
        hint = "check the indices in the kernel, or keep the array off the GPU with `device: cpu`"
        raise Error(f"`bounds` would read '{binding.name}' on the host, but it is on a GPU", hint=hint)


def _limit(text: str, subject: Binding, wrapper: Wrapper) -> Expression:
    if 2**63 <= (value := integer_literal(text.strip()) or 0) < 2**64:  # too large for a dimension
        return Number(value, f"{value}u")
    signature, tree = wrapper.signature, parse_dimension(text)
    by_variable = {each.variable: each for each in signature.bindings.values()}
    for name in operands(tree):
        variable = signature.shapes.variables.get(name)
        if variable is None and name.islower() and not wrapper.ctx.c_names.is_constant(name):
            known = [each for each in signature.shapes.variables if each.isidentifier() and each[:4] != "arg_"]
            raise Error(f"nothing gives the bound '{name}'", hint=suggest_or_list(name, known))
        binding = by_variable.get(variable or "")
        if binding and not counts(binding) and not (subject.kind.listed and is_integer_list(binding)):
            raise Error(f"the bound '{name}' is not an integer", hint="a bound is a dimension expression")
    OperandTypes(signature.bindings, signature.shapes).expect_integer(tree)
    return tree


def _add_check(wrapper: Wrapper, binding: Binding, texts: tuple[str, ...], in_hooks: set[str]) -> None:
    if len(texts) != 2:
        raise Error("`bounds` has two items: the lowest value, and the first that is too high", hint="write `[0, n]`")
    _check_subject(binding)
    limits, variables = [_limit(text, binding, wrapper) for text in texts], wrapper.signature.shapes.variables
    is_plain = all(isinstance(each, Number) for each in limits)
    declared = string_literal("" if is_plain else f"bounds [{', '.join(each.strip() for each in texts)}]")
    low, high = (to_cpp(limit, variables, binding.name, exact=not has_bit_operator(limit)) for limit in limits)
    bounds = f"cwrap::bounds(call, {low}, {high}, {declared})"
    needs = [binding.variable, *(name for each in limits for name in wrapper.body.variables_of(each))]
    if binding.item.array:
        subject = [binding.view]
        needs.append(binding.view)
    else:
        subject = [f'"{binding.name}"', binding.variable]
    # An integer may size an array, so it is checked first, unless a hook has yet to change it.
    stage = Stage.VALIDATE if not binding.item.array and in_hooks.isdisjoint(needs) else Stage.CHECK_BOUNDS
    code = wrapped("cwrap::expect_in_bounds(", ["call", *subject, bounds], ");")
    if binding.kind.listed:
        code = for_items(lists_among(needs, wrapper.signature, binding), code)
    at = binding.argument.where(BOUNDS)
    wrapper.body.add(stage, code, at, needs=needs, located=True, runs_no_python=True, is_pure=True)
    if stage is Stage.VALIDATE and free_hooks(wrapper):  # one may change it without naming it
        wrapper.body.add(Stage.CHECK_BOUNDS, code, at, needs=needs, located=True, runs_no_python=True)


class Bounds(Plugin):
    keys = (BOUNDS,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        bounded = [each for each in wrapper.signature.bindings.values() if each.argument.get(BOUNDS) is not None]
        in_hooks = named_by_hooks(wrapper) if bounded else set()
        for binding in bounded:
            wrapper.ctx.headers["cwrap/arrays/bounds.h"] = None
            with located_at(binding.argument.where(BOUNDS)):
                _add_check(wrapper, binding, binding.argument.get(BOUNDS), in_hooks)
