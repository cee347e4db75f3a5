"""Matches a name against many globs, without trying each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"\[!?\]?[^]]*\]|[*?]")


class Globs:
    """A set of globs. Each is filed under its rarest literal part, and tried only on names that contain that part."""

    def __init__(self, globs: Iterable[str] = ()) -> None:
        parts = {glob: _WILDCARD.split(glob) for glob in globs}
        self._exact = {glob for glob, literals in parts.items() if len(literals) == 1}
        uses = Counter(literal for literals in parts.values() for literal in literals)
        self._by_part: dict[str, list[str]] = {}
        for glob, literals in parts.items():
            if glob not in self._exact:
                rarest = min(filter(None, literals), key=lambda literal: (uses[literal], -len(literal)), default="")
                self._by_part.setdefault(rarest, []).append(glob)
        self._lengths = {len(part) for part in self._by_part}

    def has_exactly(self, *names: str) -> bool:
        """Whether one of these names is itself in the set, without any wildcard."""
        return not self._exact.isdisjoint(names)

    def matching(self, name: str) -> Iterator[str]:
        """Yields the globs that match a name."""
        if name in self._exact:
            yield name
        for part in {
            name[start : start + length] for length in self._lengths for start in range(len(name) - length + 1)
        }:
            yield from (glob for glob in self._by_part.get(part, ()) if fnmatchcase(name, glob))

    def match(self, *names: str) -> bool:
        """Whether any glob matches any of these names."""
        return any(True for name in names for _ in self.matching(name))

    def used_by(self, names: Iterable[str]) -> set[str]:
        """The globs that match at least one of these names."""
        return {glob for name in names for glob in self.matching(name)}
