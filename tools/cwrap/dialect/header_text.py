"""What the text of a header suggests. Each function takes code without its comments and literals."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cwrap.dialect import c_math
from cwrap.model.text import IDENTIFIER

_CPLUSPLUS = re.compile(
    r"\btemplate\s*<|\bnamespace\s+\w*\s*\{|\bclass\s+\w+\s*[:{;]|\w::\w|\bconstexpr\b|\bnoexcept\b"
    r"|[(,]\s*const\s+\w+\s*&|#\s*include\s*<\w+>|#\s*include\s*<[\w/]+\.hpp>"
)
# Less certain signs of C++. A wrong guess about linkage fails to link, so only `math_calls` goes by these.
_MEMBER_FUNCTION = (
    r"\b(?:struct|union)\s+\w+\s*\{[^{}]*?\w[\s*&]+[A-Za-z]*[a-z]\w*\s*\((?!\s*\*)[^()]*\)\s*(?:const\s*)?[{;]"
)
_LESSER_SIGNS = re.compile(
    rf"{_MEMBER_FUNCTION}|\b\w+_cast\s*<|\b(?:public|private)\s*:|\busing\s+\w|\boperator\s*[-+*/=<(\[]|\w&\s+\w+\s*[,)]"
)
# A C header may include these for C++, under `#ifdef __cplusplus`.
_C_LIBRARY_FOR_CPLUSPLUS = re.compile(r"#\s*include\s*<c(?:std\w+|string|math|assert|float|limits|inttypes)>")
_CUDA = re.compile(r"\b__(?:device|global)__\b")
_TYPE = r"(?:const|void|char|short|int|long|unsigned|float|double|struct)\b"
_MATH_CALL = re.compile(rf"(?<![\w.])(?<!->)({'|'.join(sorted(c_math.NAMES))})\s*\((?!\s*(?:{_TYPE}|\)))")
_MACRO = re.compile(r"#\s*define\s+(\w+)((?:.*\\\n)*.*)")
# What follows the keyword, up to the bracket or sign that tells a function from a variable.
_STATIC = re.compile(r"\b(?:static|thread_local|_Thread_local|__thread)\b(?=([^;={(]*)(\(\s*\*|[;={(]))")
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|_Alignas|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_CONSTANT = re.compile(r"\bconst\b[^*]*$|\bconstexpr\b")
_IN_A_PARAMETER = re.compile(r"[^\[]*\]")  # as in `double a[static 3]`
_COMPOUND_LITERAL = re.compile(r"\bstatic\b[^;={(]*=\s*&?\s*\((?!\s*const\b)[^()]*\)\s*\{")  # it has storage of its own
_UNNAMED_NAMESPACE = re.compile(r"\bnamespace\s*\{")


def has_cplusplus(code: str) -> bool:
    return _CPLUSPLUS.search(code) is not None


def macros_in(code: str) -> dict[str, set[str]]:
    """For each macro, the names that follow its own."""
    macros: dict[str, set[str]] = {}
    for name, body in _MACRO.findall(code):
        macros.setdefault(name, set()).update(IDENTIFIER.findall(body))
    return macros


def math_calls(code: str) -> set[str]:
    """The functions of math.h that C code calls and C++ overloads. There are none in C++ or CUDA."""
    names = set(_MATH_CALL.findall(code))
    if names and "__cplusplus" in code:
        code = _C_LIBRARY_FOR_CPLUSPLUS.sub("", code)
    return set() if not names or has_cplusplus(code) or _LESSER_SIGNS.search(code) or _CUDA.search(code) else names


def reached_from(name: str, macros: dict[str, set[str]]) -> set[str]:
    """The names that a macro expands to, through any others."""
    found: set[str] = set()
    waiting = [name]
    for macro in waiting:
        more = macros.get(macro, set()) - found
        found |= more
        waiting += more
    return found


def may_have_variable(codes: Iterable[str]) -> bool:
    """Whether each C++ file that has this code could get a variable of its own."""
    for code in codes:
        if _UNNAMED_NAMESPACE.search(code) or _COMPOUND_LITERAL.search(code):
            return True
        for declaration, end in _STATIC.findall(_ATTRIBUTE.sub(" ", code)):
            if end != "(" and not _CONSTANT.search(declaration) and not _IN_A_PARAMETER.match(declaration):
                return True
    return False
