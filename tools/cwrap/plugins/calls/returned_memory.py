"""A result that points to C's memory: an array, text or a struct, with `free` or copied."""

from __future__ import annotations

import dataclasses

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import CResult
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Shape
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.calls.pointers import freeing, guard_with, refuse_null
from cwrap.plugins.types.strings import StringKind

FREE_TEXT = Key("free", on="argument", type=Code, doc="On a `char**` output: frees the text once it is copied.")


def _writable_pointer(c_result: CResult) -> str:
    kind = c_result.kind
    return f"{kind.stored}*" if isinstance(kind, ArrayKind) else dataclasses.replace(c_result.ctype, const=False).cpp


def _measure(wrapper: Wrapper, result: Result, shape: Shape) -> None:
    wrapper.ctx.headers["cwrap/python/arrays/memory.h"] = None
    signature = wrapper.signature
    sizes = [to_cpp(size, signature.shapes.variables, "the result") for size in shape.dimensions]
    is_not_empty = "".join(f" && cwrap::Checked({size}).value" for size in sizes)  # malloc(0) may be null
    refuse_null(wrapper, result, is_not_empty)
    lengths = [f'call.extent("the result", {size})' for size in sizes]
    if result.optional:  # C need not have set the lengths of nothing
        lengths = [f"result ? {length} : 0" for length in lengths]
    code = f"cwrap::Lengths result_shape = {{{', '.join(lengths)}}};"
    needs = [name for size in shape.dimensions for name in wrapper.body.variables_of(size)]
    wrapper.body.add(Stage.FINISH, code, signature.place_of(result), needs=needs, located=True)


def _free_text(wrapper: Wrapper, binding: Binding) -> None:
    result = next((each for each in wrapper.signature.results if each.binding is binding), None)
    if result is None or binding.role is not Role.OUTPUT or not isinstance(binding.kind, StringKind):
        hint = "write `char** text` with `output: true`; a handle's type says what frees it"
        raise Error("on an argument, `free` is for text that C allocates", binding.argument.where(FREE_TEXT), hint)
    guard_with(wrapper, result, freeing(result, binding.argument.get(FREE_TEXT), "char*"))


class ReturnedMemory(Plugin):
    keys = (FREE_TEXT,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            if binding.argument.values and binding.argument.get(FREE_TEXT):
                _free_text(wrapper, binding)
        c_result = wrapper.signature.c_result
        if c_result is None or c_result.kind.owner:
            return
        result = next((each for each in wrapper.signature.results if each.binding is None), None)
        if result is None:  # a status
            return
        if c_result.free:
            guard_with(wrapper, result, freeing(result, c_result.free, _writable_pointer(c_result)))
        if c_result.kind.array:
            _measure(wrapper, result, c_result.kind.array.shape)
        elif c_result.by_address or (c_result.nullable is False and not c_result.kind.by_address):
            refuse_null(wrapper, result)
