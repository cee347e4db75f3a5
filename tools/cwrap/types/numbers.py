"""Numbers: bool, the integers, the reals and the complex numbers. model/scalars.py lists them."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from cwrap.model.ctype import CType
from cwrap.model.scalars import SCALARS, Scalar
from cwrap.types.base import DefaultValue, FrameworkForm, ValueType, checked_result
from cwrap.types.number_literals import parse_default
from cwrap.types.table import Family, TypeTable

_PROTOCOLS = {"int": "typing.SupportsIndex", "float": "typing.SupportsFloat"}


class NumberType(ValueType):
    """A library may have a complex type of its own with the same layout, so complex values go through helpers."""

    number: Scalar

    def __init__(self, scalar: Scalar) -> None:
        self.number, self.cpp = scalar, scalar.cpp
        #: For an array of it: what C's pointer points to, and the element as the runtime's templates take it.
        self.pointee, self.tag = "uint8_t" if scalar.is_packed else scalar.cpp, scalar.tag
        self.framework_form = FrameworkForm(scalar.python_type, scalar)  # type: ignore[arg-type]
        self.may_be_number = scalar.kind not in ("bool", "complex")
        self.has_invalid_bytes = scalar.kind == "bool"
        self._is_complex = scalar.kind == "complex"
        self._is_float4 = scalar.is_packed and scalar.kind == "float"
        self.is_plain_data = not self._is_float4  # NumPy has no dtype for a struct's member of that type
        if self._is_complex:
            self.headers, self.field_arguments = ("complex",), (f"cwrap::DType::{scalar.dtype}",)

    @cached_property
    def annotation(self) -> str:
        return _PROTOCOLS.get(self.number.python_type, self.number.python_type)

    @cached_property
    def result_annotation(self) -> str:
        return self.number.python_type

    @property
    def identity(self) -> Hashable:
        return self.number.dtype

    def read(self, slot: str) -> str:
        return self.from_runtime(self.match(slot))

    def match(self, slot: str) -> str:
        return f"call.scalar<{self.number.tag}>({slot})"

    def from_runtime(self, value: str, is_address: bool = False) -> str:
        """C++ that gives this type to a number, or to a pointer to one, which the runtime has in its own."""
        return value

    def default(self, text: str) -> DefaultValue:
        return parse_default(str(text), self.number)

    def convert(self, value: str, name: str) -> str:
        if self.number.is_integer or self.number.is_small_float or self.number.dtype == "float32":
            return f'call.narrow<{self.number.tag}>({value}, "{name}")'
        if self._is_complex:
            return f"cwrap::complex_value<{self.cpp}>({value})"
        return f"static_cast<{self.cpp}>({value})"

    def respell(self, passed: str, is_address: bool) -> str:
        may_be_long_long = is_address and self.number.dtype in ("int64", "uint64")
        return f"cwrap::respell({passed})" if may_be_long_long or self._is_complex else passed

    def result_conversion(self, is_returned: bool) -> str:
        if self._is_complex:
            return f"cwrap::complex_result<{self.cpp}>"
        return checked_result(self.cpp, is_returned) if self.may_be_number else ""

    def pack(self, value: str) -> str:
        return f"cwrap::to_python({value})"

    def to_element(self, value: str) -> str:
        return f"float({value})" if self._is_float4 else value

    def from_element(self, number: str, name: str) -> str:
        return self.convert(number, name) if self._is_float4 else ""

    def assign_member(self, member: str, slot: str) -> str:
        given = self.read(slot)
        if self.number.is_integer:  # the member may be a bit-field, which shows only by losing the value
            return f"if (auto given = {given}; ({member} = given) != given) cwrap::fail_bit_field(call, {slot}, given);"
        return f"cwrap::assign_complex({member}, {given});" if self._is_complex else f"{member} = {given};"

    def pack_member(self, member: str) -> str:
        return self.pack(f"{self.result_conversion(is_returned=True)}({member})" if self._is_complex else member)


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    is_const_reference = ctype.const and ctype.reference and not ctype.pointers
    scalar = SCALARS.get(ctype.base if is_const_reference else ctype.name)
    return NumberType(scalar) if scalar and not types.entry_for(ctype) else None


FAMILY = Family("Numbers", _resolve)
