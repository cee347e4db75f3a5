"""Output: what a plugin can add to a module besides its wrappers."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from cwrap.analysis.signature import Signature
from cwrap.lowering.module import linking
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.location import Location, Text
from cwrap.model.nodes import NO_VALUES


def _with_text_for_paths(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_text_for_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_text_for_paths(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class Output:
    def __init__(self, builder: ModuleBuilder, named_at: Location | None) -> None:
        self._builder, self._at = builder, named_at or builder.module.at

    @property
    def signatures(self) -> tuple[Signature, ...]:
        """One for each overload, in the order of the declarations."""
        return self._builder.signatures

    def include(self, header: str) -> None:
        """Includes a header, which may be C or C++. A name without a suffix is that of a standard header."""
        self._builder.include(header)

    def add(self, section: Literal["preamble", "init", "stub"], code: str) -> None:
        """Adds C++ before the wrappers, C++ that runs at import (with `PyObject* module`), or text to the stub."""
        builder = self._builder
        if section == "stub":
            builder.stub_text.append(code.rstrip())
        elif section in ("preamble", "init"):
            statement = builder.statement(code, code.at if isinstance(code, Text) else None, user_code=code)
            (builder.preamble if section == "preamble" else builder.init).append(statement)
        else:
            raise ValueError(f"unknown section {section!r}; choose from preamble, init, stub")

    def file(self, path: str, text: str) -> None:
        """Writes a further file, relative to the output folder."""
        self._builder.add_file(path, text)

    def link(self, **keys: Any) -> None:
        """Adds to the module's `libraries`, `library_dirs`, `include_dirs`, `sources`, `defines` or other build keys.

        A path is relative to the declaration file. A source may also be one that `file` has already written.
        The functions have been analysed by now, so a shape cannot name a macro that only these keys bring in.
        """
        builder, known = self._builder, [key.name for key in linking.KEYS]
        for name in keys:
            if name not in known:
                message = f"the plugin {builder.ctx.author} gives `link` the unknown key '{name}'"
                raise Error(message, self._at, suggest_or_list(name, known))
        blank = replace(builder.module, at=self._at, values=NO_VALUES)
        linking.add_build_keys(blank.replace(**_with_text_for_paths(keys)), builder)
