"""Outputs whose memory C supplies, which the keys `free` and `borrowed` mark.

    {arg: "double x[n]", output: true, free: free}        C takes a `double**`, and sets it

Their shapes are worked out after the call, so they may name other outputs and `result`.
"""

from __future__ import annotations

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.composites import is_read_back
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import Shapes
from cwrap.model.devices import Device
from cwrap.model.errors import Error, located_at, suggest
from cwrap.model.nodes import Argument, Option
from cwrap.model.shapes import names
from cwrap.types.c_arrays import BORROWED, FREE_OUTPUT, STRIDES, SuppliedArrayType, c_array_type, expressions_of
from cwrap.types.parts import is_dimension
from cwrap.types.structs import SuppliedStructType
from cwrap.types.text import TextType


def is_supplied_array(argument: Argument, role: Role) -> bool:
    return role is Role.OUTPUT and bool(argument.shape and (argument.get(FREE_OUTPUT) or argument.get(BORROWED)))


def supplied_array_type(argument: Argument, device: Device, scope: Scope) -> SuppliedArrayType:
    assert argument.shape
    name, ctype = argument.name, argument.ctype
    if device is Device.CUDA:
        hint = "let the kernel fill an ordinary output; if the memory is the host's, add `device: cpu`"
        raise Error(f"C cannot supply '{name}' on a GPU", argument.at, hint)
    if ctype.pointers > 1:
        hint = f"write `{ctype.base} {name}{argument.shape}`, for which C gets a `{ctype.base}**`"
        raise Error(f"an array cannot hold the pointers '{ctype.pointee}'", argument.at, hint)
    for key in (keys.TRIM, keys.ALIGN, keys.UNINITIALIZED, keys.AS, keys.SAVED, keys.KEEP_ALIVE, keys.KWARG_ONLY):
        if argument.get(key) not in (None, False):
            hint = "its shape may name the length that C gives" if key is keys.TRIM else "remove it"
            raise Error(f"`{key.name}` cannot apply to '{name}', which C supplies", argument.where(key), hint)
    layout, strides = argument.get(keys.LAYOUT, "C"), argument.get(STRIDES, ())
    with located_at(argument.at):
        return SuppliedArrayType(c_array_type(ctype, argument.shape, argument.at, scope.types, layout, strides))


def _check_keys(binding: Binding) -> None:
    argument = binding.argument
    has_memory = binding.supplied_array or binding.struct or isinstance(binding.type, TextType | SuppliedStructType)
    if argument.get(FREE_OUTPUT) and not (binding.role is Role.OUTPUT and has_memory):
        hint = "add `output: true` to an array, a `char**` or a struct; a handle's type says what frees it"
        raise Error("on an argument, `free` is for memory that C allocates", argument.where(FREE_OUTPUT), hint)
    is_pointer_from_c = binding.handle and (binding.passing.by_address or is_read_back(binding))
    if argument.get(BORROWED) and not (binding.role is Role.OUTPUT and (has_memory or is_pointer_from_c)):
        hint = "put it on an output that C sets to its own memory, or in `return`"
        raise Error(f"`borrowed` cannot apply to '{binding.name}'", argument.where(BORROWED), hint)
    if argument.get(FREE_OUTPUT) and argument.get(BORROWED):
        raise Error("a borrowed result is not ours to free", argument.where(FREE_OUTPUT), "remove `free` or `borrowed`")
    # A part's `strides` are read when its struct is returned, and checked when it is an argument.
    if argument.get(STRIDES) and not binding.supplied_array and not (argument.part_of and binding.array):
        hint = "for the caller's own array, write `layout: strided`, and pass its view's strides to C"
        raise Error("`strides` is for an array in C's memory", argument.where(STRIDES), hint)


def _check_names(binding: Binding, bindings: Bindings, shapes: Shapes, scope: Scope) -> None:
    assert binding.supplied_array
    known = {*shapes.variables, *(other.view for other in bindings.values()), "result"}
    for name in (name for expression in expressions_of(binding.supplied_array) for name in names(expression)):
        if name not in known and is_dimension(name, scope.c_names):
            hint = (
                suggest(name, bindings) or f"if C gives it, add `{{arg: int* {name}, output: true}}`, or name `result`"
            )
            raise Error(f"nothing gives the dimension '{name}' of '{binding.name}'", binding.argument.at, hint)


def check(option: Option, bindings: Bindings, shapes: Shapes, scope: Scope) -> None:
    """Refuses these keys where they mean nothing, and a dimension that nothing gives."""
    for binding in bindings.values():
        if binding.argument.values:
            _check_keys(binding)
        if binding.supplied_array:
            _check_names(binding, bindings, shapes, scope)
