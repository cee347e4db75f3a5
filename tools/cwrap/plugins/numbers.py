"""The types bool, integers, reals and complex numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import FLAGS
from cwrap.model.scalars import SCALARS, Scalar
from cwrap.model.text import integer_literal, is_identifier
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import Converter, Default, is_null_word
from cwrap.pipeline.plugin import Plugin

_REAL = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)[fFlL]?")
_SPECIAL = re.compile(r"([-+]?)\.?(inf|nan)", re.IGNORECASE)
_LARGEST = {"float16": 65519.0, "bfloat16": 3.39e38, "float32": 3.4028235e38, "complex64": 3.4028235e38}


class NumberConverter(Converter):
    element: Scalar

    def __init__(self, scalar: Scalar) -> None:
        self.element = self.travels_as = scalar
        self.cpp = scalar.cpp
        self.annotation = {"int": "typing.SupportsIndex", "float": "typing.SupportsFloat"}.get(
            scalar.python_type, scalar.python_type
        )
        self.headers = ("complex",) if scalar.kind == "complex" else ()

    @property
    def result_annotation(self) -> str:
        return self.element.python_type

    @property
    def identity(self) -> Hashable:
        return self.element.dtype

    def read(self, slot: str) -> str:
        return f"call.scalar<{self.element.tag}>({slot})"

    match = read

    def pack(self, value: str) -> str:
        return f"cwrap::to_python({value})"

    def narrowed(self, expression: str, name: str) -> str:
        """`expression` as this type, with a range check where one can fail."""
        if self.element.is_integer or self.element.dtype in ("float32", "float16", "bfloat16"):
            return f'call.narrow<{self.element.tag}>({expression}, "{name}")'
        return f"static_cast<{self.cpp}>({expression})"

    def default(self, text: str) -> Default:
        kind = self.element.kind
        if is_null_word(text):
            raise Error(f"a number cannot default to {text}", hint="only pointers, strings and arrays can be None")
        if kind == "bool":
            flag = {**FLAGS, "1": True, "0": False}.get(text.lower())
            if flag is None and (integer_literal(text) is not None or _REAL.fullmatch(text)):
                raise Error(f"the default {text} is not a bool", hint="write true or false")
            return Default(text) if flag is None else Default(str(flag).lower(), str(flag))
        text = {"True": "1", "False": "0", "true": "1", "false": "0"}.get(text, text)
        return self._integer_default(text) if self.element.is_integer else self._real_default(text)

    def _integer_default(self, text: str) -> Default:
        digits = text.replace("_", "") if not is_identifier(text) else text
        value = integer_literal(digits)
        if value is None:
            if _REAL.fullmatch(text) or text.isdigit():
                raise Error(
                    f"the default {text} is not an integer",
                    hint="a leading 0 means octal, as in C" if text.isdigit() else "write a whole number",
                )
            return Default(text)
        low, high = self.element.limits
        if not low <= value <= high:
            raise Error(f"the default {text} does not fit {self.element.dtype}", hint=f"it holds {low} to {high}")
        return Default("INT64_MIN" if value == -(2**63) else f"{value}u" if value >= 2**63 else digits, str(value))

    def _real_default(self, text: str) -> Default:
        cpp = text
        value: complex
        if special := _SPECIAL.fullmatch(text):
            value, cpp = (
                float(special[1] + special[2]),
                special[1] + ("NAN" if special[2].lower() == "nan" else "INFINITY"),
            )
        elif (whole := integer_literal(text)) is not None:
            value = float(str(whole))
            cpp = text if abs(whole) < 2**63 else repr(value)
        elif real := _REAL.fullmatch(text):
            value = float(real[1])
        elif self.element.kind == "complex" and re.fullmatch(r"[-+.\deE]*\d\.?j", text.replace(" ", "")):
            value = complex(text.replace(" ", ""))
            cpp = f"{value.real!r}, {value.imag!r}"
        else:
            return Default(text)
        if not special and abs(value) > _LARGEST.get(self.element.dtype, 1.7976931348623157e308):
            raise Error(f"the default {text} does not fit {self.element.dtype}", hint="write `inf` for infinity")
        if self.element.tag not in ("float", "double"):
            cpp = f"{self.cpp}({cpp})"
        if math.isnan(value.real):
            return Default(cpp)
        return Default(cpp, repr(value).replace("inf", "1e999").strip("()"))


class Numbers(Plugin):
    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        scalar = SCALARS.get(ctype.base if ctype.const and ctype.reference and not ctype.pointers else ctype.name)
        return NumberConverter(scalar) if scalar and not ctx.entry_for(ctype) else None
