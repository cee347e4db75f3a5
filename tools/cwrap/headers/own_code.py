"""The C++ in the declaration files: `code`, and the passages of a .cwrap file."""

from __future__ import annotations

import re
from functools import cached_property

from cwrap.model.text import IDENTIFIER

_DEFINITION = re.compile(
    r"\b(?:struct|class|union|enum)\s+(\w+)\s*[:{]|\b(?:using|define)\s+(\w+)|\}\s*(\w+)\s*;|\btypedef\b[^;{]*?(\w+)\s*;"
    r"|\b(?:static|inline|constexpr)\b[^;{(=]*?(\w+)\s*[(=;]"
)


class OwnCode:
    """The wrappers see this code and nvcc never does, so a kernel's launcher must not use what it defines."""

    def __init__(self, code: str, code_in_files: str) -> None:
        """Takes that C++, and the code of the headers and .cu sources, both without comments and literals."""
        self._code, self._code_in_files = code, code_in_files

    @cached_property
    def mentioned(self) -> set[str]:
        return set(IDENTIFIER.findall(self._code))

    @cached_property
    def defined(self) -> set[str]:
        """The types, macros, functions and constants that it defines, and that no header or .cu source mentions."""
        found = {name for names in _DEFINITION.findall(self._code) for name in names if name}
        if found:
            found -= set(IDENTIFIER.findall(self._code_in_files))
        return found
