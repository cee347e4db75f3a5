"""Searches of code for signs of C++, variables and macros. Each takes code without its comments and literals."""

from __future__ import annotations

import re

from cwrap.model.text import IDENTIFIER

_CPLUSPLUS = re.compile(
    r"\btemplate\s*<|\bnamespace\s+\w*\s*\{|\bclass\s+\w+\s*[:{;]|\w::\w|\bconstexpr\b|\bnoexcept\b"
    r"|[(,]\s*const\s+\w+\s*&|#\s*include\s*<\w+>|#\s*include\s*<[\w/]+\.hpp>"
)
_MEMBER_FUNCTION = (
    r"\b(?:struct|union)\s+\w+\s*\{[^{}]*?\w[\s*&]+[A-Za-z]*[a-z]\w*\s*\((?!\s*\*)[^()]*\)\s*(?:const\s*)?[{;]"
)
_LESSER_SIGNS = re.compile(
    rf"{_MEMBER_FUNCTION}|\b\w+_cast\s*<|\b(?:public|private)\s*:|\busing\s+\w|\boperator\s*[-+*/=<(\[]|\w&\s+\w+\s*[,)]"
)
_MACRO = re.compile(r"#\s*define\s+(\w+)(\([^()]*\))?((?:.*\\\n)*.*)")
_FUNCTION_BODY = re.compile(r"\)\s*(?:const|noexcept)?\s*\{")
_RESTRICT = re.compile(r"[*\[]\s*restrict\b")
# What follows the keyword, up to the bracket or sign that tells a function from a variable.
_STATIC = re.compile(r"\b(?:static|thread_local|_Thread_local|__thread)\b(?=([^;={(]*)(\(\s*\*|[;={(]))")
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|_Alignas|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_CONSTANT = re.compile(r"\bconst\b[^*]*$|\bconstexpr\b")
_IN_A_PARAMETER = re.compile(r"[^\[]*\]")  # as in `double a[static 3]`
_COMPOUND_LITERAL = re.compile(r"\bstatic\b[^;={(]*=\s*&?\s*\((?!\s*const\b)[^()]*\)\s*\{")  # it has storage of its own
_UNNAMED_NAMESPACE = re.compile(r"\bnamespace\s*\{")


def has_cplusplus(code: str) -> bool:
    """Whether the code has something that only C++ allows, such as a template."""
    return _CPLUSPLUS.search(code) is not None


def looks_like_cplusplus(code: str) -> bool:
    """Also counts weaker signs, such as `x& y`. They are too weak to decide linkage, where a mistake fails to link."""
    return has_cplusplus(code) or _LESSER_SIGNS.search(code) is not None


def defines_function(code: str) -> bool:
    return _FUNCTION_BODY.search(code) is not None


def uses_restrict(code: str) -> bool:
    """Whether the code has C's keyword `restrict`, which C++ lacks."""
    return _RESTRICT.search(code) is not None


def may_have_variable(code: str) -> bool:
    """Whether each C++ file that includes this code could get its own copy of a variable."""
    if _UNNAMED_NAMESPACE.search(code) or _COMPOUND_LITERAL.search(code):
        return True
    for declaration, end in _STATIC.findall(_ATTRIBUTE.sub(" ", code)):
        is_function = end == "("
        if not is_function and not _CONSTANT.search(declaration) and not _IN_A_PARAMETER.match(declaration):
            return True
    return False


def macro_name(definition: str) -> str:
    """The name in what follows `#define`, `#undef` or `#ifdef`."""
    match = IDENTIFIER.match(definition)
    return match[0] if match else ""


def macros_in(code: str) -> dict[str, set[str]]:
    """Maps each macro that the code defines to the names in its body, other than its parameters."""
    macros: dict[str, set[str]] = {}
    for name, parameters, body in _MACRO.findall(code):
        macros.setdefault(name, set()).update(set(IDENTIFIER.findall(body)) - set(IDENTIFIER.findall(parameters)))
    return macros


def names_in_macros(code: str) -> set[str]:
    """The names that the code's macros could bring into a wrapper."""
    return {name for body in macros_in(code).values() for name in body}
