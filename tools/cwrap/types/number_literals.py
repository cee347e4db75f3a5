"""Reads the `default` of a number.

People write literals as C, YAML or Python has them: `0x10`, `1e-3f`, `.inf`, `yes`, `2j`. Each becomes a C++ literal
and a Python one, once it is known to fit. Any other text is taken for a C++ expression.
"""

from __future__ import annotations

import math
import re
import sys
from functools import lru_cache

from cwrap.model.errors import Error
from cwrap.model.keys import FLAGS
from cwrap.model.scalars import Scalar
from cwrap.model.text import integer_literal, is_identifier
from cwrap.types.base import DefaultValue, is_null_word

REAL_LITERAL = r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"  # without a suffix
_REAL = re.compile(f"({REAL_LITERAL})[fFlL]?")
_INFINITY_OR_NAN = re.compile(r"([-+]?)\.?(inf|nan)", re.IGNORECASE)
_IMAGINARY = re.compile(r"[-+.\deE]*\d\.?j")
# The largest values that still round to a finite number.
_LARGEST = {
    "float4_e2m1fn": math.nextafter(7, 0),
    "float8_e8m0fnu": math.nextafter(1.5 * 2.0**127, 0),
    "float8_e4m3fn": 464.0,
    "float8_e5m2": 61439.0,
    "float16": 65519.0,
    "bfloat16": 3.39e38,
    "float32": 3.4028235e38,
    "complex64": 3.4028235e38,
}


@lru_cache(maxsize=1024)
def parse_default(text: str, number: Scalar) -> DefaultValue:
    if is_null_word(text):
        raise Error(f"a number cannot default to {text}", hint="only pointers, strings and arrays can be None")
    if number.kind == "bool":
        return _bool(text)
    text = {"True": "1", "False": "0", "true": "1", "false": "0"}.get(text, text)
    return _integer(text, number) if number.is_integer else _real_or_complex(text, number)


def _bool(text: str) -> DefaultValue:
    flag = {**FLAGS, "1": True, "0": False}.get(text.lower())
    if flag is not None:
        return DefaultValue(str(flag).lower(), str(flag))
    if integer_literal(text) is not None or _REAL.fullmatch(text):
        raise Error(f"the default {text} is not a bool", hint="write true or false")
    return DefaultValue(text)


def _integer(text: str, number: Scalar) -> DefaultValue:
    digits = text if is_identifier(text) else text.replace("_", "")
    value = integer_literal(digits)
    if value is None:
        if _REAL.fullmatch(text) or text.isdigit():
            hint = "a leading 0 means octal, as in C" if text.isdigit() else "write a whole number"
            raise Error(f"the default {text} is not an integer", hint=hint)
        return DefaultValue(text)
    low, high = number.limits
    if not low <= value <= high:
        raise Error(f"the default {text} does not fit {number.dtype}", hint=f"it holds {low} to {high}")
    if value == -(2**63):  # C++ has no literal for it
        return DefaultValue("INT64_MIN", str(value))
    return DefaultValue(f"{value}u" if value >= 2**63 else digits, str(value))


def _check_range(text: str, value: complex, dtype: str, is_special: bool) -> None:
    """`is_special` says that the text names an infinity or NaN, and is not just a huge number."""
    largest = _LARGEST.get(dtype, sys.float_info.max)
    if dtype == "float4_e2m1fn":
        fits, hint = abs(value) <= largest, "it holds -6 to 6"
    elif dtype == "float8_e8m0fnu":
        fits, hint = 0 < value.real <= largest or math.isnan(value.real), "it holds the powers of two, and no zero"
    else:
        fits, hint = is_special or abs(value) <= largest, "write `inf` for infinity"
    if not fits:
        raise Error(f"the default {text} does not fit {dtype}", hint=hint)


def _real_or_complex(text: str, number: Scalar) -> DefaultValue:
    cpp = text
    value: complex
    if special := _INFINITY_OR_NAN.fullmatch(text):
        value = float(special[1] + special[2])
        cpp = special[1] + ("NAN" if special[2].lower() == "nan" else "INFINITY")
    elif (whole := integer_literal(text)) is not None:
        value = float(str(whole))  # through text, a huge integer becomes infinity and does not raise
        cpp = text if abs(whole) < 2**63 else repr(value)
    elif real := _REAL.fullmatch(text):
        value = float(real[1])
    elif number.kind == "complex" and _IMAGINARY.fullmatch(text.replace(" ", "")):
        value = complex(text.replace(" ", ""))
        cpp = f"{value.real!r}, {value.imag!r}"
    else:
        return DefaultValue(text)
    _check_range(text, value, number.dtype, is_special=bool(special))
    if number.tag not in ("float", "double"):
        cpp = f"{number.cpp}({cpp})"
    if math.isnan(value.real):  # Python has no literal for NaN
        return DefaultValue(cpp)
    return DefaultValue(cpp, repr(value).replace("inf", "1e999").strip("()"))
