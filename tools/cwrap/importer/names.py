"""The names that Python sees."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cwrap.model.text import is_identifier, python_name


class Clash(NamedTuple):
    in_c: str
    wanted: str  # without its prefix
    given: str


class Names:
    """One Python namespace. C has several, and `from` and `from_` differ there."""

    def __init__(self, prefixes: Iterable[str] = ()) -> None:
        self._prefixes = sorted(prefixes, key=len, reverse=True)
        self._taken: set[str] = set()
        self.clashes: list[Clash] = []

    def stripped(self, name: str) -> str:
        shorter = (name.removeprefix(each) for each in self._prefixes if name.startswith(each))
        return next(filter(is_identifier, shorter), name)

    def reserve(self, name: str) -> None:
        self._taken.add(python_name(name))

    def claim(self, name: str) -> str:
        """`name` without its prefix if that is free, or else with underscores until Python would see a new name."""
        given = wanted = self.stripped(name)
        if python_name(wanted) in self._taken:
            given = name
            while python_name(given) in self._taken:
                given += "_"
            self.clashes.append(Clash(name, wanted, given))
        self.reserve(given)
        return given

    def claim_all(self, names: Iterable[str]) -> dict[str, str]:
        """Those without a prefix have no other name to fall back on, so they go first."""
        return {name: self.claim(name) for name in sorted(names, key=lambda name: self.stripped(name) != name)}

    def inner(self) -> Names:
        """The namespace of an enum's members. Its clashes are listed with this one's."""
        names = Names()
        names._prefixes, names.clashes = self._prefixes, self.clashes
        return names
