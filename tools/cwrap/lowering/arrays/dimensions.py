"""Dimensions: declares the dimensions that the input arrays give, and checks all the arrays against them.

analysis/dimensions.py has decided which axis gives which dimension. This pass only prints that.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.signature import Axis, Inference
from cwrap.lowering.arrays.list_items import for_items, lists_among, made_list
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import attribute_of, declaration, declared_by
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name, Number, names
from cwrap.model.text import string_literal
from cwrap.tree.stages import Stage
from cwrap.tree.steps import ExpectAxis, ExpectBatch, Infer


def _unless_none(array: Binding, code: str) -> str:
    return f"if ({array.view}.data) {code}" if array.may_be_null else code


def _constant_or(name: str, value: str, wrapper: WrapperBuilder) -> str:
    """C++ for C's constant of this name if there is one, which only the compiler can tell, and else for `value`."""
    wrapper.ctx.require_prototype(f"#ifndef {name}\nCWRAP_DIMENSION({name})\n#endif")
    return f"CWRAP_CONSTANT_OR({name}, {value})"


def _declare_constant(wrapper: WrapperBuilder, name: str) -> None:
    """Declares a name that the module's `constants` define by an expression."""
    value = _constant_or(name, f"int64_t({wrapper.ctx.c_names.computed[name]})", wrapper)
    wrapper.add(Stage.PREPARE, f"const int64_t {wrapper.signature.shapes.variables[name]} = {value};")


def _from_axis(wrapper: WrapperBuilder, inference: Inference, axis: Axis, view: str, tag: str, name: str) -> str:
    """C++ for the dimension as one axis of `view` gives it. It raises if the integer type `tag` cannot hold that."""
    if not inference.linear:
        return f'call.dimension<{tag}>({view}, {axis.number}, "{name}")'
    factor, offset = (to_cpp(part, wrapper.signature.shapes.variables, name) for part in inference.linear)
    return f'call.solve<{tag}>({view}, {axis.number}, {factor}, {offset}, "{name}")'


def _single_dimension(wrapper: WrapperBuilder, inference: Inference, binding: Binding | None) -> str:
    """It comes from the first array that is not None, or from the first item of a list. If there is none, it is 0."""
    declared, tag, name = "[[maybe_unused]] int64_t", "int64_t", inference.name
    if binding and binding.integer:
        declared, tag, name = attribute_of(binding) + binding.integer.cpp, binding.integer.tag, binding.name
    value = "0"
    for axis in reversed(inference.sources):
        array = wrapper.signature.bindings[axis.array]
        view = f"{array.view}.item(0)" if axis.of_items else array.view
        length = _from_axis(wrapper, inference, axis, view, tag, name)
        if axis.of_items:
            value = f"{array.view}.size ? {length} : {value}"
        elif array.nullable:
            value = f"{array.view}.data ? {length} : {value}"
        else:
            value = length
    if inference.in_doubt:
        value = _constant_or(name, value, wrapper)
    return f"{declared} {inference.variable} = {value};"


def _declare_dimension(wrapper: WrapperBuilder, inference: Inference) -> None:
    signature, first = wrapper.signature, inference.sources[0]
    binding, source = signature.binding_of(inference.variable), signature.bindings[first.array]
    in_formula = [variable for part in inference.linear or () for variable in wrapper.variables_of(part)]
    needs = [*(signature.bindings[axis.array].view for axis in inference.sources), *in_formula]
    if binding and binding.listed:  # a list of lengths, with one for each array of another list
        assert binding.item.number
        length = _from_axis(wrapper, inference, first, source.view, binding.item.number.tag, binding.name)
        code = declaration(binding, made_list(binding, lists_among(in_formula, signature, source), length, signature))
        needs += wrapper.variables_of(binding.listed.length)
    else:
        code = _single_dimension(wrapper, inference, binding)
    declares = declared_by(binding) if binding else (inference.variable,)
    wrapper.add(
        Stage.INFER,
        code,
        source.argument.at,
        declares=declares,
        needs=needs,
        runs_no_python=True,
        step=Infer(inference),
    )


def _check_batches(wrapper: WrapperBuilder, source: Binding) -> None:
    """Each input with `...` must have the same leading dimensions as the one that gives them."""
    for other in wrapper.signature.arrays:
        if other is not source and other.role is Role.INPUT and other.array and other.array.shape.batched:
            code = _unless_none(other, f"call.expect_batch({other.view}, {source.view});")
            needs, step = (other.view, source.view), ExpectBatch(other, source)
            wrapper.add(Stage.INFER, code, other.argument.at, needs=needs, runs_no_python=True, step=step)


def _check_listed_batches(wrapper: WrapperBuilder) -> None:
    """In lists of arrays, each position has its own `...`, which is the same in all the lists."""
    batched = [listed for listed in wrapper.signature.lists if listed.item.array and listed.item.array.shape.batched]
    batched.sort(key=lambda listed: listed.nullable)
    for other in batched[1:]:
        source = batched[0]
        code = for_items([other, source], f"call.expect_batch({other.view}, {source.view});")
        code = _unless_none(source, _unless_none(other, code))
        needs, step = (other.view, source.view), ExpectBatch(other, source)
        wrapper.add(Stage.CHECK_SHAPES, code, other.argument.at, needs=needs, step=step)


def axis_check(wrapper: WrapperBuilder, axis: Axis, or_more: bool = False) -> str:
    """The statement that checks the length of an axis. `or_more` is for after a hook, which may have lowered it."""
    signature = wrapper.signature
    array = signature.bindings[axis.array]
    length = to_cpp(axis.size, signature.shapes.variables, array.name)
    if array.listed and not axis.of_items:
        arguments = f'"{array.name}", {array.view}, {string_literal(array.listed.length_text)}, {length}'
        return _unless_none(array, f"cwrap::expect_items(call, {arguments}{', /* or more */ true' * or_more});")
    method = "expect_room" if or_more else "expect_at_least" if axis.at_least else "expect_dimension"
    code = f"call.{method}({array.view}, {axis.number}, {length});"
    if axis.of_items:
        code = for_items(lists_among(wrapper.variables_of(axis.size), signature, array), code)
    return _unless_none(array, code)


def _check_axis(wrapper: WrapperBuilder, axis: Axis, inferred: set[str]) -> None:
    """A check that needs other arguments than inferred ones waits until those have been validated."""
    array, variables = wrapper.signature.bindings[axis.array], wrapper.signature.shapes.variables
    is_early = all(variables.get(name) in inferred for name in names(axis.size))
    wrapper.add(
        Stage.INFER if is_early else Stage.CHECK_SHAPES,
        axis_check(wrapper, axis),
        array.argument.at,
        needs=(array.view, *wrapper.variables_of(axis.size)),
        blames_declaration=not (is_early and isinstance(axis.size, Name | Number)),
        runs_no_python=True,
        step=ExpectAxis(axis),
    )


def _lower(wrapper: WrapperBuilder) -> None:
    signature, shapes = wrapper.signature, wrapper.signature.shapes
    for name in shapes.constants:
        _declare_constant(wrapper, name)
    for inference in shapes.inferences:
        _declare_dimension(wrapper, inference)
    if source := signature.batch_source:
        _check_batches(wrapper, source)
    inferred = {inference.variable for inference in shapes.inferences}
    for axis in shapes.checks:
        _check_axis(wrapper, axis, inferred)
    _check_listed_batches(wrapper)


DIMENSIONS = Pass("Dimensions", lower=_lower, is_essential=True)
