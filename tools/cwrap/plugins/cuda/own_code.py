"""The C++ in the declaration files, which the wrappers see and nvcc never does."""

from __future__ import annotations

import re
from functools import cached_property

from cwrap.model.text import bare_code, names_in
from cwrap.pipeline.context import Context

_DEFINITION = re.compile(
    r"\b(?:struct|class|union|enum)\s+(\w+)\s*[:{]|\b(?:using|define)\s+(\w+)|\}\s*(\w+)\s*;|\btypedef\b[^;{]*?(\w+)\s*;"
    r"|\b(?:static|inline|constexpr)\b[^;{(=]*?(\w+)\s*[(=;]"
)


class OwnCode:
    def __init__(self, ctx: Context) -> None:
        code = ctx.module.get("code")  # by name, since a plugin may have replaced ModuleCode
        parts = [part for part in code if isinstance(part, str)] if isinstance(code, tuple) else []
        self._parts, self._c_names = [*parts, *ctx.module.passages], ctx.c_names

    @cached_property
    def mentioned(self) -> set[str]:
        return names_in("\n".join(self._parts))

    @cached_property
    def defined(self) -> set[str]:
        """The types, macros, functions and constants that no header or .cu source has as well."""
        found = {name for names in _DEFINITION.findall(bare_code("\n".join(self._parts))) for name in names if name}
        if found:
            found -= names_in("\n".join(text for text in self._c_names.sources if text not in self._parts))
        return found
