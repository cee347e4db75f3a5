"""Asks the plugins for the kind of each C type, once, and settles rival claims."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, TypeVar

from cwrap.analysis.kind import Kind
from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import Error, suggest, suggest_type
from cwrap.model.location import Location
from cwrap.model.nodes import TypeEntry
from cwrap.model.scalars import SCALARS
from cwrap.pipeline.declared_kinds import ObjectKind, ViaKind, check_placeholders
from cwrap.pipeline.lineup import Entry
from cwrap.pipeline.loading import run_hook
from cwrap.pipeline.plugin import overrides
from cwrap.pipeline.types import Type

if TYPE_CHECKING:
    from cwrap.pipeline.context import Context

K = TypeVar("K", bound=Kind)
_CUDA_NUMBERS = {
    "half": "float16",
    "__half": "float16",
    "__nv_bfloat16": "bfloat16",
    "nv_bfloat16": "bfloat16",
    "__nv_fp8_e4m3": "float8_e4m3fn",
    "__nv_fp8_e5m2": "float8_e5m2",
}
Claim = tuple[Entry, object]


class KindTable:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.known: dict[CType, Kind | None] = {}
        self._suppliers = [entry for entry in ctx.active if overrides(entry.plugin, "get_type")]
        self.supplied: list[tuple[str, Type]] = []  # with the plugin's name, for a compiler's error in its C++
        self._resolving: list[CType] = []

    def find(self, ctype: CType, at: Location) -> Kind | None:
        if kind := self.known.get(ctype):
            return kind
        if ctype not in self.known:
            if ctype in self._resolving:
                chain = " -> ".join(map(str, (*self._resolving, ctype)))
                raise Error(f"the type '{ctype}' is defined in terms of itself", at, chain)
            self._resolving.append(ctype)
            try:
                self.known[ctype] = self._resolve(ctype, at)
            finally:
                self._resolving.pop()
        return self.known[ctype]

    def require(self, ctype: CType, at: Location) -> Kind:
        if found := self.find(ctype, at):
            return found
        hint = self._hint(ctype) or "declare it under `types:`, or in a plugin's `get_type`"
        raise Error(f"unknown type '{ctype}'", at, hint)

    def declared(self, wanted: type[K]) -> list[tuple[TypeEntry, K]]:
        """The entries of `types` that have such a kind of their own, not one shared with another type."""
        pairs = [(entry, self.known.get(entry.ctype)) for entry in self.ctx.module.types.values()]
        return [(entry, kind) for entry, kind in pairs if isinstance(kind, wanted) and kind.cpp == entry.ctype.cpp]

    def _hint(self, ctype: CType) -> str | None:
        if ctype.base in ("real", "real_part"):
            return "`real` needs `dtypes` on the function"
        if ctype.base == "cudaStream_t":
            return "with `device: cuda` on the function, it is the caller's current stream"
        if ctype.base in _CUDA_NUMBERS:
            return f"write `{_CUDA_NUMBERS[ctype.base]}`, which reaches a kernel as this type"
        if vector := re.fullmatch(r"(float|double|u?int|u?char|u?short)([234])", ctype.base):
            return f"declare its numbers, as in `{vector[1]} x[n][{vector[2]}]`, which a kernel may take as this type"
        if ctype.name == "long double":
            return "let it travel as a double: `types: {long double: {via: double}}`"
        if "complex" in ctype.base.lower() and "_" in ctype.base:
            return f"say which it is: `types: {{{ctype.base}: complex128}}`, or `complex64`"
        # Another count of stars is another type, unless it is that of a declared one.
        alike = [name for name in (*SCALARS, "const char*") if name.count("*") == ctype.pointers]
        return suggest_type(ctype.name, alike) or suggest(ctype.name, self.ctx.module.types)

    def _resolve(self, ctype: CType, at: Location) -> Kind | None:
        claims: list[Claim] = []
        for entry in self._suppliers:
            if (answer := run_hook(entry.plugin, at, entry.plugin.get_type, ctype, self.ctx)) is not None:
                claims.append((entry, answer))
        if not claims:
            return None
        entry, chosen = self._winner(ctype, claims, at)
        if isinstance(chosen, Kind):
            return chosen
        if not isinstance(chosen, Type):
            raise Error(f"{entry.name}.get_type returned {chosen!r}", at, "return a cwrap.Type or None")
        self.supplied.append((entry.name, chosen))
        check_placeholders(chosen, declared.at if (declared := self.ctx.entry_for(ctype)) else at)
        if chosen.via is None:
            return ObjectKind(ctype, chosen)
        scalar = self.require(parse_type(chosen.via), at)
        if scalar.travel is None:
            raise Error(f"'{ctype}' cannot travel via '{chosen.via}'", at, "`via` is a number or `const char*`")
        return ViaKind(ctype, chosen, scalar)

    def _winner(self, ctype: CType, claims: list[Claim], at: Location) -> Claim:
        """An entry of `types` beats a plugin's type, which beats a built-in one."""
        if declared := self.ctx.entry_for(ctype):
            owners = [self.ctx.lineup.owners.get(declared.keys[name]) for name in declared.values]
            claims = [claim for claim in claims if claim[0] in owners] or claims
        outside = [claim for claim in claims if not claim[0].built_in]
        if len(outside or claims) > 1:
            names = " and ".join(entry.name for entry, _ in outside or claims)
            raise Error(f"both {names} claim the type '{ctype}'", at, "an entry under `types:` would settle it")
        if outside and len(claims) > 1:
            entry = outside[0][0]
            self.ctx.warn(f"the plugin {entry.name} takes over the built-in type '{ctype}'", entry.at)
        return (outside or claims)[0]
