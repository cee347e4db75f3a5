"""Compilation: what all the passes share while they lower one module for one target."""

from __future__ import annotations

import builtins
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.scope import Scope
from cwrap.headers.contents import ModuleHeaders
from cwrap.model.errors import Error, suggest
from cwrap.model.keys import Key
from cwrap.model.location import Location
from cwrap.model.nodes import Argument
from cwrap.model.targets import PYTHON_TARGETS
from cwrap.reader.edits import Editor
from cwrap.types.callbacks import CallbackType

BUILT_IN_EXCEPTIONS = frozenset(
    name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, BaseException)
)


@dataclass
class Compilation(Scope):
    target: str
    editor: Editor  # checks the changes that passes and plugins make to declarations
    idle_keys: set[Key]  # those of the passes and plugins that do not serve this target
    headers: ModuleHeaders | None = None  # what the files under `headers` contain, once they have been read
    exceptions: set[str] = field(default_factory=set)  # the names of the module's own exception classes
    runtime_headers: dict[str, None] = field(default_factory=dict)  # an ordered set; the types' own come on top
    prototypes: dict[str, None] = field(default_factory=dict)  # an ordered set of what wrappers need at file scope
    launcher_names: set[str] = field(default_factory=set)  # those that are taken

    @property
    def author(self) -> str:
        """The name of the pass or plugin that is running."""
        return self.editor.author

    @property
    def has_python(self) -> bool:
        """Whether the wrappers handle Python objects. Those of a framework are kernels that run without any."""
        return self.target in PYTHON_TARGETS

    def require_header(self, name: str) -> None:
        """Says that some wrapper needs an optional part of the runtime."""
        self.runtime_headers[name] = None

    def require_prototype(self, code: str) -> None:
        """Says that some wrapper needs this declaration before it, at file scope."""
        self.prototypes[code] = None

    def check_exception(self, name: str, at: Location | None) -> None:
        """Raises unless a wrapper could raise the exception of this name."""
        is_dotted = "." in name and all(part.isidentifier() for part in name.split("."))
        if name not in BUILT_IN_EXCEPTIONS and name not in self.exceptions and not is_dotted:
            hint = suggest(name, sorted(BUILT_IN_EXCEPTIONS | self.exceptions))
            hint = hint or "name a built-in or dotted class, or declare it under `exceptions:`"
            raise Error(f"unknown exception '{name}'", at, hint)

    @cached_property
    def stores_callbacks(self) -> bool:
        """Whether some function gives C a callback to keep. C may then call Python from any function of the module."""
        arguments = (argument for option in self.module.options for argument in option.arguments)
        return any(map(self._is_stored_callback, arguments))

    def _is_stored_callback(self, argument: Argument) -> bool:
        if argument.get(KEEP_ALIVE) and self.types.entry_for(argument.ctype):
            with suppress(Error):  # which is reported when the argument's own function is analysed
                return isinstance(self.types.find(argument.ctype, argument.at), CallbackType)
        return False
