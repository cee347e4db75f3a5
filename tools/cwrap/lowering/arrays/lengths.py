"""Refuses an array whose length C is never told, since C may then go past its end.

In `[int len, "const double x[n]"]`, nothing ties `len` to `n`. A length counts as told if it is passed, if a `value` or
a launch is computed from it, or if a hook or `bounds` may compare something with it. A `default` does not count, since
the caller can give another value.
"""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.analysis.dimensions import axes_of
from cwrap.analysis.signature import Axis, Inference, Signature
from cwrap.lowering.arrays.bounds import BOUNDS
from cwrap.lowering.calls.gil import MAY_OVERLAP
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.keys import Key
from cwrap.model.shapes import names
from cwrap.model.text import bare_code, split_at_commas, string_literal
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage

ANY_LENGTH = Key(
    "any_length",
    on="argument",
    type=bool,
    doc="C is safe with this array at any length, though it is never told the length.",
)
# Where a length can reach C, or can keep a short array from it. Shape checks and code after the call do neither.
_TELLING_STAGES = (
    Stage.PREPARE,
    Stage.VALIDATE,
    Stage.COMPUTE,
    Stage.BEFORE_CALL,
    Stage.CHECK_CONTENTS,
    Stage.ASSEMBLE,
    Stage.ENTER,
    Stage.CALL,
)
CHECK = re.compile(r"\bCWRAP_CHECK\s*\((?P<arguments>[^;]+)\)\s*;")
_WHOLE_VIEW = r"(?![\s.])"


def _how_to_tell(name: str, signature: Signature) -> str:
    if "." in name:
        return f"give the type a member for it, such as `int {name.rpartition('.')[2]}`, or name it in `bounds`"
    as_constant = f"if it is a constant, check its spelling, and write `constants: [int {name}]`"
    if "_" in name and not name.islower():
        return as_constant
    remedy = f"pass it, as `int {name}`, or give the length that C expects in the shape"
    integers = (parameter for parameter in signature.parameters if parameter.binding and parameter.binding.integer)
    if candidate := next(integers, None):
        remedy = f"if '{candidate.name}' is that length, write it in the shape, or give it `bounds`; else {remedy}"
    return f"{remedy}; {as_constant}"


def _has_free_integer(wrapper: WrapperBuilder) -> bool:
    """Whether C gets an integer that the caller chooses, and that no shape or `bounds` limits. It may be a length."""
    signature = wrapper.signature
    sizes = (axis.size for axis in axes_of((*signature.arrays, *signature.lists)))
    in_shapes = {signature.shapes.variables.get(name) for size in sizes for name in names(size)}
    return any(
        binding.is_given and binding.integer and binding.variable not in in_shapes and not binding.argument.get(BOUNDS)
        for binding in (wrapper.invocation.bindings_with_fields if wrapper.invocation else ())
    )


def _without_lone_checks(statement: Statement) -> Statement:
    """A hook less each check of just one argument, such as `CWRAP_CHECK(arg_n > 0)`, which ties it to no other."""

    def condition_if_it_relates(check: re.Match[str]) -> str:
        condition = split_at_commas(check["arguments"])[0]
        return f"{condition};" if len(set(variables_in(condition))) > 1 else ";"

    if statement.stage is not Stage.BEFORE_CALL:
        return statement
    code = CHECK.sub(condition_if_it_relates, bare_code(statement.user_code))
    return statement._replace(user_code=code, needs=())


def telling_statements(wrapper: WrapperBuilder) -> list[Statement]:
    """The statements through which C can learn something of an array."""
    given = {binding.variable for binding in wrapper.signature.bindings.values() if binding.is_given}
    return [
        statement
        for statement in wrapper.body
        if statement.blames_declaration  # which leaves out cwrap's own checks
        and statement.stage in _TELLING_STAGES
        and (statement.stage is Stage.ASSEMBLE or given.isdisjoint(statement.declares))  # not a default in a loop
        and MAY_OVERLAP not in statement.declares
    ]


