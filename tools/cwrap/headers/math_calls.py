"""Finds the calls of math.h in a C header that C++ would give another meaning. `dialect/c_math.py` has the remedy.

C++ code means C++'s overloads, so its calls are left alone. But a C header stays C if its only C++ is under
`#ifdef __cplusplus`, or under a condition that may be false.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from cwrap.dialect.c_math import NAMES, MathCall
from cwrap.headers import signs
from cwrap.headers.files import HeaderFiles, SourceFile, joined_code
from cwrap.headers.preprocessor import preprocess
from cwrap.model.text import IDENTIFIER

_NAME = f"({'|'.join(sorted(NAMES))})"
# A bracket that opens arguments. A declaration's would be followed by a type, or be empty.
_ARGUMENTS = r"\((?!\s*(?:(?:const|void|char|short|int|long|unsigned|float|double|struct)\b|\)))"
_PLAIN_CALL = re.compile(rf"(?<![\w.])(?<!->){_NAME}\s*{_ARGUMENTS}")
_PARENTHESISED_CALL = re.compile(rf"\([\s&(]*{_NAME}(?:\s*\))+\s*{_ARGUMENTS}")
_AS_ARGUMENT = re.compile(rf"[(,]\s*{_NAME}\s*(?=[,)])")
_AS_MACRO_BODY = re.compile(rf"#\s*define\s+\w+[ \t]+{_NAME}[ \t]*$", re.MULTILINE)
_LAST_WORD = re.compile(r"(\w+)\s*\Z")
_OPEN_CALL = re.compile(r"(\w+)\s*\([^()]*\Z")
_LOOK_BEHIND = 200  # characters
# A C header may include these for C++, under `#ifdef __cplusplus`.
_C_LIBRARY_FOR_CPLUSPLUS = re.compile(r"#\s*include\s*<c(?:std\w+|string|math|assert|float|limits|inttypes)>")
_CUDA_QUALIFIERS = {"__device__", "__global__"}


class MathInHeader(NamedTuple):
    """What a C header needs so that math.h keeps C's meaning in it."""

    calls: tuple[MathCall, ...] = ()
    standard_headers: tuple[str, ...] = ()  # these use the same names, so they must come before the macros
    macros: Mapping[str, set[str]] = {}  # the header's own, each with the names in its body


def _text_before(position: int, code: str) -> str:
    return code[max(0, position - _LOOK_BEHIND) : position]


def _calls_in(code: str, macros: Collection[str]) -> Iterator[MathCall]:
    """Yields the functions of math.h that the code may call. `macros` are the names of the header's macros."""
    yield from map(MathCall, _PLAIN_CALL.findall(code))
    yield from map(MathCall, _AS_MACRO_BODY.findall(code))  # as in `#define GROW exp`
    for match in _AS_ARGUMENT.finditer(code):  # as in `APPLY(exp, x)`
        callee = _OPEN_CALL.search(_text_before(match.start(1), code))
        if callee and callee[1] in macros:
            yield MathCall(match[1])
    for match in _PARENTHESISED_CALL.finditer(code):
        word = _LAST_WORD.search(_text_before(match.start(), code))
        if word is None or word[1] in ("return", "else"):  # and so not `PREFIX(exp)(x)` or `if (exp) (x)++`
            yield MathCall(match[1], is_parenthesised=True)


def _is_cplusplus(code: str, cuda_words: set[str]) -> bool:
    return signs.looks_like_cplusplus(code) or not cuda_words.isdisjoint(IDENTIFIER.findall(code))


def math_in(header: SourceFile, files: HeaderFiles) -> MathInHeader:
    """Searches a header that may be C, with the headers of its own library that it includes."""
    parts = files.with_library(header)
    code = joined_code(parts)
    macros = signs.macros_in(code)
    calls = set(_calls_in(code, macros))
    if not calls:
        return MathInHeader()
    standard_headers = ["math.h", "stdlib.h", *(["complex"] if "complex.h" in code else [])]
    cuda_words = _CUDA_QUALIFIERS | {name for name, body in macros.items() if body & _CUDA_QUALIFIERS}
    if _is_cplusplus(_C_LIBRARY_FOR_CPLUSPLUS.sub("", code) if "__cplusplus" in code else code, cuda_words):
        calls = set(_calls_in(_c_parts(header, parts, files, cuda_words), macros))
        if calls:
            included = preprocess(header, files, "c++", with_library=True).certain_outside
            standard_headers += [name for name in included if name.isidentifier()]
    # One macro serves all the calls of a name, and the one for `(exp)(x)` also serves `exp(x)`.
    needed = [call for call in calls if call.is_parenthesised or MathCall(call.name, True) not in calls]
    return MathInHeader(tuple(sorted(needed)), tuple(dict.fromkeys(standard_headers)), macros)


def _c_parts(header: SourceFile, parts: list[SourceFile], files: HeaderFiles, cuda_words: set[str]) -> str:
    """The code that is C, in a header that has C++ or CUDA somewhere."""
    as_c = preprocess(header, files, "c", with_library=True)
    if _is_cplusplus(as_c.certain_code, cuda_words):
        return ""
    found = [
        code
        for branches, code in as_c.code.items()
        if not NAMES.isdisjoint(IDENTIFIER.findall(code))
        and not _is_cplusplus(as_c.code_along_with(branches), cuda_words)
    ]
    # The wrappers may still compile what C skips, since they are C++.
    skipped = _C_LIBRARY_FOR_CPLUSPLUS.sub("", as_c.skipped_code(parts))
    if not _is_cplusplus(skipped, cuda_words):
        found.append(skipped)
    return "\n".join(found)
