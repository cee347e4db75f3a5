"""Guesses from the text of a module's headers and C++ what a name is.

A wrong guess gives a compiler error, never a wrong result.
"""

from __future__ import annotations

import re

from cwrap.model.nodes import Module
from cwrap.model.text import bare_code
from cwrap.plugins.build_settings import include_dirs
from cwrap.plugins.headers import HEADERS, SYSTEM_FOLDERS
from cwrap.plugins.includes import find_header, with_includes
from cwrap.plugins.module_code import CODE

_DEFINITION = re.compile(r"#\s*define\s+(\w+)|\benum\b[^{;()]*\{([^}]*)|\bconst(?:expr)?\b[\w ]*? (\w+) *=")
_TEMPLATE = re.compile(r"\btemplate\s*<([^;{]*)")


def _visible_code(module: Module) -> str:
    folders = include_dirs(module)
    paths = (find_header(name.strip('<>"'), [*folders, *SYSTEM_FOLDERS]) for name in module.get(HEADERS, ()))
    texts = [*with_includes(filter(None, paths), folders).values(), *module.get(CODE, ()), *module.passages]
    return bare_code("\n".join(texts))


def c_constants(module: Module) -> set[str]:
    """Macros, enumerators and constants."""
    names = {define.partition("=")[0] for define in module.get("defines", ())}
    for match in _DEFINITION.finditer(_visible_code(module)):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", match[match.lastindex or 0]))
    return names


def function_templates(module: Module) -> set[str]:
    return {name for head in _TEMPLATE.findall(_visible_code(module)) for name in re.findall(r"(\w+)\s*\(", head)}
