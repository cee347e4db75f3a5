"""Array arguments: their keys, their types, and the statement that declares a view."""

from __future__ import annotations

from typing import Literal

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Argument, Node
from cwrap.model.scalars import BYTES, Scalar
from cwrap.model.shapes import Shape
from cwrap.pipeline.context import Context
from cwrap.pipeline.plan import ArrayType, Binding, Role
from cwrap.pipeline.plugin import Plugin

LAYOUT = Key(
    "layout",
    on="argument",
    type=Literal["C", "F", "C_padded", "F_padded", "strided"],
    doc="The strides that the kernel can take. Default: `C`.",
)
CONVERT = Key("convert", on="argument", type=bool, doc="On a const array: copy a list, or another layout or dtype.")
COPY = Key("copy", on="argument", type=bool, doc="The kernel gets a private, writable, converted copy.")
UNINITIALIZED = Key("uninitialized", on="argument", type=bool, doc="Do not zero an output or a workspace.")


def element_of(ctype: CType, shape: Shape, ctx: Context, node: Node) -> Scalar:
    """The element of an array whose pointer has the type `ctype`."""
    inner = ctype.pointee
    if inner.name in ("void", "char"):
        if shape.batched or len(shape.dimensions) != 1:
            raise Error(f"an array of {inner} has exactly one dimension", hint="count its bytes: `const void data[n]`")
        return BYTES
    if inner.pointers:
        hint = "take one array of rows, as in `float p[m][n]`, and make the pointers in `before_call` for `pass`"
        raise Error(f"an array cannot hold the pointers '{inner}'", hint=hint)
    element = (
        None if inner.name == "long double" and not ctx.entry_for(inner) else ctx.converter(inner, node.at).element
    )
    if element is None:
        raise Error(
            f"an array cannot hold '{inner}'",
            hint="its elements are numbers of up to 64 bits, complex ones, or `void` for bytes",
        )
    if element.is_packed and not shape.dimensions:
        raise Error(f"an array of {element.dtype} needs a last dimension", hint="write `x[...][n]`")
    return element


def make_array_type(ctype: CType, shape: Shape, element: Scalar, writable: bool) -> ArrayType:
    const = "" if writable else "const "
    rank = f"cwrap::batched({len(shape.dimensions)})" if shape.batched else len(shape.dimensions)
    stored = "uint8_t" if element.is_packed else ctype.base if element is BYTES else element.cpp
    return ArrayType(
        element, shape, "C", writable, False, False, True, f"{const}{stored}*", f"{const}{element.tag}, {rank}"
    )


def array_type(argument: Argument, role: Role, ctx: Context) -> ArrayType:
    ctype, shape = argument.ctype, argument.shape
    assert shape
    element = element_of(ctype, shape, ctx, argument)
    if not argument.values:
        return make_array_type(ctype, shape, element, not ctype.const)
    copies, layout = bool(argument.get(COPY)), argument.get(LAYOUT, "C")
    if ctype.const and role is not Role.INPUT:
        raise Error(f"'{argument.name}' is const, so the kernel cannot fill it", hint="remove `const`")
    if argument.get(CONVERT) and not ctype.const and not copies:
        hint = "make it const, or use `copy: true`"
        raise Error(f"writes to a converted '{argument.name}' would be lost", argument.where(CONVERT), hint)
    if layout != "C" and (element.is_packed or element is BYTES):
        raise Error(f"an array of {element.dtype} has the layout C", argument.where(LAYOUT), "remove `layout`")
    return make_array_type(ctype, shape, element, copies or not ctype.const)._replace(
        layout=str(layout),
        converts=copies or bool(argument.get(CONVERT)),
        copies=copies,
        zeroed=not argument.get(UNINITIALIZED),
    )


def runtime_flags(binding: Binding) -> str:
    array = binding.array
    assert array
    chosen = {"Nullable": binding.nullable, "Convert": array.converts and not array.copies, "Copy": array.copies}
    return " | ".join(f"cwrap::{flag}" for flag, on in (*chosen.items(), ("Uninitialized", not array.zeroed)) if on)


def view_statement(binding: Binding, method: str, arguments: str) -> str:
    """Declares `view_x` as `call.<method>(arguments)`, and `arg_x` as its pointer."""
    array, view = binding.array, binding.view
    assert array
    template = array.template
    if binding.argument.values and ((flags := runtime_flags(binding)) or array.layout != "C"):
        order = f"{array.layout}_order" if array.layout in ("C", "F") else array.layout  # out of reach of macros
        template += f", cwrap::{order}" + (f", {flags}" if flags else "")
    data = (
        f"static_cast<{array.pointer}>({view}.data)"
        if array.pointer.endswith("char*") and array.element is BYTES
        else f"{view}.data"
    )
    pointer = f"{binding.attribute}{array.pointer} {binding.variable} = {data};"
    return f"auto {view} = call.{method}<{template}>({arguments});\n{pointer}"


class Arrays(Plugin):
    keys = (LAYOUT, CONVERT, COPY, UNINITIALIZED)
