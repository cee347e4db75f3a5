"""Finds the type for a C type such as `const char*`, by asking each family of types and each plugin.

Each C type is resolved once. If several claim it, an entry of `types:` beats a plugin, and a plugin beats a built-in.
"""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cwrap.headers.c_names import CNames
from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import Error, Report, suggest, suggest_type
from cwrap.model.keys import Key
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, TypeEntry
from cwrap.model.scalars import SCALARS
from cwrap.types.base import ValueType
from cwrap.types.custom import ObjectType, Type, ViaType, check_placeholders
from cwrap.types.parts import Parts, PartsType

T = TypeVar("T", bound=ValueType)
_CUDA_NUMBERS = {
    "half": "float16",
    "__half": "float16",
    "__nv_bfloat16": "bfloat16",
    "nv_bfloat16": "bfloat16",
    "__nv_fp8_e4m3": "float8_e4m3fn",
    "__nv_fp8_e5m2": "float8_e5m2",
    "__nv_fp8_e8m0": "float8_e8m0fnu",
    "__nv_fp4_e2m1": "float4_e2m1fn",
}


class Family(NamedTuple):
    """A source of types, such as all the enums. A file of this package offers one by naming it `FAMILY`."""

    name: str  # for messages, and for a plugin's `replaces`
    resolve: Callable[[CType, TypeTable], ValueType | Type | None]  # gives None for a C type that is not its own
    keys: tuple[Key, ...] = ()  # the keys under `types:` that declare one of its types
    built_in: bool = True
    at: Location | None = None  # for a plugin, the line of `plugins:` that names it


@cache
def built_in_families() -> tuple[Family, ...]:
    """The `FAMILY` of each file in this package."""
    files = pkgutil.iter_modules([str(Path(__file__).parent)])
    modules = (importlib.import_module(f"{__package__}.{file.name}") for file in files)
    return tuple(module.FAMILY for module in modules if hasattr(module, "FAMILY"))


class _Claim(NamedTuple):
    family: Family
    answer: object


class TypeTable:
    """The types of one module."""

    def __init__(
        self,
        entries: Mapping[str, TypeEntry],
        families: Sequence[Family],
        c_names: CNames,
        report: Report,
        read_arguments: Callable[[Iterable[Any], Location], tuple[Argument, ...]],
    ) -> None:
        self.entries, self.c_names = entries, c_names
        self.read_arguments = read_arguments  # the reader's, for a key such as `struct` whose items are arguments
        self.resolved: dict[CType, ValueType | None] = {}
        self.custom: list[tuple[str, Type]] = []  # each `Type` with its author, to blame if its C++ does not compile
        self._families, self._report = families, report
        self._resolving: list[CType] = []

    def entry_for(self, ctype: CType) -> TypeEntry | None:
        """The entry of `types:` that declares a C type."""
        return self.entries.get(ctype.identity)

    def find(self, ctype: CType, at: Location) -> ValueType | None:
        """The type for a C type, or None if nothing claims it. `at` is where it is used."""
        if found := self.resolved.get(ctype):
            return found
        if ctype not in self.resolved:
            if ctype in self._resolving:
                chain = " -> ".join(map(str, (*self._resolving, ctype)))
                raise Error(f"the type '{ctype}' is defined in terms of itself", at, chain)
            self._resolving.append(ctype)
            try:
                self.resolved[ctype] = self._resolve(ctype, at)
            finally:
                self._resolving.pop()
        return self.resolved[ctype]

    def require(self, ctype: CType, at: Location) -> ValueType:
        """Like `find`, but raises if nothing claims the C type."""
        if found := self.find(ctype, at):
            return found
        hint = self._hint_for_unknown(ctype) or "declare it under `types:`, or in a plugin's `get_type`"
        raise Error(f"unknown type '{ctype}'", at, hint)

    @property
    def has_plugins(self) -> bool:
        """Whether a plugin from outside may claim any C type."""
        return not all(family.built_in for family in self._families)

    def declared(self, wanted: type[T]) -> list[tuple[TypeEntry, T]]:
        """The entries of `types:` that declare a type of the `wanted` class. An alias of one is left out."""
        pairs = [(entry, self.resolved.get(entry.ctype)) for entry in self.entries.values()]
        return [(entry, found) for entry, found in pairs if isinstance(found, wanted) and found.cpp == entry.ctype.cpp]

    def _hint_for_unknown(self, ctype: CType) -> str | None:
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
        # `int*` is no misspelling of `int`, so built-in types are suggested only if they have as many stars.
        alike = [name for name in (*SCALARS, "const char*") if name.count("*") == ctype.pointers]
        return suggest_type(ctype.name, alike) or suggest(ctype.name, self.entries)

    def _resolve(self, ctype: CType, at: Location) -> ValueType | None:
        try:
            answers = [_Claim(family, family.resolve(ctype, self)) for family in self._families]
        except Error as error:
            raise error.placed(at) from None
        claims = [claim for claim in answers if claim.answer is not None]
        if not claims:
            return None
        family, answer = self._strongest(ctype, claims, at)
        if isinstance(answer, ValueType):
            return answer
        if not isinstance(answer, Type):
            raise Error(f"{family.name}.get_type returned {answer!r}", at, "return a cwrap.Type or None")
        self.custom.append((family.name, answer))
        return self._from_templates(ctype, answer, at)

    def _from_templates(self, ctype: CType, templates: Type, at: Location) -> ValueType:
        entry = self.entry_for(ctype)
        check_placeholders(templates, entry.at if entry else at)
        if templates.parts is not None:
            if templates != Type(parts=templates.parts, instance_of=templates.instance_of, headers=templates.headers):
                raise Error(f"the type '{ctype}' has `parts`, so it can have no conversion of its own", at, "remove it")
            parts = Parts(self.read_arguments(templates.parts, at), tuple(templates.instance_of))
            return PartsType(ctype, parts, tuple(templates.headers))
        if templates.via is None:
            return ObjectType(ctype, templates)
        carrier = self.require(parse_type(templates.via), at)
        if carrier.framework_form is None:
            raise Error(f"'{ctype}' cannot travel via '{templates.via}'", at, "`via` is a number or `const char*`")
        return ViaType(ctype, templates, carrier)

    def _strongest(self, ctype: CType, claims: list[_Claim], at: Location) -> _Claim:
        if entry := self.entry_for(ctype):
            keys_used = {entry.keys[name] for name in entry.values}
            claims = [claim for claim in claims if keys_used.intersection(claim.family.keys)] or claims
        of_plugins = [claim for claim in claims if not claim.family.built_in]
        strongest = of_plugins or claims
        if len(strongest) > 1:
            names = " and ".join(claim.family.name for claim in strongest)
            raise Error(f"both {names} claim the type '{ctype}'", at, "an entry under `types:` would settle it")
        if of_plugins and len(claims) > 1:
            plugin = of_plugins[0].family
            self._report.warn(f"the plugin {plugin.name} takes over the built-in type '{ctype}'", plugin.at)
        return strongest[0]
