"""The types bool, integers, reals and complex numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from functools import cached_property

from cwrap.analysis.binding import Binding
from cwrap.analysis.kind import Kind, Spellings, Travel, is_null_word
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import FLAGS
from cwrap.model.scalars import SCALARS, Scalar
from cwrap.model.text import integer_literal, is_identifier
from cwrap.pipeline.base_kind import BaseKind, checked_result
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin

_REAL = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)[fFlL]?")
_SPECIAL = re.compile(r"([-+]?)\.?(inf|nan)", re.IGNORECASE)
_PROTOCOLS = {"int": "typing.SupportsIndex", "float": "typing.SupportsFloat"}
_LARGEST = {
    "float8_e4m3fn": 464.0,
    "float8_e5m2": 61439.0,
    "float16": 65519.0,
    "bfloat16": 3.39e38,
    "float32": 3.4028235e38,
    "complex64": 3.4028235e38,
}


class NumberKind(BaseKind):
    number: Scalar

    def __init__(self, scalar: Scalar) -> None:
        self.number = scalar
        self.cpp = scalar.cpp
        self.travel = Travel(scalar.python_type, scalar)  # type: ignore[arg-type]
        self.may_be_number = scalar.kind not in ("bool", "complex")
        self.headers = ("complex",) if scalar.kind == "complex" else ()
        self._defaults: dict[str, Spellings] = {}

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
        return f"call.scalar<{self.number.tag}>({slot})"

    match = read

    def received(self, is_returned: bool) -> str:
        if self.number.kind == "complex":
            return f"cwrap::complex_result<{self.cpp}>"
        return checked_result(self.cpp, is_returned) if self.may_be_number else ""

    def pack(self, value: str) -> str:
        return f"cwrap::to_python({value})"

    def respelled(self, binding: Binding) -> str:
        is_long_pointer = binding.passing.by_address and self.number.dtype in ("int64", "uint64")
        passed = self.passed(binding)
        return f"cwrap::respell({passed})" if is_long_pointer or self.number.kind == "complex" else passed

    def narrowed(self, value: str, name: str) -> str:
        if self.number.is_integer or self.number.is_small_float or self.number.dtype == "float32":
            return f'call.narrow<{self.number.tag}>({value}, "{name}")'
        if self.number.kind == "complex":  # a library's own type has only the layout
            return f"cwrap::complex_value<{self.cpp}>({value})"
        return f"static_cast<{self.cpp}>({value})"

    def default(self, text: str) -> Spellings:
        if text not in self._defaults:
            self._defaults[text] = self._spelled(str(text))
        return self._defaults[text]

    def _spelled(self, text: str) -> Spellings:
        kind = self.number.kind
        if is_null_word(text):
            raise Error(f"a number cannot default to {text}", hint="only pointers, strings and arrays can be None")
        if kind == "bool":
            flag = {**FLAGS, "1": True, "0": False}.get(text.lower())
            if flag is None and (integer_literal(text) is not None or _REAL.fullmatch(text)):
                raise Error(f"the default {text} is not a bool", hint="write true or false")
            return Spellings(text) if flag is None else Spellings(str(flag).lower(), str(flag))
        text = {"True": "1", "False": "0", "true": "1", "false": "0"}.get(text, text)
        return self._integer_default(text) if self.number.is_integer else self._real_default(text)

    def _integer_default(self, text: str) -> Spellings:
        digits = text.replace("_", "") if not is_identifier(text) else text
        value = integer_literal(digits)
        if value is None:
            if _REAL.fullmatch(text) or text.isdigit():
                raise Error(
                    f"the default {text} is not an integer",
                    hint="a leading 0 means octal, as in C" if text.isdigit() else "write a whole number",
                )
            return Spellings(text)
        low, high = self.number.limits
        if not low <= value <= high:
            raise Error(f"the default {text} does not fit {self.number.dtype}", hint=f"it holds {low} to {high}")
        if value == -(2**63):
            return Spellings("INT64_MIN", str(value))
        return Spellings(f"{value}u" if value >= 2**63 else digits, str(value))

    def _real_default(self, text: str) -> Spellings:
        cpp = text
        value: complex
        if special := _SPECIAL.fullmatch(text):
            value = float(special[1] + special[2])
            cpp = special[1] + ("NAN" if special[2].lower() == "nan" else "INFINITY")
        elif (whole := integer_literal(text)) is not None:
            value = float(str(whole))
            cpp = text if abs(whole) < 2**63 else repr(value)
        elif real := _REAL.fullmatch(text):
            value = float(real[1])
        elif self.number.kind == "complex" and re.fullmatch(r"[-+.\deE]*\d\.?j", text.replace(" ", "")):
            value = complex(text.replace(" ", ""))
            cpp = f"{value.real!r}, {value.imag!r}"
        else:
            return Spellings(text)
        if not special and abs(value) > _LARGEST.get(self.number.dtype, 1.7976931348623157e308):
            raise Error(f"the default {text} does not fit {self.number.dtype}", hint="write `inf` for infinity")
        if self.number.tag not in ("float", "double"):
            cpp = f"{self.cpp}({cpp})"
        if math.isnan(value.real):
            return Spellings(cpp)
        return Spellings(cpp, repr(value).replace("inf", "1e999").strip("()"))


class Numbers(Plugin):
    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        scalar = SCALARS.get(ctype.base if ctype.const and ctype.reference and not ctype.pointers else ctype.name)
        return NumberKind(scalar) if scalar and not ctx.entry_for(ctype) else None
