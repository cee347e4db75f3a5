"""A library's own type for a small float, as in `types: {bf16_t: bfloat16}`.

`arg_x` then has that type, so everything that hands it to C hands over the right bits. Only where a number comes from
Python or goes back is it one of cwrap's for a moment. numbers/library_floats.h has the conversions.
"""

from __future__ import annotations

import re

from cwrap.headers.c_names import CNames
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.scalars import Scalar
from cwrap.model.text import integer_literal, names_in
from cwrap.types.base import DefaultValue
from cwrap.types.numbers import NumberType

_CUDAS_OWN = re.compile(r"(?:__)?(?:half|nv_\w+)")


class LibraryFloatType(NumberType):
    """The base of the two kinds. C gets it only as that very type, since any conversion could be wrong."""

    def __init__(self, scalar: Scalar, ctype: CType) -> None:
        super().__init__(scalar)
        self.library = ctype.cpp
        self.headers = ("cwrap/numbers/library_floats.h",)
        self.may_be_number = False

    def default(self, text: str) -> DefaultValue:
        _refuse_hexadecimal(text, self.library)
        return super().default(text)

    def respell(self, passed: str, is_address: bool) -> str:
        return passed if is_address else f"cwrap::unconverted({passed})"

    def result_conversion(self, is_returned: bool) -> str:
        return f"cwrap::library_result<{self.library}, {self.cpp}>"


class DeviceFloatType(LibraryFloatType):
    """One that only nvcc sees. A wrapper has cwrap's type in its place, and the launcher changes over."""

    def convert(self, value: str, name: str) -> str:
        _refuse_hexadecimal(value, self.library)
        return super().convert(value, name)


class HostFloatType(LibraryFloatType):
    """One that the wrappers' compiler sees."""

    def __init__(self, scalar: Scalar, ctype: CType) -> None:
        super().__init__(scalar, ctype)
        self.cpp = self.pointee = self.library
        self.tag = f"cwrap::Spelled<{self.library}, {scalar.tag}>"
        if not scalar.is_packed:
            self.field_arguments = (f"cwrap::DType::{scalar.dtype}",)

    def from_runtime(self, value: str, is_address: bool = False) -> str:
        wanted = f"const {self.library}*" if is_address else self.library
        return f"cwrap::with_bits_of<{wanted}>({value})"

    def _as_number(self, value: str) -> str:
        return f"cwrap::with_bits_of<{self.number.cpp}>({value})"

    def default(self, text: str) -> DefaultValue:
        default = super().default(text)
        return default if default.python is None else default._replace(cpp=self.from_runtime(default.cpp))

    def convert(self, value: str, name: str) -> str:
        _refuse_hexadecimal(value, self.library)
        if integer_literal(value) is not None:
            value = f"double({value})"
        return f'cwrap::library_value<{self.library}, {self.number.tag}>(call, {value}, "{name}")'

    def pack(self, value: str) -> str:
        return super().pack(self._as_number(value))

    def to_element(self, value: str) -> str:
        return super().to_element(self._as_number(value))

    def from_element(self, number: str, name: str) -> str:
        return self.convert(number, name) if self.number.is_packed else self.from_runtime(number)


def _refuse_hexadecimal(text: str, library: str) -> None:
    if re.fullmatch(r"0[xX][\da-fA-F]+[uU]?", str(text).strip()):
        hint = f"write the number in decimal; for bits, write C++ of the type {library}"
        raise Error(f"{text} may be a number or its bits", hint=hint)


def library_float(scalar: Scalar, ctype: CType, c_names: CNames) -> LibraryFloatType:
    """A wrong guess of who sees the type gives an error, and never a wrong result."""
    name = re.split(r"[ :]", ctype.base.partition("<")[0])[-1]
    is_for_device = _CUDAS_OWN.fullmatch(name) or names_in(ctype.base) & c_names.only_for_nvcc
    if is_for_device and c_names.seen_by_host is not None and name not in c_names.seen_by_host:
        return DeviceFloatType(scalar, ctype)
    return HostFloatType(scalar, ctype)
