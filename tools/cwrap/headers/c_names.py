"""Says what kind of thing a C name is: a constant, a template, a namespace.

In `double x[BLOCK]`, `BLOCK` may be a macro of a header or a new dimension. The declaration settles that if it lists
the constant. Otherwise cwrap guesses from the text of the module's headers and C++. The generated code has the compiler
check each guess, so a wrong one gives an error or a warning, and never a wrong result.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from cwrap.headers.own_code import OwnCode
from cwrap.headers.signs import names_in_macros
from cwrap.model.text import IDENTIFIER

_MIN_OR_MAX_DECLARATION = re.compile(r"\b(?!return\b|define\b)\w+[ *&]+(?:min|max)\s*\([^()]*\w[ *&]+\w+\s*[,)]")
_OBJECT_MACRO = re.compile(r"#\s*define\s+(\w+)\b(?!\()")
_ENUM_OR_CONSTANT = re.compile(r"\benum\b[^{;()]*\{([^}]*)|\bconst(?:expr)?\b(?! +(?:float|double)\b)[\w ]*? (\w+) *=")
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


class CNames:
    """The attributes are filled before any function is analysed. Each guess is made when it is first needed."""

    def __init__(self) -> None:
        # The declaration's `constants` and enums give these two.
        self.listed: dict[str, str] = {}  # each constant, with its path in the Python module
        self.computed: dict[str, str] = {}  # each constant that C lacks, with the C++ expression for its value
        # `ModuleHeaders.add_names_to` gives the rest.
        self.defines: list[str] = []  # as `NAME` or `NAME=value`
        self.code = ""  # the headers, .cu sources, `code` and passages, without comments and literals
        self.own_code = OwnCode("", "")
        self.read_libraries: Callable[[], Iterable[str]] = tuple  # the text behind installed headers, which is slow
        self.only_for_nvcc: set[str] = set()  # the names in device code that the wrappers' compiler never sees
        self.seen_by_host: set[str] | None = None  # with CUDA, all the names that it does see

    @cached_property
    def _file_scope(self) -> str:
        return _without_function_bodies(self.code)

    @cached_property
    def mentioned(self) -> set[str]:
        """Every name outside a function's body, and the macros of the libraries behind the headers."""
        names = set(self._declared)
        for text in self.read_libraries():
            names.update(_OBJECT_MACRO.findall(text))
        return names

    @cached_property
    def constants(self) -> set[str]:
        """The macros without parameters, the enumerators, and the constants other than floating-point ones."""
        names = {define.partition("=")[0] for define in self.defines}
        names.update(_OBJECT_MACRO.findall(self.code))
        for enumerators, constant in _ENUM_OR_CONSTANT.findall(self._file_scope):
            names.update(re.findall(r"(?:^|,)\s*(\w+)", enumerators or constant))
        return names

    @cached_property
    def scopes(self) -> set[str]:
        """The namespaces, classes and lambdas. A wrapper cannot ask the compiler whether such a name is a constant."""
        return {name for names in _SCOPE.findall(self._file_scope) for name in names}

    @cached_property
    def function_templates(self) -> set[str]:
        return {name for head in _TEMPLATE.findall(self.code) for name in re.findall(r"(\w+)\s*\(", head)}

    @cached_property
    def named_by_macros(self) -> set[str]:
        """The names that a macro could use inside a wrapper, although no hook spells them."""
        return names_in_macros(self.code) | set(IDENTIFIER.findall(" ".join(self.defines)))

    @cached_property
    def has_min_or_max(self) -> bool:
        """Whether the user's code declares its own function `min` or `max`."""
        return _MIN_OR_MAX_DECLARATION.search(self.code) is not None

    @cached_property
    def has_ceil_div(self) -> bool:
        """Whether the user's code, or a library behind its headers, may have its own `ceil_div`."""
        return any(re.search(r"\bceil_div\b", text) for text in (self.code, *self.defines, *self.read_libraries()))

    @cached_property
    def _declared(self) -> set[str]:
        return set(IDENTIFIER.findall(self._file_scope))

    @cached_property
    def _pasted_prefixes(self) -> tuple[str, ...]:
        """The starts of the names that macros paste together, such as `axpy_` in `axpy_##dtype`."""
        return tuple(set(re.findall(r"\b(\w+_)\s*##", self.code)))

    @cached_property
    def _all_macros(self) -> set[str]:
        return {*re.findall(r"#\s*define\s+(\w+)", self.code), *(define.partition("=")[0] for define in self.defines)}

    def declares(self, name: str) -> bool:
        """Whether the sources seem to declare `name`, and not as a macro. `axpy_##dtype` declares `axpy_float32`."""
        return (name in self._declared or name.startswith(self._pasted_prefixes)) and name not in self._all_macros

    def is_constant(self, name: str) -> bool:
        """Whether a name that is not an argument is surely a constant. A lower-case one must be listed to count."""
        if name in self.listed or "::" in name or (name.isupper() and "_" in name):
            return True
        return not name.islower() and name in self.constants

    def may_be_constant(self, name: str) -> bool:
        """Whether it is worth asking the compiler if the name is a constant."""
        return not name.islower() and name in self.mentioned
