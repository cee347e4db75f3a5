"""Checks that a part with `strides` has them, since C finds its elements by the struct's members alone."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.composites import as_written
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, located_at
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import names
from cwrap.model.text import string_literal, wrapped
from cwrap.tree.stages import Stage
from cwrap.types.c_arrays import STRIDES, c_array_type
from cwrap.types.parts import is_dimension


def check_strides(wrapper: WrapperBuilder, part: Binding) -> None:
    argument, signature = part.argument, wrapper.signature
    texts, at, variables = argument.get(STRIDES), argument.where(STRIDES), signature.shapes.variables
    assert argument.shape
    with located_at(at):
        strides = c_array_type(argument.ctype, argument.shape, at, wrapper.ctx.types, strides=texts).strides
    wrapper.ctx.require_header("cwrap/arrays/strides.h")
    written = string_literal(f"[{', '.join(as_written(text, signature.bindings) for text in texts)}]")
    for axis, stride in enumerate(strides):
        for name in names(stride):
            if name not in variables and is_dimension(name, wrapper.ctx.c_names):
                raise Error(f"the stride '{name}' is no member", at, f"list the one that has it, as in `int {name}`")
        operands = ["call", part.view, str(axis), to_cpp(stride, variables, part.name), written]
        code, needs = wrapped("cwrap::expect_stride(", operands, ");"), (part.view, *wrapper.variables_of(stride))
        wrapper.add(Stage.CHECK_CONTENTS, code, at, needs=needs, blames_declaration=True, runs_no_python=True)
