"""Refuses an array whose length C is never told, since C may then go past its end."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.analysis.dimensions import axes_of
from cwrap.analysis.signature import Axis, Inference, Signature
from cwrap.model.keys import Key
from cwrap.model.shapes import names
from cwrap.model.text import bare_code, string_literal
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.gil import MAY_OVERLAP

ANY_LENGTH = Key(
    "any_length",
    on="argument",
    type=bool,
    doc="C is safe with this array at any length, though it is never told the length.",
)
# Where a length can reach C, or keep a short array from it. Shape checks, `release_gil` and code after the call
# do neither.
_TELLING_STAGES = (
    Stage.PREPARE,
    Stage.UNPACK,
    Stage.VALIDATE,
    Stage.COMPUTE,
    Stage.BEFORE_CALL,
    Stage.CHECK_BOUNDS,
    Stage.PLAN_LAUNCH,
    Stage.ENTER,
    Stage.CALL,
)
_WHOLE_VIEW = r"(?![\s.])"


def _how_to_tell(name: str, signature: Signature) -> str:
    as_constant = f"if it is a constant, check its spelling, and write `constants: [int {name}]`"
    if "_" in name and not name.islower():
        return as_constant
    remedy = f"pass it, as `int {name}`, or give the length that C expects in the shape"
    for parameter in signature.parameters:
        if parameter.binding and parameter.binding.integer:
            remedy = f"if '{parameter.name}' is that length, write it in the shape; else {remedy}"
            break
    return f"{remedy}; {as_constant}"


class _Lengths:
    def __init__(self, wrapper: Wrapper) -> None:
        self.wrapper, self.signature = wrapper, wrapper.signature
        statements = [each for each in wrapper.body.statements if each.located and each.stage in _TELLING_STAGES]
        statements = [statement for statement in statements if MAY_OVERLAP not in statement.provides]
        self.used = wrapper.body.names_used(statements)
        self.written = bare_code("\n".join(statement.written for statement in statements))

    def _is_measured(self, array: Binding, members: str) -> bool:
        """Whether the declaration's C++ has one of these members of the array's view, or the whole view."""
        return re.search(rf"\b{array.view}\b\s*(?:\.\s*{members}|{_WHOLE_VIEW})", self.written) is not None

    def _is_told(self, array: Binding, axis: Axis) -> bool:
        """Whether C learns the length of this axis in another way than from its dimension."""
        if array.kind.listed and not axis.of_items:  # a zero follows the last item
            return True
        if array.array is None or array.array.shape.batched:
            return self._is_measured(array, r"(?:size|shape|length|item)\b")
        rank = len(array.array.shape.dimensions)
        other_axes = "|".join(str(number) for number in range(rank) if number != axis.number)
        if self._is_measured(array, rf"(?:size\b|length\b|shape\b(?!\s*\[\s*(?:{other_axes})\s*\]))"):
            return True
        is_inner = rank == 2 and array.array.layout == ("F", "C")[axis.number]  # then it is the leading dimension
        return is_inner and self._is_measured(array, r"shape\b") and self._is_measured(array, r"(?:ld|stride)\b")

    def check_dimension(self, inference: Inference) -> None:
        signature, name = self.signature, inference.name
        if inference.variable in self.used:
            return
        sized = [
            (signature.bindings[axis.array], axis)
            for axis in axes_of((*signature.arrays, *signature.lists))
            if inference.variable in map(signature.shapes.variables.get, names(axis.size))
        ]
        if not any(array.variable in self.used for array, _ in sized):
            return
        if any(array.argument.get(ANY_LENGTH) or self._is_told(array, axis) for array, axis in sized):
            return
        array = signature.bindings[inference.sources[0].array]
        message = f"C is never told the length '{name}' of '{array.name}', which may be anything"
        if inference.in_doubt and self.wrapper.ctx.c_names.may_be_constant(name):  # only the compiler can say
            text = string_literal(f"{message}: pass it as `int {name}`, or add `any_length: true`")
            code = f"CWRAP_EXPECT_CONSTANT({name}, {text});"
            self.wrapper.body.add(Stage.PREPARE, code, array.argument.at, located=True, runs_no_python=True)
        else:
            self._refuse(array, message, _how_to_tell(name, signature))

    def check_batch(self, first: Binding) -> None:
        batched = [each for each in self.signature.arrays if each.array and each.array.shape.batched]
        if not any(array.variable in self.used for array in batched):
            return
        for array in batched:
            if array.argument.get(ANY_LENGTH) or self._is_measured(array, r"(?:batch|batch_shape|size|shape|length)\b"):
                return
        message = f"C is never told how many rows the `...` of '{first.name}' has"
        self._refuse(first, message, f"pass `CONSTANT {first.view}.batch`, or remove `[...]`")

    def _refuse(self, array: Binding, message: str, remedy: str) -> None:
        hint = f"{remedy}. If C never goes past the end of '{array.name}', however short, add `any_length: true`"
        self.wrapper.ctx.report.error(message, array.argument.at, hint)


def check_lengths(wrapper: Wrapper) -> None:
    signature = wrapper.signature
    if not (signature.arrays or signature.lists) or wrapper.invocation is None:
        return
    passed = {each.binding.variable for each in wrapper.invocation.arguments if each.binding}
    in_question = [inference for inference in signature.shapes.inferences if inference.variable not in passed]
    if in_question or signature.batch_source:
        lengths = _Lengths(wrapper)
        for inference in in_question:
            lengths.check_dimension(inference)
        if signature.batch_source:
            lengths.check_batch(signature.batch_source)
