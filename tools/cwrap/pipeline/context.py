"""What a plugin can ask about the run that it is part of."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import Any, TypeVar

from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import Error, Report, suggest
from cwrap.model.location import Location
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.scalars import SCALARS
from cwrap.pipeline.converter import Converter
from cwrap.pipeline.lineup import Entry, Lineup
from cwrap.pipeline.loading import crash
from cwrap.pipeline.plugin import Plugin, name_of, overrides
from cwrap.pipeline.types import ObjectConverter, Type, ViaConverter

T = TypeVar("T")
C = TypeVar("C", bound=Converter)
BUILT_IN_EXCEPTIONS = tuple(
    name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, BaseException)
)


def run_hook(plugin: Plugin, at: Location, hook: Callable[..., T], *arguments: Any) -> T:
    try:
        return hook(*arguments)
    except Error:
        raise
    except Exception as error:
        raise crash(f"the plugin {name_of(plugin)}", error, at) from None


class Context:
    """Public: `module`, `target` and `warn`."""

    def __init__(self, module: Module, target: str, lineup: Lineup, report: Report) -> None:
        self.module = module
        self.target = target
        self.report = report
        self.lineup = lineup
        self.active = [e for e in lineup.entries if e.plugin.targets is None or target in e.plugin.targets]
        self.exceptions: set[str] = set()  # the module's own
        self.c_constants: dict[str, str] = {}  # C names that are no dimensions, and their paths in the module
        self.computed_constants: dict[str, str] = {}  # those that only `constants` defines, with their C++
        self.header_code = ""  # the module's headers and `code`, less comments and literals
        self.headers: dict[str, None] = {}  # that wrappers need, beyond those of their types
        self.converters: dict[CType, Converter | None] = {}
        self._typers = [entry for entry in self.active if overrides(entry.plugin, "get_type")]
        self._resolving: list[CType] = []

    def warn(self, message: str, at: Location | None = None, hint: str | None = None) -> None:
        self.report.warn(message, at, hint)

    def entry_for(self, ctype: CType) -> TypeEntry | None:
        return self.module.types.get(ctype.identity)

    def find_converter(self, ctype: CType, at: Location) -> Converter | None:
        if ctype not in self.converters:
            if ctype in self._resolving:
                chain = " -> ".join(map(str, (*self._resolving, ctype)))
                raise Error(f"the type '{ctype}' is defined in terms of itself", at, chain)
            self._resolving.append(ctype)
            try:
                self.converters[ctype] = self._resolve(ctype, at)
            finally:
                self._resolving.pop()
        return self.converters[ctype]

    def converter(self, ctype: CType, at: Location) -> Converter:
        if found := self.find_converter(ctype, at):
            return found
        if ctype.base in ("real", "real_part"):
            hint: str | None = "`real` needs `dtypes` on the function"
        elif ctype.name == "long double":
            hint = "let it travel as a double: `types: {long double: {via: double}}`"
        elif "complex" in ctype.base.lower() and "_" in ctype.base:
            hint = f"say which it is: `types: {{{ctype.base}: complex128}}`, or `complex64`"
        else:
            known = [*self.module.types, *SCALARS, "const char*"]
            # Another count of stars is another type, unless it is that of a declared one.
            alike = [name for name in known if name in self.module.types or name.count("*") == ctype.pointers]
            hint = suggest(ctype.name, alike)
        raise Error(f"unknown type '{ctype}'", at, hint or "declare it under `types:`, or in a plugin's `get_type`")

    def declared(self, kind: type[C]) -> list[tuple[TypeEntry, C]]:
        """The entries of `types` that have such a converter of their own, not one shared with another type."""
        pairs = [(entry, self.converters.get(entry.ctype)) for entry in self.module.types.values()]
        return [(entry, each) for entry, each in pairs if isinstance(each, kind) and each.cpp == entry.ctype.cpp]

    def check_exception(self, name: str, at: Location | None) -> None:
        known = {*BUILT_IN_EXCEPTIONS, *self.exceptions}
        if name not in known and not ("." in name and all(part.isidentifier() for part in name.split("."))):
            hint = suggest(name, known) or "name a built-in or dotted class, or declare it under `exceptions:`"
            raise Error(f"unknown exception '{name}'", at, hint)

    def _resolve(self, ctype: CType, at: Location) -> Converter | None:
        answers = ((entry, run_hook(entry.plugin, at, entry.plugin.get_type, ctype, self)) for entry in self._typers)
        claims = [(entry, answer) for entry, answer in answers if answer is not None]
        if not claims:
            return None
        entry, answer = self._winner(ctype, claims, at)
        if isinstance(answer, Converter):
            return answer
        if not isinstance(answer, Type):
            raise Error(f"{name_of(entry.plugin)}.get_type returned {answer!r}", at, "return a cwrap.Type or None")
        if answer.via is None:
            return ObjectConverter(ctype, answer)
        scalar = self.converter(parse_type(answer.via), at)
        if scalar.travels_as is None:
            raise Error(f"'{ctype}' cannot travel via '{answer.via}'", at, "`via` is a number or `const char*`")
        return ViaConverter(ctype, answer, scalar)

    def _winner(self, ctype: CType, claims: list[tuple[Entry, T]], at: Location) -> tuple[Entry, T]:
        """An entry of `types` beats a plugin's type, which beats a built-in one."""
        if declared := self.entry_for(ctype):
            owners = [self.lineup.owners.get(declared.keys[name]) for name in declared.values]
            claims = [claim for claim in claims if claim[0] in owners] or claims
        outside = [claim for claim in claims if not claim[0].built_in]
        if len(outside or claims) > 1:
            names = " and ".join(name_of(entry.plugin) for entry, _ in outside or claims)
            raise Error(f"both {names} claim the type '{ctype}'", at, "an entry under `types:` would settle it")
        if outside and len(claims) > 1:
            entry = outside[0][0]
            self.warn(f"the plugin {name_of(entry.plugin)} takes over the built-in type '{ctype}'", entry.at)
        return (outside or claims)[0]
