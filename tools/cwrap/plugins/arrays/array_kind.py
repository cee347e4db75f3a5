"""Arrays as a kind of argument: any declarator with a shape."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import ALIGN, CONVERT, COPY, LAYOUT, LIST, OUTPUT, UNINITIALIZED
from cwrap.analysis.kind import ArrayType, Device, Kind, Spellings, Travel
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import Argument
from cwrap.model.scalars import BYTES, Scalar
from cwrap.model.shapes import Number, Shape
from cwrap.model.text import LINE_WIDTH, wrapped
from cwrap.pipeline.base_kind import BaseKind, attribute_of, guard_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import KindSupplier
from cwrap.plugins.arrays.requests import requested
from cwrap.plugins.calls.pointers import free_function

_ONE_SPELLING = frozenset({"bool", "float32", "float64", "int16", "uint16", "int32", "uint32"})
# In C++, out of reach of macros called C and F.
_LAYOUTS = {
    "C": "C_order",
    "F": "F_order",
    "C_padded": "C_padded",
    "F_padded": "F_padded",
    "strided": "strided",
    "any": "any_strides",
}


def _element(ctype: CType, shape: Shape, at: Location, ctx: Context) -> Scalar:
    """The element of an array whose pointer has the type `ctype`."""
    inner = ctype.pointee
    if inner.name in ("void", "char"):
        if shape.batched or len(shape.dimensions) != 1:
            raise Error(f"an array of {inner} has exactly one dimension", hint="count its bytes: `const void data[n]`")
        return BYTES
    if inner.pointers:
        row = f"{'const ' * inner.const}{inner.base}"
        item = f"{inner} p" if inner.base == "char" else f'"{row} p[length]"'
        hint = f"take a list, as in `{{arg: {item}, list: n}}`, or one array of rows, as in `{row} p[m][n]`"
        raise Error(f"an array cannot hold the pointers '{inner}'", hint=hint)
    is_too_wide = inner.name == "long double" and not ctx.entry_for(inner)
    kind = None if is_too_wide else ctx.kind(inner, at)
    element = kind.number or kind.record if kind else None
    if element is None:
        hint = "its elements are numbers of up to 64 bits, complex ones, structs of those, or `void` for bytes"
        raise Error(f"an array cannot hold '{inner}'", hint=hint)
    if element.is_packed and not shape.dimensions:
        raise Error(f"an array of {element.dtype} needs a last dimension", hint="write `x[...][n]`")
    return element


def _flags(**chosen: bool) -> str:
    return " | ".join(f"cwrap::{flag}" for flag, is_on in chosen.items() if is_on)


class ArrayKind(BaseKind):
    array: ArrayType
    can_be_null = True

    def __init__(self, ctype: CType, array: ArrayType, always_copies: bool = False) -> None:
        element, const = array.element, "" if array.writable else "const "
        self.array = array
        self.travel = Travel("array", element)
        self.is_on_gpu = array.device is Device.CUDA
        self.is_bytes = element is BYTES
        self.is_text = self.is_bytes and ctype.base == "char"
        self.item = f"{const}{element.tag}"  # as the runtime's templates take it
        self.stored = ctype.base if self.is_bytes else element.cpp
        if element.is_packed:
            self.stored = "uint8_t"
        self.cpp = f"{const}{self.stored}*"
        self.may_share = array.copies_if is not None and not always_copies
        self.written = array.copies_if or ""
        self.struct_class = f"class_{element.dtype}" if element.is_struct else ""

    @classmethod
    def plain(cls, ctype: CType, shape: Shape, at: Location, ctx: Context, device: Device = Device.CPU) -> ArrayKind:
        return cls(ctype, ArrayType(_element(ctype, shape, at, ctx), shape, writable=not ctype.const, device=device))

    @classmethod
    def declared(cls, argument: Argument, role: Role, device: Device, ctx: Context) -> ArrayKind:
        ctype, shape = argument.ctype, argument.shape
        assert shape
        if not argument.values:
            return cls.plain(ctype, shape, argument.at, ctx, device)
        element = _element(ctype, shape, argument.at, ctx)
        return cls(ctype, requested(argument, element, role, device, ctx.conventions), ctx.conventions.traces)

    @cached_property
    def annotation(self) -> str:
        if self.is_on_gpu:
            return "_GpuArray"
        return "numpy.typing.ArrayLike | _Foreign" if self.array.converts else f"_Array[{self.array.element.in_stubs}]"

    @property
    def result_annotation(self) -> str:
        if self.is_on_gpu:
            return "typing.Any"
        return "bytes" if self.is_bytes else f"numpy.typing.NDArray[{self.array.element.in_stubs}]"

    @cached_property
    def summary(self) -> str:
        text = f"{self.array.element.dtype}[{', '.join(self.array.shape.parts)}]"
        return f"cuda {text}" if self.is_on_gpu else text

    @property
    def identity(self) -> Hashable:
        return (
            self.struct_class or self.array.element.stored_dtype,
            self.is_bytes,
            self.array.converts,
            self.array.device,
        )

    def match(self, slot: str) -> str:
        if self.struct_class and not self.is_on_gpu:
            return f"cwrap::match_records(call, {slot}, {self.struct_class}, {str(self.array.converts).lower()})"
        flags = _flags(Convert=self.array.converts, OnCuda=self.is_on_gpu)
        tag = "uint8_t" if self.struct_class else self.array.element.tag
        return f"call.array<{tag}{f', {flags}' if flags else ''}>({slot})"

    def default(self, text: str) -> Spellings:
        if (spellings := super().default(text)).python is None:
            raise Error(
                "an array can only default to None", hint="write `default: NULL`, or for new memory `default: zeros`"
            )
        return spellings

    @cached_property
    def view_arguments(self) -> str:
        """The template arguments of its cwrap::View."""
        count = len(self.array.shape.dimensions)
        return f"{self.item}, cwrap::batched({count})" if self.array.shape.batched else f"{self.item}, {count}"

    def request(self, binding: Binding, allocates: bool = False) -> str:
        """The runtime's template arguments. With `allocates`, for the zeros in place of an input."""
        array, parts = self.array, [self.view_arguments]
        if not binding.argument.values and not self.is_on_gpu:
            return self.view_arguments
        flags = _flags(
            Nullable=binding.may_be_null and not binding.skippable,
            Convert=array.converts and not array.copies,
            Copy=array.copies and not allocates,
            Uninitialized=not array.zeroed,
            OnCuda=self.is_on_gpu,
        )
        if array.alignment > 1:
            flags += f"{' | ' if flags else ''}cwrap::aligned_to({array.alignment})"
        if flags or array.layout != "C":
            parts.append(f"cwrap::{_LAYOUTS[array.layout]}")
        return ", ".join([*parts, flags] if flags else parts)

    def _source(self, binding: Binding) -> str:
        """What has the methods that give a view."""
        if not self.struct_class:
            return "call"
        reader = "byte_records" if self.is_on_gpu or binding.role is Role.WORKSPACE else "records"
        return f"cwrap::{reader}(call, {self.struct_class})"

    def _with_pointer(self, binding: Binding, declaration: str) -> str:
        data = f"static_cast<{self.cpp}>({binding.view}.data)" if self.is_text else f"{binding.view}.data"
        return f"{declaration}\n{attribute_of(binding)}{self.cpp} {binding.variable} = {data};"

    def declare(self, binding: Binding, method: str, arguments: list[str]) -> str:
        """Declares `view_x` as `call.<method>(arguments)`, and `arg_x` as its pointer."""
        view, start = binding.view, f"{self._source(binding)}.{method}<{self.request(binding)}>("
        is_too_long = len(f"auto {view} = {start}") + len(arguments[0]) >= LINE_WIDTH
        request = wrapped(f"auto {view} =\n    {start}" if is_too_long else f"auto {view} = {start}", arguments, ");")
        return self._with_pointer(binding, request)

    def read_view(self, binding: Binding) -> str:
        return f"{self._source(binding)}.array<{self.request(binding)}>({binding.slot})"

    def _copying(self, binding: Binding) -> list[str]:
        condition = self.array.copies_if
        return [str(binding.slot), *([] if condition is None else [f"/* must copy */ {condition}"])]

    def declare_or_zeros(self, binding: Binding, arguments: list[str]) -> str:
        """For `default: zeros`. `arguments` are those that allocate it."""
        source = self._source(binding)
        zeros = wrapped(f"    ? {source}.output<{self.request(binding, allocates=True)}>(", arguments, ")")
        given = wrapped(f"    : {source}.returned_copy<{self.request(binding)}>(", self._copying(binding), ");")
        return self._with_pointer(binding, f"auto {binding.view} = call.is_none({binding.slot})\n{zeros}\n{given}")

    def declare_unless_skipped(self, binding: Binding, arguments: list[str]) -> str:
        """For a `nullable` gradient. `arguments` are the slot, the lengths, and any shape of `...`."""
        request = self.request(binding)
        skipped = wrapped(f"    ? cwrap::skip_output<{request}>(", ["call", arguments[0], *arguments[2:]], ")")
        made = wrapped(f"    : call.output<{request}>(", arguments, ");")
        return self._with_pointer(binding, f"auto {binding.view} = call.is_skipped({binding.slot})\n{skipped}\n{made}")

    def unpack(self, binding: Binding, default: str | None) -> str:
        if binding.argument.get(OUTPUT) or self.may_share:
            return self.declare(binding, "returned_copy", self._copying(binding))
        return self.declare(binding, "array", [str(binding.slot)])

    def object(self, binding: Binding) -> str | None:
        if binding.from_out:
            return None if binding.looped else f"{binding.view}.object.get()"
        return super().object(binding)

    def respelled(self, binding: Binding) -> str:
        array, variable = self.array, binding.variable
        if array.element.is_packed:
            return variable
        inner = () if array.shape.batched else array.shape.dimensions[1:]
        lengths = [str(size.value) for size in inner if isinstance(size, Number) and size.value]
        if inner and len(lengths) == len(inner) and array.layout == "C":
            return f"cwrap::respell_rows<{', '.join(lengths)}>({variable})"
        return variable if array.element.dtype in _ONE_SPELLING or self.struct_class else f"cwrap::respell({variable})"

    def received(self, is_returned: bool) -> str:
        return f"cwrap::pointer_result<{'' if self.array.writable else 'const '}{self.stored}>"

    def pack_made(self, result: Result, signature: Signature) -> str:
        if binding := result.binding:
            return (
                f"cwrap::trim({binding.view}, length_{binding.stem})" if result.trim else f"{binding.view}.to_python()"
            )
        assert signature.c_result
        if signature.c_result.borrowed:
            return f"cwrap::read_only_copy<{self.item}>(call, result, result_shape)"
        if not signature.c_result.free or self.is_bytes:
            return f"cwrap::copy_to_python<{self.item}>(call, result, result_shape)"
        free = free_function(signature.c_result.free, f"{self.stored}*")
        return f"cwrap::adopt_array<{self.item}>(call, result, result_shape, {guard_of(result)}, {free})"


class Arrays(KindSupplier):
    keys = (LAYOUT, ALIGN, CONVERT, COPY, UNINITIALIZED)

    def __init__(self) -> None:
        self._plain: dict[tuple[CType, Shape, Device], Kind] = {}  # a library's functions repeat their declarators

    def get_kind(self, argument: Argument, role: Role, device: Device, ctx: Context) -> Kind | None:
        if argument.shape is None:
            return None
        if argument.values:
            return ArrayKind.declared(argument, role, device, ctx) if argument.get(LIST) is None else None
        key = (argument.ctype, argument.shape, device)
        if (kind := self._plain.get(key)) is None:
            kind = self._plain[key] = ArrayKind.declared(argument, role, device, ctx)
        return kind
