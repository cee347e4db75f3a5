"""Chooses the names that Python sees: C's, without the prefixes of `strip`, and all different."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cwrap.model.text import is_identifier, python_name


class Clash(NamedTuple):
    """A name that could not be had, because something else has taken it."""

    in_c: str
    wanted: str  # without its prefix
    given: str


class PythonNames:
    """One Python namespace. Names can clash here that differ in C, such as `struct stat` and `stat`."""

    def __init__(self, prefixes: Iterable[str] = ()) -> None:
        self._prefixes = sorted(prefixes, key=len, reverse=True)
        self._taken: set[str] = set()
        self.clashes: list[Clash] = []

    def stripped(self, name: str) -> str:
        """The name without its longest prefix that leaves an identifier."""
        shorter = (name.removeprefix(prefix) for prefix in self._prefixes if name.startswith(prefix))
        return next(filter(is_identifier, shorter), name)

    def reserve(self, name: str) -> None:
        self._taken.add(python_name(name))

    def claim(self, name: str) -> str:
        """Takes and returns a free name. It tries the stripped name, then C's own, and then adds underscores."""
        given = wanted = self.stripped(name)
        if python_name(wanted) in self._taken:
            given = name
            while python_name(given) in self._taken:
                given += "_"
            self.clashes.append(Clash(name, wanted, given))
        self.reserve(given)
        return given

    def claim_all(self, names: Iterable[str]) -> dict[str, str]:
        """Claims many names. Those without a prefix go first, since they have no second choice."""
        return {name: self.claim(name) for name in sorted(names, key=lambda name: self.stripped(name) != name)}

    def inner(self) -> PythonNames:
        """A new namespace, for an enum's members. Its clashes are listed with this one's."""
        names = PythonNames()
        names._prefixes, names.clashes = self._prefixes, self.clashes
        return names
