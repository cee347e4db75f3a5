"""Small facts about libclang's types."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from cwrap.importer.names import Names
from cwrap.model.ctype import parse_type
from cwrap.model.errors import Error
from cwrap.model.text import is_identifier

INTEGERS = {
    "SCHAR": "signed char",
    "UCHAR": "unsigned char",
    "SHORT": "short",
    "USHORT": "unsigned short",
    "INT": "int",
    "UINT": "unsigned int",
    "LONG": "long",
    "ULONG": "unsigned long",
    "LONGLONG": "long long",
    "ULONGLONG": "unsigned long long",
}
NUMBERS = {**INTEGERS, "FLOAT": "float", "DOUBLE": "double", "BOOL": "bool"}
COMPLEX = {"FLOAT": "complex64", "DOUBLE": "complex128"}
ARRAYS = ("CONSTANTARRAY", "INCOMPLETEARRAY", "VARIABLEARRAY")
FUNCTIONS = ("FUNCTIONPROTO", "FUNCTIONNOPROTO")
_TYPE_WORDS = ("bool", "class", "complex", "restrict", "self")
_QUALIFIERS = re.compile(r"\b(?:_*restrict_*|volatile|_Nullable|_Nonnull|_Null_unspecified)\b ?|(?<=[*\[]) ?const\b ?")


def kind_of(type_or_cursor: Any) -> str:
    try:
        return str(type_or_cursor.kind.name)
    except ValueError:  # the bindings lack some kinds, such as _Float16 and the attribute flag_enum
        return "UNKNOWN"


def enumerators(enum: Any) -> list[Any]:
    """An enum's attributes are among its children too."""
    return [child for child in enum.get_children() if kind_of(child) == "ENUM_CONSTANT_DECL"]


def is_char(ctype: Any) -> bool:
    return kind_of(ctype.get_canonical()) in ("CHAR_S", "CHAR_U")


def typedefs_of(ctype: Any) -> Iterator[Any]:
    """The typedef that `ctype` is written as, the one that this is written as, and so on."""
    while kind_of(declaration := ctype.get_declaration()) == "TYPEDEF_DECL":
        yield declaration
        ctype = declaration.underlying_typedef_type


def target_of(ctype: Any) -> Any:
    """What a pointer or an array points to, with its typedef if it has one. None for any other type."""
    canonical = ctype.get_canonical()
    kind = kind_of(canonical)
    spellings = [ctype, *(each.underlying_typedef_type for each in typedefs_of(ctype)), canonical]
    written = next(each for each in spellings if kind_of(each) == kind)
    if kind == "POINTER":
        return written.get_pointee()
    return written.element_type if kind in ARRAYS else canonical if kind in FUNCTIONS else None


def is_target_const(ctype: Any) -> bool:
    canonical = ctype.get_canonical()
    return bool((canonical.get_pointee() if kind_of(canonical) == "POINTER" else canonical).is_const_qualified())


def first_length(array: Any) -> str | None:
    """As written, with any `static`."""
    text = _QUALIFIERS.sub("", array.get_canonical().spelling)
    match = re.search(r"\[([^][]*)\]", text)
    length = match[1].strip() if match else ""
    return None if length in ("", "*") else length


def as_written(ctype: Any) -> str:
    text = _QUALIFIERS.sub("", ctype.spelling).strip()
    if kind_of(ctype) in ARRAYS and text.count("[") == 1 and "(" not in text:
        text = text.partition("[")[0].strip() + "*"
    return re.sub(r" +\*", "*", text.removeprefix("const ") if "*" not in text and "[" not in text else text)


@cache
def type_key(text: str) -> str:
    """The same for all the spellings of one type."""
    try:
        ctype = parse_type(text)
    except Error:
        return "".join(text.split())
    return f"const {ctype.identity}" if ctype.const and ctype.pointers else ctype.identity


def parameter_names(given: Sequence[str]) -> list[str]:
    names = Names()
    for word in _TYPE_WORDS:
        names.reserve(word)
    claimed = [names.claim(name) if is_identifier(name := each.lstrip("_")) else "" for each in given]
    return [name or names.claim(f"arg{position}") for position, name in enumerate(claimed)]
