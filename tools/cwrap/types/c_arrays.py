"""Arrays whose memory C supplies: a result, an output that C sets through a `T**`, or a member of one of C's structs.

Their lengths are known only after the call, so they have no view. One expression describes such an array to the
runtime, which checks it, and then makes a copy or a view of it (python/arrays/memory.h):

    cwrap::c_array<double>(call, "data", value.data, {value.size})
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Expression, Shape, parse_dimension
from cwrap.model.text import string_literal
from cwrap.types.arrays import ArrayType, item_type
from cwrap.types.base import ValueType
from cwrap.types.table import TypeTable

FREE_OUTPUT = Key(
    "free",
    on="argument",
    type=Code,
    doc="On an output whose memory C allocates, be it an array, text or a struct's arrays: what frees that memory.",
)
BORROWED = Key(
    "borrowed",
    on="argument",
    type=bool,
    doc="On an output or a handle's field: the memory stays C's, and Python gets a view of it.",
)
STRIDES = Key(
    "strides",
    on="argument",
    type=list[Code],
    doc="On an array in C's memory: the step along each axis, in elements. Default: no gaps.",
)

MEMORY_HEADER = "cwrap/python/arrays/memory.h"


def c_array_type(
    pointer: CType, shape: Shape, at: Location, types: TypeTable, layout: str = "C", strides: Sequence[str] = ()
) -> ArrayType:
    """Raises unless the shape, with the layout or the strides, says where each element is."""
    if shape.batched:
        raise Error("an array that C supplies has a fixed rank", at, "write its lengths, as in `[m][n]`")
    array = ArrayType(item_type(pointer, shape, at, types), shape, writable=not pointer.const, layout=layout)
    if not strides and layout not in ("C", "F"):
        raise Error(
            f"the layout {layout} does not say where C has the elements", at, "add them, as in `strides: [ld, 1]`"
        )
    if (strides or layout != "C") and (array.is_bytes or array.element.is_packed):
        raise Error(f"an array of {array.element.dtype} has no gaps", at, "remove `strides` and `layout`")
    if strides and len(strides) != len(shape.dimensions):
        raise Error(f"the shape {shape} does not have {len(strides)} axes", at, "give `strides` one item for each axis")
    return replace(array, strides=tuple(map(parse_dimension, strides)))


def expressions_of(array: ArrayType) -> tuple[Expression, ...]:
    return (*array.shape.dimensions, *array.strides)


def described(
    array: ArrayType,
    name: str,
    pointer: str,
    variables: Mapping[str, str],
    may_be_null: bool = False,
    keeps_gaps: bool = False,
) -> str:
    """C++ for the cwrap::CArray at `pointer`. With `may_be_null`, C need not have set the lengths of a null one.

    With `keeps_gaps`, a copy of it has its strides.
    """

    def numbers(expressions: Sequence[Expression]) -> str:
        texts = (to_cpp(expression, variables, name) for expression in expressions)
        return ", ".join(f"{pointer} ? cwrap::Checked({text}) : 0" if may_be_null else text for text in texts)

    arguments = ["call", string_literal(name), pointer, f"{{{numbers(array.shape.dimensions)}}}"]
    if array.strides:
        order, gaps = "F" if array.is_fortran else "C", ", /* keeps gaps */ true" * keeps_gaps
        arguments.append(f"{{cwrap::{order}_order, /* strides */ {{{numbers(array.strides)}}}{gaps}}}")
    elif array.is_fortran:
        arguments.append("{cwrap::F_order}")
    if array.struct_class:
        return f"cwrap::c_records<{array.element_tag}>({', '.join([array.struct_class, *arguments])})"
    return f"cwrap::c_array<{array.element_tag}>({', '.join(arguments)})"


def headers_for(array: ArrayType) -> Iterator[str]:
    yield MEMORY_HEADER
    if array.struct_class:
        yield "cwrap/python/structs/c_records.h"


def array_policy(has_views: bool, is_read_only: bool) -> str:
    """C++ for a cwrap::ArrayPolicy. Views need a local named `views`."""
    if not has_views and not is_read_only:
        return "{}"
    return f"{{{'&views' if has_views else 'nullptr'}{', /* read-only */ true' * is_read_only}}}"


class SuppliedArrayType(ValueType):
    """An output array with `free` or `borrowed`. Its variable is only a pointer, which C sets."""

    can_be_null = True

    def __init__(self, array: ArrayType) -> None:
        self.array, self.inner, self.cpp = array, (array,), array.cpp

    @property
    def annotation(self) -> str:
        return self.array.result_annotation

    @property
    def summary(self) -> str:
        return self.array.summary

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::pointer_to_set({passed})" if is_address else passed

    def result_conversion(self, is_returned: bool) -> str:
        return self.array.result_conversion(is_returned)
