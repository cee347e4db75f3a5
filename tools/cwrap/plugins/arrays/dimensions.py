"""Declares the dimensions that the input arrays give, and checks the arrays against them."""

from __future__ import annotations

from cwrap.analysis.signature import Axis, Binding, Inference, Role
from cwrap.model.nodes import Module, Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name, Number, names
from cwrap.pipeline.base_kind import attribute_of
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.steps import ExpectAxis, ExpectBatch, Infer
from cwrap.pipeline.wrapper import Wrapper


def unless_none(array: Binding, code: str) -> str:
    return f"if ({array.view}.data) {code}" if array.may_be_null else code


def _declare_constant(wrapper: Wrapper, name: str) -> None:
    """One that `constants` computes. A constant of C's own goes first."""
    text, variable = wrapper.ctx.c_names.computed[name], wrapper.signature.shapes.variables[name]
    code = f"const int64_t {variable} = CWRAP_CONSTANT_OR({name}, int64_t({text}));"
    wrapper.body.add(Stage.PREPARE, code, wrapper.signature.option.at)


def _declare(wrapper: Wrapper, inference: Inference) -> None:
    bindings, variables = wrapper.signature.bindings, wrapper.signature.shapes.variables
    declared, tag, name = "[[maybe_unused]] int64_t", "int64_t", inference.name
    for binding in bindings.values():
        if binding.variable == inference.variable and binding.integer:
            declared, tag, name = attribute_of(binding) + binding.integer.cpp, binding.integer.tag, binding.name
    needs = [bindings[source.array].view for source in inference.sources]
    method, extra = "dimension", ""
    if inference.linear:
        needs += [variable for part in inference.linear for variable in wrapper.body.variables_of(part)]
        method, extra = "solve", "".join(f"{to_cpp(part, variables, name)}, " for part in inference.linear)
    value = "0"
    for source in reversed(inference.sources):
        array = bindings[source.array]
        length = f'call.{method}<{tag}>({array.view}, {source.number}, {extra}"{name}")'
        value = f"{array.view}.data ? {length} : {value}" if array.nullable else length
    if inference.in_doubt:
        value = f"CWRAP_CONSTANT_OR({name}, {value})"
    code, at = f"{declared} {inference.variable} = {value};", bindings[inference.sources[0].array].argument.at
    wrapper.body.add(
        Stage.INFER, code, at, provides=(inference.variable,), needs=needs, step=Infer(inference), runs_no_python=True
    )


def _check_batches(wrapper: Wrapper, first: Binding) -> None:
    for each in wrapper.signature.arrays:
        if each is not first and each.role is Role.INPUT and each.array and each.array.shape.batched:
            code = unless_none(each, f"call.expect_batch({each.view}, {first.view});")
            at, needs = each.argument.at, (each.view, first.view)
            wrapper.body.add(Stage.INFER, code, at, needs=needs, step=ExpectBatch(each), runs_no_python=True)


def _check_axis(wrapper: Wrapper, axis: Axis, inferred: set[str]) -> None:
    """A check that needs other arguments waits until they have been validated."""
    array, variables = wrapper.signature.bindings[axis.array], wrapper.signature.shapes.variables
    is_early = all(variables.get(name) in inferred for name in names(axis.size))
    length = to_cpp(axis.size, variables, array.name)
    method = "expect_at_least" if axis.at_least else "expect_dimension"
    wrapper.body.add(
        Stage.INFER if is_early else Stage.CHECK_SHAPES,
        unless_none(array, f"call.{method}({array.view}, {axis.number}, {length});"),
        array.argument.at,
        needs=(array.view, *wrapper.body.variables_of(axis.size)),
        located=not (is_early and isinstance(axis.size, Name | Number)),
        step=ExpectAxis(axis),
        runs_no_python=True,
    )


class Dimensions(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if not wrapper.signature.arrays:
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

    def process_module(self, module: Module, out: Output) -> None:
        probed: dict[str, None] = {}  # names that only the compiler can tell from constants
        for signature in out.signatures:
            in_doubt = [each.name for each in signature.shapes.inferences if each.in_doubt]
            probed.update(dict.fromkeys([*signature.shapes.constants, *in_doubt]))
        out.prototypes += [f"#ifndef {name}\nCWRAP_DIMENSION({name})\n#endif" for name in probed]
