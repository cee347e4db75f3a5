"""The types `const char*` and `char`."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.kind import Kind, Spellings, Travel, is_null_word
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.scalars import DTYPES
from cwrap.model.text import character_literal, string_literal
from cwrap.pipeline.base_kind import NULL_DEFAULT, BaseKind, checked_result
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin


class StringKind(BaseKind):
    annotation = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
    result_annotation = "str | None"
    summary = "str"
    travel = Travel("str")
    can_be_null = True
    points_to_host = True

    def __init__(self, ctype: CType) -> None:
        self.cpp = ctype.name
        self.is_writable = not ctype.const

    def read(self, slot: str) -> str:
        if self.is_writable:
            raise Error(
                "C may write to a `char*`, and a str cannot change",
                hint="if C only reads it, write `const char* s`; if C fills it, `char s[n]` with `output: true`",
            )
        return self.match(slot)

    def match(self, slot: str) -> str:
        return f"call.string({slot})"

    def received(self, is_returned: bool) -> str:
        return "" if self.is_writable else "cwrap::pointer_result<const char>"

    def pack(self, value: str) -> str:
        return f"cwrap::string_to_python({value})"

    def default(self, text: str) -> Spellings:
        """`null` and `None` are text here, unless the argument is nullable."""
        if is_null_word(text) and text in ("NULL", "nullptr"):
            return NULL_DEFAULT
        return Spellings(string_literal(text), ascii(str(text)))


class CharacterKind(BaseKind):
    cpp = "char"
    annotation = "str"
    travel = Travel("char")
    element = DTYPES["uint8"]

    def read(self, slot: str) -> str:
        return f"call.character({slot})"

    match = read

    def received(self, is_returned: bool) -> str:
        return checked_result(self.cpp, is_returned)

    def pack(self, value: str) -> str:
        return f"cwrap::character_to_python({value})"

    def computed(self, binding: Binding, value: str) -> str:
        is_letter = len(value) == 1  # YAML has taken its quotes
        return super().computed(binding, self.default(value).cpp if is_letter else value)

    def default(self, text: str) -> Spellings:
        character = text[1] if len(text) == 3 and text[0] == text[2] == "'" else str(text)
        if len(character) != 1 or not character.isascii():
            raise Error(f"the default '{text}' is not one ASCII character", hint="write `default: N`")
        return Spellings(character_literal(character), ascii(character))


class Strings(Plugin):
    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        if ctype.base != "char" or ctype.reference or ctype.pointers > 1 or ctx.entry_for(ctype):
            return None
        return StringKind(ctype) if ctype.pointers else CharacterKind()