class _Lengths:
    def __init__(self, wrapper: WrapperBuilder) -> None:
        self._wrapper, self._signature = wrapper, wrapper.signature
        telling = telling_statements(wrapper)
        if _has_free_integer(wrapper):
            telling = list(map(_without_lone_checks, telling))
        bounds = [text for argument in wrapper.option.arguments for text in argument.get(BOUNDS, ())]
        self._used = names_used(telling)
        self._user_code = bare_code("\n".join([*(statement.user_code for statement in telling), *bounds]))

    def _is_measured(self, array: Binding, members: str) -> bool:
        """Whether the declaration's C++ has the array's whole view, or a member of it that matches `members`."""
        return re.search(rf"\b{array.view}\b\s*(?:\.\s*{members}|{_WHOLE_VIEW})", self._user_code) is not None

    def _is_told_by_view(self, array: Binding, axis: Axis) -> bool:
        """Whether C learns the length of this axis in another way than from its dimension, as by `view_x.size`."""
        if array.listed and not axis.of_items:  # a zero follows the last item
            return True
        if array.array is None or array.array.shape.batched:
            return self._is_measured(array, r"(?:size|shape|length|item)\b")
        rank = len(array.array.shape.dimensions)
        other_axes = "|".join(str(number) for number in range(rank) if number != axis.number)
        if self._is_measured(array, rf"(?:size\b|length\b|shape\b(?!\s*\[\s*(?:{other_axes})\s*\]))"):
            return True
        # The inner axis of a matrix is as long as its leading dimension, which C may get beside the other axis.
        is_inner = rank == 2 and array.array.layout == ("F", "C")[axis.number]
        return is_inner and self._is_measured(array, r"shape\b") and self._is_measured(array, r"(?:ld|stride)\b")

    def check_dimension(self, inference: Inference) -> None:
        signature, name = self._signature, inference.name
        if inference.variable in self._used:
            return
        sized = [
            (signature.bindings[axis.array], axis)
            for axis in axes_of((*signature.arrays, *signature.lists))
            if inference.variable in map(signature.shapes.variables.get, names(axis.size))
        ]
        if not any(array.variable in self._used for array, _ in sized):  # C gets none of the arrays either
            return
        if any(array.argument.get(ANY_LENGTH) or self._is_told_by_view(array, axis) for array, axis in sized):
            return
        array = signature.bindings[inference.sources[0].array]
        message = f"C is never told the length '{name}' of '{array.name}', which may be anything"
        if inference.in_doubt and self._wrapper.ctx.c_names.may_be_constant(name):  # only the compiler can say
            text = string_literal(f"{message}: pass it as `int {name}`, or add `any_length: true`")
            code = f"CWRAP_EXPECT_CONSTANT({name}, {text});"
            self._wrapper.add(Stage.PREPARE, code, array.argument.at, blames_declaration=True, runs_no_python=True)
        else:
            self._refuse(array, message, _how_to_tell(name, signature))

    def check_batch(self, source: Binding) -> None:
        batched = [binding for binding in self._signature.arrays if binding.array and binding.array.shape.batched]
        if not any(array.variable in self._used for array in batched):
            return
        for array in batched:
            if array.argument.get(ANY_LENGTH) or self._is_measured(array, r"(?:batch|batch_shape|size|shape|length)\b"):
                return
        message = f"C is never told how many rows the `...` of '{source.name}' has"
        self._refuse(source, message, f"pass `CONSTANT {source.view}.batch`, or remove `[...]`")

    def _refuse(self, array: Binding, message: str, remedy: str) -> None:
        hint = f"{remedy}. If C never goes past the end of '{array.name}', however short, add `any_length: true`"
        self._wrapper.ctx.report.error(message, array.argument.at, hint)


def check_lengths(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    if wrapper.invocation is None:
        return
    passed = {binding.variable for binding in wrapper.invocation.bindings_with_fields}
    not_passed = [inference for inference in signature.shapes.inferences if inference.variable not in passed]
    if not_passed or signature.batch_source:
        lengths = _Lengths(wrapper)
        for inference in not_passed:
            lengths.check_dimension(inference)
        if signature.batch_source:
            lengths.check_batch(signature.batch_source)
