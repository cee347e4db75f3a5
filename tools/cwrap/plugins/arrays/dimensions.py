"""Declares the dimensions that the input arrays give, and checks the arrays against them."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.signature import Axis, Inference
from cwrap.model.nodes import Module, Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name, Number, names
from cwrap.model.text import string_literal
from cwrap.pipeline.base_kind import attribute_of
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.steps import ExpectAxis, ExpectBatch, Infer
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.lists.items import declared_length, for_items, lists_among, made_list
from cwrap.plugins.lists.list_kind import ListKind


def unless_none(array: Binding, code: str) -> str:
    return f"if ({array.view}.data) {code}" if array.may_be_null else code


def _declare_constant(wrapper: Wrapper, name: str) -> None:
    """One that `constants` computes. A constant of C's own goes first."""
    text, variable = wrapper.ctx.c_names.computed[name], wrapper.signature.shapes.variables[name]
    code = f"const int64_t {variable} = CWRAP_CONSTANT_OR({name}, int64_t({text}));"
    wrapper.body.add(Stage.PREPARE, code, wrapper.signature.option.at)


def _length(wrapper: Wrapper, inference: Inference, source: Axis, view: str, tag: str, name: str) -> str:
    method, extra = "dimension", ""
    if inference.linear:
        variables = wrapper.signature.shapes.variables
        method, extra = "solve", "".join(f"{to_cpp(part, variables, name)}, " for part in inference.linear)
    return f'call.{method}<{tag}>({view}, {source.number}, {extra}"{name}")'


def _one_value(wrapper: Wrapper, inference: Inference, binding: Binding | None) -> str:
    declared, tag, name = "[[maybe_unused]] int64_t", "int64_t", inference.name
    if binding and binding.integer:
        declared, tag, name = attribute_of(binding) + binding.integer.cpp, binding.integer.tag, binding.name
    value = "0"
    for source in reversed(inference.sources):
        array = wrapper.signature.bindings[source.array]
        length = _length(
            wrapper, inference, source, f"{array.view}.item(0)" if source.of_items else array.view, tag, name
        )
        condition = "size" if source.of_items else "data" if array.nullable else ""
        value = f"{array.view}.{condition} ? {length} : {value}" if condition else length
    if inference.in_doubt:
        value = f"CWRAP_CONSTANT_OR({name}, {value})"
    return f"{declared} {inference.variable} = {value};"


def _one_for_each_item(wrapper: Wrapper, inference: Inference, binding: Binding, needs: list[str]) -> str:
    signature, source = wrapper.signature, inference.sources[0]
    assert isinstance(binding.kind, ListKind)
    assert binding.item.number
    first, length = signature.bindings[source.array], binding.kind.listed.length
    value = _length(wrapper, inference, source, first.view, binding.item.number.tag, binding.name)
    lists = lists_among(needs[len(inference.sources) :], signature, first)
    needs += wrapper.body.variables_of(length)
    return binding.kind.declare(binding, made_list(binding, lists, value, declared_length(binding, signature)))


def _declare(wrapper: Wrapper, inference: Inference) -> None:
    bindings = wrapper.signature.bindings
    binding = next((each for each in bindings.values() if each.variable == inference.variable), None)
    needs = [bindings[source.array].view for source in inference.sources]
    needs += [variable for part in inference.linear or () for variable in wrapper.body.variables_of(part)]
    provides: tuple[str, ...] = (inference.variable,)
    if binding and binding.kind.listed:
        code, provides = _one_for_each_item(wrapper, inference, binding, needs), (binding.view, binding.variable)
    else:
        code = _one_value(wrapper, inference, binding)
    at = bindings[inference.sources[0].array].argument.at
    wrapper.body.add(Stage.INFER, code, at, provides=provides, needs=needs, step=Infer(inference), runs_no_python=True)


def _check_batches(wrapper: Wrapper, first: Binding) -> None:
    for each in wrapper.signature.arrays:
        if each is not first and each.role is Role.INPUT and each.array and each.array.shape.batched:
            code = unless_none(each, f"call.expect_batch({each.view}, {first.view});")
            at, needs = each.argument.at, (each.view, first.view)
            wrapper.body.add(Stage.INFER, code, at, needs=needs, step=ExpectBatch(each, first), runs_no_python=True)


def _check_listed_batches(wrapper: Wrapper) -> None:
    """In lists, each position has its own `...`."""
    batched = [each for each in wrapper.signature.lists if each.item.array and each.item.array.shape.batched]
    batched.sort(key=lambda each: each.nullable)
    for each in batched[1:]:
        code = for_items([each, batched[0]], f"call.expect_batch({each.view}, {batched[0].view});")
        code = unless_none(batched[0], unless_none(each, code))
        needs, step = (each.view, batched[0].view), ExpectBatch(each, batched[0])
        wrapper.body.add(Stage.CHECK_SHAPES, code, each.argument.at, needs=needs, step=step)


def axis_check(wrapper: Wrapper, axis: Axis, or_more: bool = False) -> str:
    """With `or_more`, for after a hook that may have changed a dimension."""
    signature = wrapper.signature
    array = signature.bindings[axis.array]
    length = to_cpp(axis.size, signature.shapes.variables, array.name)
    if array.kind.listed and not axis.of_items:
        arguments = f'"{array.name}", {array.view}, {string_literal(array.kind.listed.text)}, {length}'
        return unless_none(array, f"cwrap::expect_items(call, {arguments}{', /* or more */ true' * or_more});")
    method = "expect_room" if or_more else "expect_at_least" if axis.at_least else "expect_dimension"
    code = f"call.{method}({array.view}, {axis.number}, {length});"
    if axis.of_items:
        code = for_items(lists_among(wrapper.body.variables_of(axis.size), signature, array), code)
    return unless_none(array, code)


def _check_axis(wrapper: Wrapper, axis: Axis, inferred: set[str]) -> None:
    """A check that needs other arguments waits until they have been validated."""
    array, variables = wrapper.signature.bindings[axis.array], wrapper.signature.shapes.variables
    is_early = all(variables.get(name) in inferred for name in names(axis.size))
    wrapper.body.add(
        Stage.INFER if is_early else Stage.CHECK_SHAPES,
        axis_check(wrapper, axis),
        array.argument.at,
        needs=(array.view, *wrapper.body.variables_of(axis.size)),
        located=not (is_early and isinstance(axis.size, Name | Number)),
        step=ExpectAxis(axis),
        runs_no_python=True,
    )


class Dimensions(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if not wrapper.signature.arrays and not wrapper.signature.lists:
            return
        shapes = wrapper.signature.shapes
        for name in shapes.constants:
            _declare_constant(wrapper, name)
        for inference in shapes.inferences:
            _declare(wrapper, inference)
        if first := wrapper.signature.batch_source:
            _check_batches(wrapper, first)
        inferred = {each.variable for each in shapes.inferences}
        for axis in shapes.checks:
            _check_axis(wrapper, axis, inferred)
        _check_listed_batches(wrapper)

    def process_module(self, module: Module, out: Output) -> None:
        probed: dict[str, None] = {}  # names that only the compiler can tell from constants
        for signature in out.signatures:
            in_doubt = [each.name for each in signature.shapes.inferences if each.in_doubt]
            probed.update(dict.fromkeys([*signature.shapes.constants, *in_doubt]))
        out.prototypes += [f"#ifndef {name}\nCWRAP_DIMENSION({name})\n#endif" for name in probed]
