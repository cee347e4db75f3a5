"""The types `const char*` and `char`."""

from __future__ import annotations

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.text import character_literal, string_literal
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import NULL_DEFAULT, Converter, Default, is_null_word
from cwrap.pipeline.plugin import Plugin


class StringConverter(Converter):
    annotation = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
    result_annotation = "str | None"
    summary = "str"
    travels_as = "string"
    can_be_null = True

    def __init__(self, ctype: CType) -> None:
        self.cpp = ctype.name

    def read(self, slot: str) -> str:
        if self.cpp == "char*":
            raise Error(
                "C may write to a `char*`, and a str cannot change",
                hint="if C only reads it, write `const char* s`; if C fills it, `char s[n]` with `output: true`",
            )
        return f"call.string({slot})"

    match = read

    def pack(self, value: str) -> str:
        return f"cwrap::string_to_python({value})"

    def default(self, text: str) -> Default:
        """`null` and `None` are text here, unless the argument is nullable."""
        if is_null_word(text) and text in ("NULL", "nullptr"):
            return NULL_DEFAULT
        return Default(string_literal(text), ascii(str(text)))


class CharacterConverter(Converter):
    cpp = "char"
    annotation = "str"
    travels_as = "char"

    def read(self, slot: str) -> str:
        return f"call.character({slot})"

    match = read

    def pack(self, value: str) -> str:
        return f"cwrap::character_to_python({value})"

    def default(self, text: str) -> Default:
        character = text[1] if len(text) == 3 and text[0] == text[2] == "'" else str(text)
        if len(character) != 1 or not character.isascii():
            raise Error(f"the default '{text}' is not one ASCII character", hint="write `default: N`")
        return Default(character_literal(character), ascii(character))


class Strings(Plugin):
    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        if ctype.base != "char" or ctype.reference or ctype.pointers > 1 or ctx.entry_for(ctype):
            return None
        return StringConverter(ctype) if ctype.pointers else CharacterConverter()
