"""Arrays: any declarator with a shape, such as `const double x[m][n]`.

The runtime gives a wrapper each array as a cwrap::View. The wrapper's *request* is the list of template arguments that
says what the kernel can take, and the runtime checks, converts or allocates to suit it:

    auto view_x = call.array<const double, 2, cwrap::F_order, cwrap::Convert>(0);
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cwrap.model.ctype import CType
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.scalars import BYTES, Scalar
from cwrap.model.shapes import Expression, Number, Shape
from cwrap.types.base import DefaultValue, FrameworkForm, ValueType, ViewedType
from cwrap.types.descriptors import Descriptor
from cwrap.types.library_floats import LibraryFloatType
from cwrap.types.numbers import NumberType
from cwrap.types.table import TypeTable

# C has one name for each of these, so a pointer to one needs no cast.
_ONE_SPELLING = frozenset({"bool", "float32", "float64", "int16", "uint16", "int32", "uint32"})
# The runtime's names differ from the keys' because C libraries define macros named C and F.
_LAYOUTS = {
    "C": "C_order",
    "F": "F_order",
    "C_padded": "C_padded",
    "F_padded": "F_padded",
    "rows": "strided_rows",
    "strided": "strided",
    "any": "any_strides",
}

Casting = Literal["no", "safe", "unsafe"]  # as NumPy names them


class ByteType(ValueType):
    """The item of a `void` or `char` array. Any buffer will do for such an array, whatever its dtype."""

    element = BYTES

    def __init__(self, cpp: str) -> None:
        self.cpp = cpp


def item_type(pointer: CType, shape: Shape, at: Location, types: TypeTable) -> ValueType:
    """The type of an array's items, where C takes the array as `pointer`. Raises if no array can hold them."""
    ctype = pointer.pointee
    if ctype.name in ("void", "char"):
        if shape.batched or len(shape.dimensions) != 1:
            raise Error(f"an array of {ctype} has exactly one dimension", hint="count its bytes: `const void data[n]`")
        return ByteType(ctype.name)
    if ctype.pointers:
        row = f"{'const ' * ctype.const}{ctype.base}"
        listed = f"{ctype} p" if ctype.base == "char" else f'"{row} p[length]"'
        hint = f"take a list, as in `{{arg: {listed}, list: n}}`, or one array of rows, as in `{row} p[m][n]`"
        raise Error(f"an array cannot hold the pointers '{ctype}'", hint=hint)
    is_too_wide = ctype.name == "long double" and not types.entry_for(ctype)
    item = None if is_too_wide else types.require(ctype, at)
    if item is None or not (item.number or (item.element and item.element.is_struct)):
        hint = "its elements are numbers of up to 64 bits, complex ones, structs of those, or `void` for bytes"
        raise Error(f"an array cannot hold '{ctype}'", hint=hint)
    if item.number and item.number.is_packed and not shape.dimensions:
        raise Error(f"an array of {item.number.dtype} needs a last dimension", hint="write `x[...][n]`")
    return item


def _flags(**chosen: bool) -> list[str]:
    return [f"cwrap::{flag}" for flag, is_on in chosen.items() if is_on]


