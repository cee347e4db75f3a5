"""The names that Python sees."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.model.text import is_identifier, python_name


class Names:
    """One Python namespace. C has several, and `from` and `from_` differ there."""

    def __init__(self, prefixes: Iterable[str] = ()) -> None:
        self._prefixes = sorted(prefixes, key=len, reverse=True)
        self._taken: set[str] = set()

    def stripped(self, name: str) -> str:
        shorter = (name.removeprefix(each) for each in self._prefixes if name.startswith(each))
        return next(filter(is_identifier, shorter), name)

    def reserve(self, name: str) -> None:
        self._taken.add(python_name(name))

    def claim(self, name: str) -> str:
        """`name` without its prefix if that is free, or else with underscores until Python would see a new name."""
        if python_name(short := self.stripped(name)) not in self._taken:
            name = short
        while python_name(name) in self._taken:
            name += "_"
        self.reserve(name)
        return name

    def claim_all(self, names: Iterable[str]) -> dict[str, str]:
        """Those without a prefix have no other name to fall back on, so they go first."""
        return {name: self.claim(name) for name in sorted(names, key=lambda name: self.stripped(name) != name)}

    def inner(self) -> Names:
        return Names(self._prefixes)
