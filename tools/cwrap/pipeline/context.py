"""Context: what a plugin can ask about the module, while it rewrites declarations or supplies a type."""

from __future__ import annotations

import linecache
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from cwrap.lowering.compilation import Compilation
from cwrap.model.ctype import CType
from cwrap.model.location import Location, Source
from cwrap.model.nodes import Argument, Declaration, Module, TypeEntry


def _callers_line() -> Location | None:
    """The line of a plugin that has called a method of Context. None if Python does not have the plugin's source."""
    caller = sys._getframe(2)
    linecache.checkcache(caller.f_code.co_filename)  # the plugin may have been edited since an earlier load
    lines = linecache.getlines(caller.f_code.co_filename, caller.f_globals)
    if caller.f_lineno > len(lines):
        return None
    line = lines[caller.f_lineno - 1]
    source = Source(Path(caller.f_code.co_filename), "".join(lines))
    return Location(source, caller.f_lineno, len(line) - len(line.lstrip()) + 1)


class Context:
    def __init__(self, compilation: Compilation, named_at: Location | None) -> None:
        self._compilation = compilation
        # Where errors point, for want of a better place: the line of `plugins:` that names the plugin.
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
        """A new function, with its keys as a file spells them. It inherits nothing, not even `defaults`.

        Any later error in it points to the plugin's line that called this.
        """
        function = self._compilation.editor.function(keys, _callers_line() or self._at)
        return replace(function, passages_before=len(self.module.passages))  # it sees all the C++ of a .cwrap file

    def entry_for(self, ctype: CType) -> TypeEntry | None:
        """The entry of `types` that declares a C type."""
        return self._compilation.types.entry_for(ctype)

    def warn(self, message: str, at: Location | None = None, hint: str | None = None) -> None:
        self._compilation.report.warn(message, at, hint)