@dataclass(eq=False)
class ArrayType(ViewedType):
    item: ValueType
    shape: Shape
    writable: bool  # the kernel may write to it
    device: Device = Device.CPU
    layout: str = "C"
    like: str = ""  # as a new output, it has its axes in the order of this argument's strides
    converts: bool = False  # an array that does not suit is copied into one that does; see also `casts`
    casting: Casting = "safe"  # what such a copy may do to the dtype
    copies: bool = False  # the kernel gets a private copy
    copies_if: str | None = None  # a C++ condition; where it is false, an array that suits is not copied
    returns_copy: bool = False  # the copy is a Python array, since the caller may get it back
    zeroed: bool = True  # as an output or a workspace, it starts as zeros
    defaults_to_zeros: bool = False  # if the caller leaves it out, the wrapper allocates it
    alignment: int = 1  # of its first element, in bytes
    descriptor: Descriptor | None = None  # what C gets in place of the pointer
    strides: tuple[Expression, ...] = ()  # in elements, if the memory is C's and has gaps; see c_arrays.py

    can_be_supplied = True

    def __post_init__(self) -> None:
        element = self.item.number or self.item.element
        assert element
        self.element: Scalar = element
        self.inner = (self.item,)
        self.framework_form = FrameworkForm("array", element)
        self.is_bytes = element is BYTES
        self.is_on_gpu = self.device is Device.CUDA
        #: The C++ type of what its pointer points to, without `const`.
        self.pointee = self.item.pointee if isinstance(self.item, NumberType) else self.item.cpp
        #: The variable with the runtime's record of the struct that it holds, or "".
        self.struct_class = f"class_{element.dtype}" if element.is_struct else ""
        const = "" if self.writable else "const "
        self.cpp = f"{const}{self.pointee}*"
        #: The element as the runtime's templates take it.
        self.element_tag = const + (self.item.tag if isinstance(self.item, NumberType) else element.tag)

    @property
    def is_fortran(self) -> bool:
        return self.layout in ("F", "F_padded")

    @property
    def casts(self) -> bool:
        """Whether the dtype may change. Only then does it take lists and array-likes, which have none of their own."""
        return self.converts and self.casting != "no"

    @property
    def rounds(self) -> bool:
        """Whether it takes numbers that its own type cannot hold exactly. Integers are never rounded to."""
        return self.converts and self.casting == "unsafe" and self.element.kind in ("float", "complex")

    @property
    def user_code_in_read(self) -> str:
        return self.copies_if or ""

    @cached_property
    def annotation(self) -> str:
        if self.is_on_gpu:
            return "_GpuArray"
        return "numpy.typing.ArrayLike | _Foreign" if self.casts else f"_Array[{self.element.in_stubs}]"

    @property
    def result_annotation(self) -> str:
        if self.is_on_gpu:
            return "typing.Any"
        return "bytes" if self.is_bytes else f"numpy.typing.NDArray[{self.element.in_stubs}]"

    @cached_property
    def summary(self) -> str:
        text = f"{self.element.dtype}[{', '.join(self.shape.parts)}]"
        return f"cuda {text}" if self.is_on_gpu else text

    @property
    def identity(self) -> Hashable:
        return self.struct_class or self.element.stored_dtype, self.is_bytes, self.casts, self.rounds, self.device

    @cached_property
    def view_arguments(self) -> str:
        """The template arguments of its cwrap::View: the element and the rank."""
        rank = len(self.shape.dimensions)
        return f"{self.element_tag}, {f'cwrap::batched({rank})' if self.shape.batched else rank}"

    @property
    def read_cpp(self) -> str:
        return f"cwrap::View<{self.view_arguments}>"

    def request(self, nullable: bool = False, allocates: bool = False) -> str:
        """What to ask of the runtime. `allocates` is for the zeros that stand in for an input that was left out."""
        flags = _flags(
            Nullable=nullable,
            Convert=self.converts and not self.copies,
            Copy=self.copies and not allocates,
            SameDtype=self.converts and not self.casts and not allocates,
            Rounding=self.rounds and not allocates,
            Uninitialized=not self.zeroed,
            OnCuda=self.is_on_gpu,
        )
        if self.alignment > 1:
            flags.append(f"cwrap::aligned_to({self.alignment})")
        parts = [self.view_arguments]
        if flags or self.layout != "C":
            parts.append(f"cwrap::{_LAYOUTS[self.layout]}")
        if flags:
            parts.append(" | ".join(flags))
        return ", ".join(parts)

    def supplier(self, is_workspace: bool = False) -> str:
        """The C++ object whose methods give a view of this array. For structs, it adapts `call`."""
        if not self.struct_class:
            return "call"
        adapter = "byte_records" if self.is_on_gpu or is_workspace else "records"
        return f"cwrap::{adapter}(call, {self.struct_class})"

    def _read(self, slot: str, nullable: bool) -> str:
        if not self.returns_copy:
            return f"{self.supplier()}.array<{self.request(nullable)}>({slot})"
        condition = "" if self.copies_if is None else f", /* must copy */ {self.copies_if}"
        return f"{self.supplier()}.returned_copy<{self.request(nullable)}>({slot}{condition})"

    def read(self, slot: str) -> str:
        return self._read(slot, nullable=False)

    def read_or_none(self, slot: str) -> str:
        return self._read(slot, nullable=True)

    def pointer(self, view: str) -> str:
        data = super().pointer(view)
        return f"static_cast<{self.cpp}>({data})" if self.pointee == "char" else data  # a view of bytes has a void*

    def match(self, slot: str) -> str:
        if self.struct_class and not self.is_on_gpu:
            return f"cwrap::match_records(call, {slot}, {self.struct_class}, {str(self.casts).lower()})"
        flags = " | ".join(_flags(Convert=self.casts, Rounding=self.rounds, OnCuda=self.is_on_gpu))
        tag = "uint8_t" if self.struct_class else self.element.tag
        return f"call.array<{tag}{f', {flags}' if flags else ''}>({slot})"

    def default(self, text: str) -> DefaultValue:
        default = super().default(text)
        if default.python is None:
            hint = "write `default: NULL`, or for a new output, `default: zeros` with `copy` and `output`"
            raise Error("an array can only default to None", hint=hint)
        return default

    def respell(self, passed: str, is_address: bool) -> str:
        if self.element.is_packed:
            return passed
        # With constant inner lengths, C may take a pointer to rows, such as `double (*)[3]`.
        row = () if self.shape.batched else self.shape.dimensions[1:]
        lengths = [str(size.value) for size in row if isinstance(size, Number) and size.value]
        if len(lengths) < len(row) or self.layout != "C":
            lengths = []
        if isinstance(self.item, LibraryFloatType):
            return f"cwrap::respell_floats<{', '.join([self.element.cpp, *lengths])}>({passed})"
        if lengths:
            return f"cwrap::respell_rows<{', '.join(lengths)}>({passed})"
        return passed if self.element.dtype in _ONE_SPELLING or self.struct_class else f"cwrap::respell({passed})"

    def result_conversion(self, is_returned: bool) -> str:
        return f"cwrap::pointer_result<{self.cpp.removesuffix('*')}>"
