"""Guesses from the text of a module's headers and C++ what a name is.

A wrong guess gives a compiler error or a warning, never a wrong result.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from cwrap.model.nodes import Declaration
from cwrap.model.text import IDENTIFIER, bare_code
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.build_settings import include_dirs
from cwrap.plugins.headers import HEADERS, SYSTEM_FOLDERS
from cwrap.plugins.includes import find_header, library_parts, with_includes
from cwrap.plugins.module_code import CODE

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


class Guesses:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx

    @cached_property
    def _code(self) -> str:
        return "\n".join([self.ctx.header_code, *map(bare_code, self.ctx.module.passages)])

    @cached_property
    def _file_scope(self) -> str:
        return _without_function_bodies(self._code)

    @cached_property
    def mentioned(self) -> set[str]:
        """The names at file scope, and the macros of the libraries behind the headers."""
        names = set(IDENTIFIER.findall(self._file_scope))
        for header in self.ctx.module.get(HEADERS, ()):
            if path := find_header(header.strip('<>"'), SYSTEM_FOLDERS):
                names.update(name for text in library_parts(path, SYSTEM_FOLDERS) for name in _MACRO.findall(text))
        return names

    @cached_property
    def constants(self) -> set[str]:
        """Macros, enumerators and constants."""
        names = {define.partition("=")[0] for define in self.ctx.module.get("defines", ())}
        names.update(_MACRO.findall(self._code))
        for match in _DEFINITION.finditer(self._file_scope):
            names.update(re.findall(r"(?:^|,)\s*(\w+)", match[match.lastindex or 0]))
        return names

    @cached_property
    def scopes(self) -> set[str]:
        """Namespaces, and classes and lambdas, which may be templates: the compiler cannot be asked about those."""
        return {name for names in _SCOPE.findall(self._file_scope) for name in names}

    @cached_property
    def function_templates(self) -> set[str]:
        return {name for head in _TEMPLATE.findall(self._code) for name in re.findall(r"(\w+)\s*\(", head)}


class Scanning(Plugin):
    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        module, folders = ctx.module, include_dirs(ctx.module)
        paths = (find_header(name.strip('<>"'), [*folders, *SYSTEM_FOLDERS]) for name in module.get(HEADERS, ()))
        texts = [*with_includes(filter(None, paths), folders).values(), *module.get(CODE, ())]
        ctx.header_code = bare_code("\n".join(texts))
        return declarations
