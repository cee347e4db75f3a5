"""What is known of C's names: what the declaration lists, and guesses from the text of its headers and C++.

A wrong guess gives an error or a warning, never a wrong result.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from cwrap.model.text import IDENTIFIER, bare_code

_MACRO_BODY = re.compile(r"#\s*define\s+\w+(\([^()]*\))?((?:.*\\\n)*.*)")
_OWN_EXTREME = re.compile(r"\b(?!return\b|define\b)\w+[ *&]+(?:min|max)\s*\([^()]*\w[ *&]+\w+\s*[,)]")
_MACRO = re.compile(r"#\s*define\s+(\w+)\b(?!\()")
_DEFINITION = re.compile(r"\benum\b[^{;()]*\{([^}]*)|\bconst(?:expr)?\b(?! +(?:float|double)\b)[\w ]*? (\w+) *=")
_BODY_OR_BRACE = re.compile(r"\)\s*(?:const|noexcept)?\s*\{|[{}]")
_TEMPLATE = re.compile(r"\btemplate\s*<([^;{]*)")
_SCOPE = re.compile(
    r"\btemplate\s*<[^<>]*>"
    r"|\b(?:namespace|struct|class|using|concept)\s+(?:alignas\s*\([^()]*\)\s*)?(\w+)\s*(?:final\s*)?[{:;=]"
    r"|\bauto\s+(\w+)\s*=\s*\["
)


def _without_function_bodies(code: str) -> str:
    kept, start, depth = [], 0, 0
    for brace in _BODY_OR_BRACE.finditer(code):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            start = brace.end()
        elif brace[0].startswith(")"):
            kept.append(code[start : brace.start()])
            depth = 1
    return ";".join([*kept, code[start:]])


def names_in_macros(code: str) -> set[str]:
    names: set[str] = set()
    for parameters, body in _MACRO_BODY.findall(code):
        names.update(set(IDENTIFIER.findall(body)) - set(IDENTIFIER.findall(parameters)))
    return names


class CNames:
    """Plugins fill the attributes before any function is analysed; the guesses are made on demand."""

    def __init__(self) -> None:
        self.listed: dict[str, str] = {}  # constants, each with its path in the Python module
        self.computed: dict[str, str] = {}  # those that only `constants` defines, each with its C++
        self.defines: list[str] = []
        self.sources: list[str] = []  # the text of headers, of `code` and of passages
        self.further_headers: Callable[[], Iterable[str]] = tuple  # those behind a library's own; slow to read
        self.only_for_nvcc: set[str] = set()  # the names in device code that no header of the wrappers has

    @cached_property
    def code(self) -> str:
        """Less comments and literals."""
        return "\n".join(map(bare_code, self.sources))

    @cached_property
    def _file_scope(self) -> str:
        return _without_function_bodies(self.code)

    @cached_property
    def mentioned(self) -> set[str]:
        """The names at file scope, and the macros of the libraries behind the headers."""
        names = set(IDENTIFIER.findall(self._file_scope))
        for text in self.further_headers():
            names.update(_MACRO.findall(text))
        return names

    @cached_property
    def constants(self) -> set[str]:
        """Macros, enumerators and constants."""
        names = {define.partition("=")[0] for define in self.defines}
        names.update(_MACRO.findall(self.code))
        for match in _DEFINITION.finditer(self._file_scope):
            names.update(re.findall(r"(?:^|,)\s*(\w+)", match[match.lastindex or 0]))
        return names

    @cached_property
    def scopes(self) -> set[str]:
        """Namespaces, and classes and lambdas, which may be templates: the compiler cannot be asked about those."""
        return {name for names in _SCOPE.findall(self._file_scope) for name in names}

    @cached_property
    def function_templates(self) -> set[str]:
        return {name for head in _TEMPLATE.findall(self.code) for name in re.findall(r"(\w+)\s*\(", head)}

    @cached_property
    def named_by_macros(self) -> set[str]:
        return names_in_macros(self.code) | set(IDENTIFIER.findall(" ".join(self.defines)))

    @cached_property
    def has_min_or_max(self) -> bool:
        return _OWN_EXTREME.search(self.code) is not None

    @cached_property
    def _declared(self) -> set[str]:
        return set(IDENTIFIER.findall(self._file_scope))

    @cached_property
    def _pasted_prefixes(self) -> tuple[str, ...]:
        return tuple(set(re.findall(r"\b(\w+_)\s*##", self.code)))

    @cached_property
    def _all_macros(self) -> set[str]:
        return {*re.findall(r"#\s*define\s+(\w+)", self.code), *(define.partition("=")[0] for define in self.defines)}

    def declares(self, name: str) -> bool:
        """Whether the sources seem to declare `name`, and not as a macro. `axpy_##dtype` declares `axpy_float32`."""
        return (name in self._declared or name.startswith(self._pasted_prefixes)) and name not in self._all_macros

    def is_constant(self, name: str) -> bool:
        """For a name that is no argument. A lower-case one is a constant only if it is listed."""
        if name in self.listed or "::" in name or (name.isupper() and "_" in name):
            return True
        return not name.islower() and name in self.constants

    def may_be_constant(self, name: str) -> bool:
        return not name.islower() and name in self.mentioned
