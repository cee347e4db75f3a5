"""ReturnedMemory: a result that points into C's memory, which is an array, a text or a struct.

Python gets a copy, except that an array with `free` is adopted, and freed when NumPy is done with it.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import CResult
from cwrap.lowering.objects.pointers import add_guard, freeing, guard_of, refuse_null
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Shape
from cwrap.model.text import unshadowed
from cwrap.tree.stages import Stage
from cwrap.types.arrays import ArrayType
from cwrap.types.text import TextType

FREE_TEXT = Key("free", on="argument", type=Code, doc="On a `char**` output: frees the text once it is copied.")


def _writable_pointer(c_result: CResult) -> str:
    """The type that the result's `free` takes."""
    return f"{c_result.array.pointee}*" if c_result.array else replace(c_result.ctype, const=False).cpp


def pack_returned_array(result: Result, array: ArrayType, c_result: CResult) -> str:
    tag = array.element_tag
    if c_result.borrowed:
        return f"cwrap::read_only_copy<{tag}>(call, result, result_shape)"
    if not c_result.free or array.is_bytes:  # a `bytes` cannot adopt memory, so the guard frees that
        return f"cwrap::copy_to_python<{tag}>(call, result, result_shape)"
    pointer = f"static_cast<{_writable_pointer(c_result)}>(pointer)"
    free = f"[](void* pointer) {{ (void){unshadowed(c_result.free)}({pointer}); }}"
    return f"cwrap::adopt_array<{tag}>(call, result, result_shape, {guard_of(result)}, {free})"


def _declare_shape(wrapper: WrapperBuilder, result: Result, shape: Shape) -> None:
    """Declares `result_shape` after the call, since the lengths may be outputs."""
    wrapper.ctx.require_header("cwrap/python/arrays/memory.h")
    signature = wrapper.signature
    sizes = [to_cpp(size, signature.shapes.variables, "the result") for size in shape.dimensions]
    is_not_empty = "".join(f" && cwrap::Checked({size}).value" for size in sizes)  # malloc(0) may give null
    refuse_null(wrapper, result, and_also=is_not_empty)
    lengths = [f'call.extent("the result", {size})' for size in sizes]
    if result.optional:  # C need not have set the lengths if it returns nothing
        lengths = [f"result ? {length} : 0" for length in lengths]
    code = f"cwrap::Lengths result_shape = {{{', '.join(lengths)}}};"
    needs = [name for size in shape.dimensions for name in wrapper.variables_of(size)]
    wrapper.add(Stage.FINISH, code, signature.place_of(result), needs=needs, blames_declaration=True)


def _free_text(wrapper: WrapperBuilder, binding: Binding) -> None:
    result = next((result for result in wrapper.signature.results if result.binding is binding), None)
    if result is None or binding.role is not Role.OUTPUT or not isinstance(binding.type, TextType):
        hint = "write `char** text` with `output: true`; a handle's type says what frees it"
        raise Error("on an argument, `free` is for text that C allocates", binding.argument.where(FREE_TEXT), hint)
    add_guard(wrapper, result, freeing(result, binding.argument.get(FREE_TEXT), "char*"))


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        if binding.argument.get(FREE_TEXT):
            _free_text(wrapper, binding)
    c_result = wrapper.signature.c_result
    result = next((result for result in wrapper.signature.results if result.binding is None), None)
    if c_result is None or result is None or c_result.owner:  # objects of classes have passes of their own
        return
    if c_result.free:
        add_guard(wrapper, result, freeing(result, c_result.free, _writable_pointer(c_result)))
    if c_result.array:
        _declare_shape(wrapper, result, c_result.array.shape)
    elif c_result.by_address or (c_result.nullable is False and not c_result.struct):
        refuse_null(wrapper, result)


RETURNED_MEMORY = Pass("ReturnedMemory", keys=(FREE_TEXT,), lower=_lower)
