"""`const char*` as a str, and `char` as a str of one character."""

from __future__ import annotations

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.scalars import DTYPES
from cwrap.model.text import character_literal, string_literal
from cwrap.types.base import NULL_DEFAULT, DefaultValue, FrameworkForm, ValueType, checked_result, is_null_word
from cwrap.types.table import Family, TypeTable


class TextType(ValueType):
    """Text that ends with a NUL. C gets the UTF-8 of the caller's str, which lasts for the call."""

    annotation = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
    result_annotation = "str | None"
    summary = "str"
    framework_form = FrameworkForm("str")
    can_be_null = True
    points_to_host = True

    def __init__(self, ctype: CType) -> None:
        self.cpp = ctype.name
        self.is_writable = not ctype.const

    def read(self, slot: str) -> str:
        if self.is_writable:
            hint = "if C only reads it, write `const char* s`; if C fills it, `char s[n]` with `output: true`"
            raise Error("C may write to a `char*`, and a str cannot change", hint=hint)
        return f"call.string({slot})"

    def match(self, slot: str) -> str:
        return f"call.string({slot})"  # while overloads are rated, `call` is an object whose methods give a Match

    def default(self, text: str) -> DefaultValue:
        """Only C's words mean a null pointer here. `null` and `None` are text, unless the argument is nullable."""
        if is_null_word(text) and text in ("NULL", "nullptr"):
            return NULL_DEFAULT
        return DefaultValue(string_literal(text), ascii(str(text)))

    def result_conversion(self, is_returned: bool) -> str:
        return "" if self.is_writable else "cwrap::pointer_result<const char>"

    def pack(self, value: str) -> str:
        return f"cwrap::string_to_python({value})"


class CharacterType(ValueType):
    """One ASCII character, such as the `'N'` that LAPACK takes for "not transposed"."""

    cpp = "char"
    annotation = "str"
    framework_form = FrameworkForm("char")
    element = DTYPES["uint8"]
    is_plain_data = True
    field_arguments = ("cwrap::DType::bytes",)

    def read(self, slot: str) -> str:
        return f"call.character({slot})"

    match = read

    def default(self, text: str) -> DefaultValue:
        character = text[1] if len(text) == 3 and text[0] == text[2] == "'" else str(text)
        if len(character) != 1 or not character.isascii():
            raise Error(f"the default '{text}' is not one ASCII character", hint="write `default: N`")
        return DefaultValue(character_literal(character), ascii(character))

    def convert(self, value: str, name: str) -> str:
        return self.default(value).cpp if len(value) == 1 else value  # YAML has taken the quotes off 'N'

    def result_conversion(self, is_returned: bool) -> str:
        return checked_result(self.cpp, is_returned)

    def pack(self, value: str) -> str:
        return f"cwrap::character_to_python({value})"


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    if ctype.base != "char" or ctype.reference or ctype.pointers > 1 or types.entry_for(ctype):
        return None
    return TextType(ctype) if ctype.pointers else CharacterType()


FAMILY = Family("Strings", _resolve)
