"""What a plugin can ask about the run that it is part of."""

from __future__ import annotations

import builtins
from typing import Any

from cwrap.analysis.binding import Role
from cwrap.analysis.kind import Device, Kind
from cwrap.analysis.surroundings import Conventions
from cwrap.headers.c_names import CNames
from cwrap.model.ctype import CType
from cwrap.model.errors import Error, Report, suggest
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Module, TypeEntry
from cwrap.pipeline.base_kind import OpaqueKind
from cwrap.pipeline.kind_table import KindTable
from cwrap.pipeline.lineup import Entry, Lineup
from cwrap.pipeline.plugin import KindSupplier
from cwrap.reader.edits import Editor

BUILT_IN_EXCEPTIONS = frozenset(
    name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, BaseException)
)


class Context:
    """Public: `module`, `target`, `argument`, `entry_for` and `warn`."""

    def __init__(self, module: Module, target: str, conventions: Conventions, lineup: Lineup, report: Report) -> None:
        self.module = module
        self.target = target
        self.conventions = conventions
        self.lineup = lineup
        self.report = report
        self.active = [each for each in lineup.entries if each.plugin.targets is None or target in each.plugin.targets]
        self.editor = Editor(lineup.keys)
        self.kinds = KindTable(self)
        self.c_names = CNames()
        self.exceptions: set[str] = set()  # the module's own
        self.headers: dict[str, None] = {}  # that wrappers need, beyond those of the kinds of C types
        self._running: Entry | None = None
        self._kind_suppliers = [each.plugin for each in self.active if isinstance(each.plugin, KindSupplier)]

    def argument(self, declarator: str, /, **keys: Any) -> Argument:
        """A new argument, with its keys as a file spells them."""
        named_at = self._running.at if self._running else None
        return self.editor.argument(declarator, keys, named_at or self.module.at)

    def entry_for(self, ctype: CType) -> TypeEntry | None:
        """The entry of `types` that declares a C type."""
        return self.module.types.get(ctype.identity)

    def warn(self, message: str, at: Location | None = None, hint: str | None = None) -> None:
        self.report.warn(message, at, hint)

    def turn_to(self, entry: Entry) -> None:
        """What is added or changed from here on is this plugin's work."""
        self._running = entry
        self.editor.author = entry.name

    @property
    def running(self) -> str:
        return self.editor.author

    def check_exception(self, name: str, at: Location | None) -> None:
        is_dotted = "." in name and all(part.isidentifier() for part in name.split("."))
        if name not in BUILT_IN_EXCEPTIONS and name not in self.exceptions and not is_dotted:
            hint = suggest(name, sorted(BUILT_IN_EXCEPTIONS | self.exceptions))
            hint = hint or "name a built-in or dotted class, or declare it under `exceptions:`"
            raise Error(f"unknown exception '{name}'", at, hint)

    # What analysis asks of its Surroundings.

    def declared_kind(self, argument: Argument, role: Role, device: Device) -> Kind | None:
        found = None
        for plugin in self._kind_suppliers:
            if kind := plugin.get_kind(argument, role, device, self):
                if found:
                    raise Error(f"the shape and the keys of '{argument.name}' do not go together", argument.at)
                self.headers.update(dict.fromkeys(kind.headers))
                found = kind
        return found

    def find_kind(self, ctype: CType, at: Location) -> Kind | None:
        return self.kinds.find(ctype, at)

    def kind(self, ctype: CType, at: Location) -> Kind:
        return self.kinds.require(ctype, at)

    def opaque_kind(self, ctype: CType) -> Kind:
        return OpaqueKind(ctype)
