"""Context: what a plugin can ask about the module, while it rewrites declarations or supplies a type."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from cwrap.lowering.compilation import Compilation
from cwrap.model.ctype import CType
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Declaration, Module, TypeEntry


class Context:
    def __init__(self, compilation: Compilation, named_at: Location | None) -> None:
        self._compilation = compilation
        # What a plugin makes has no line of its own, so errors point to the line of `plugins:` that names the plugin.
        self._at = named_at or compilation.module.at

    @property
    def module(self) -> Module:
        return self._compilation.module

    @property
    def target(self) -> str:
        return self._compilation.target

    def argument(self, declarator: str, /, **keys: Any) -> Argument:
        """A new argument, with its keys as a file spells them."""
        return self._compilation.editor.argument(declarator, keys, self._at)

    def function(self, /, **keys: Any) -> Declaration:
        """A new function, with its keys as a file spells them. It inherits nothing, not even `defaults`."""
        function = self._compilation.editor.function(keys, self._at)
        return replace(function, passages_before=len(self.module.passages))  # it sees all the C++ of a .cwrap file

    def entry_for(self, ctype: CType) -> TypeEntry | None:
        """The entry of `types` that declares a C type."""
        return self._compilation.types.entry_for(ctype)

    def warn(self, message: str, at: Location | None = None, hint: str | None = None) -> None:
        self._compilation.report.warn(message, at, hint)
