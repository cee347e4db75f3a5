"""Helpers for libclang's types and cursors, which its Python bindings leave untyped."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from cwrap.importer.names import PythonNames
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
    """The name of libclang's kind, such as "POINTER" or "FUNCTION_DECL"."""
    try:
        return str(type_or_cursor.kind.name)
    except ValueError:  # the bindings lack some kinds, such as _Float16 and the attribute flag_enum
        return "UNKNOWN"


def enumerators(enum: Any) -> list[Any]:
    """The members of an enum. Its attributes are among its children too, and are left out."""
    return [child for child in enum.get_children() if kind_of(child) == "ENUM_CONSTANT_DECL"]


def is_char(ctype: Any) -> bool:
    """Whether it is plain `char`, which is text. `signed char` and `unsigned char` are numbers."""
    return kind_of(ctype.get_canonical()) in ("CHAR_S", "CHAR_U")


def typedefs_of(ctype: Any) -> Iterator[Any]:
    """Yields the typedef that `ctype` is written as, then the one behind that, and so on."""
    while kind_of(declaration := ctype.get_declaration()) == "TYPEDEF_DECL":
        yield declaration
        ctype = declaration.underlying_typedef_type


def target_of(ctype: Any) -> Any:
    """What a pointer or an array points to, with its typedef if it has one. None for any other type."""
    canonical = ctype.get_canonical()
    kind = kind_of(canonical)
    spellings = [ctype, *(typedef.underlying_typedef_type for typedef in typedefs_of(ctype)), canonical]
    written = next(spelling for spelling in spellings if kind_of(spelling) == kind)
    if kind == "POINTER":
        return written.get_pointee()
    return written.element_type if kind in ARRAYS else canonical if kind in FUNCTIONS else None


def is_target_const(ctype: Any) -> bool:
    """Whether a pointer or an array has `const` elements."""
    canonical = ctype.get_canonical()
    return bool((canonical.get_pointee() if kind_of(canonical) == "POINTER" else canonical).is_const_qualified())


def first_length(array: Any) -> str | None:
    """An array's first length as it is written, with any `static`. None for `[]`."""
    text = _QUALIFIERS.sub("", array.get_canonical().spelling)
    match = re.search(r"\[([^][]*)\]", text)
    length = match[1].strip() if match else ""
    return None if length in ("", "*") else length


def as_written(ctype: Any) -> str:
    """Spells a type as rules and questions do: an array as a pointer, and no qualifier but a target's `const`."""
    text = _QUALIFIERS.sub("", ctype.spelling).strip()
    if kind_of(ctype) in ARRAYS and text.count("[") == 1 and "(" not in text:
        text = text.partition("[")[0].strip() + "*"
    return re.sub(r" +\*", "*", text.removeprefix("const ") if "*" not in text and "[" not in text else text)


@cache
def type_key(text: str) -> str:
    """A key that is the same for all spellings of one type, such as `unsigned` and `unsigned int`."""
    try:
        ctype = parse_type(text)
    except Error:
        return "".join(text.split())
    return f"const {ctype.identity}" if ctype.const and ctype.pointers else ctype.identity


def parameter_names(given: Sequence[str]) -> list[str]:
    """Gives each parameter a distinct name that cwrap accepts. An unnamed one becomes `arg0`, `arg1` and so on."""
    names = PythonNames()
    for word in _TYPE_WORDS:
        names.reserve(word)
    claimed = [names.claim(name) if is_identifier(name := spelling.lstrip("_")) else "" for spelling in given]
    return [name or names.claim(f"arg{position}") for position, name in enumerate(claimed)]
