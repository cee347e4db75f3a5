"""Finds the functions that a rule reaches, without trying every rule on every function."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from cwrap.importer.parsing.clang_types import type_key
from cwrap.importer.prototypes import PassedType, Prototype
from cwrap.importer.rules.globs import Globs
from cwrap.importer.rules.model import Answers, Rule, type_globs

Positions = Sequence[int]  # among the prototypes, in order


def _positions_by_key(
    prototypes: Sequence[Prototype], keys_of: Callable[[Prototype], Iterable[str]]
) -> Mapping[str, Positions]:
    """Maps each key that `keys_of` gives to the positions of the prototypes that have it."""
    filed: dict[str, list[int]] = {}
    for position, prototype in enumerate(prototypes):
        for key in keys_of(prototype):
            filed.setdefault(key, []).append(position)
    return filed


class _NameIndex:
    """Finds prototypes by a name, or by one of the globs that it was built with."""

    def __init__(self, by_name: Mapping[str, Positions], globs: Iterable[str]) -> None:
        self._by_name = by_name
        self._names: dict[str, list[str]] = {}  # the names that each glob matches
        matcher = Globs(globs)
        for name in by_name:
            for glob in matcher.matching(name):
                self._names.setdefault(glob, []).append(name)
        self._by_glob: dict[str, Positions] = {}

    def find(self, globs: Iterable[str]) -> list[Positions]:
        """For each glob, the positions of the prototypes that it matches."""
        return [self._by_name.get(glob) or self._of_glob(glob) for glob in globs]

    def _of_glob(self, glob: str) -> Positions:
        if glob not in self._by_glob:
            self._by_glob[glob] = sorted(
                position for name in self._names.get(glob, ()) for position in self._by_name[name]
            )
        return self._by_glob[glob]


class _TypeIndex:
    """Finds prototypes by the types that `types_of` gives: those of their parameters, or of their result."""

    def __init__(
        self, prototypes: Sequence[Prototype], types_of: Callable[[Prototype], list[PassedType]], wanted: Sequence[str]
    ) -> None:
        self._by_key = _positions_by_key(
            prototypes, lambda prototype: {key for passed in types_of(prototype) for key in passed.synonyms}
        )
        by_spelling = _positions_by_key(
            prototypes, lambda prototype: {passed.written for passed in types_of(prototype)}
        )
        self._by_spelling = _NameIndex(by_spelling, type_globs(wanted))

    def find(self, wanted: Sequence[str]) -> list[Positions]:
        return [*(self._by_key.get(type_key(text), []) for text in wanted), *self._by_spelling.find(type_globs(wanted))]


class RuleIndex:
    """Knows which functions each of `rules` reaches. It can also look up any other rule that has no glob."""

    def __init__(self, prototypes: Sequence[Prototype], rules: Sequence[Rule], all_arguments: set[str]) -> None:
        self._prototypes, self.all_arguments = prototypes, all_arguments
        self._functions = _NameIndex(
            _positions_by_key(prototypes, lambda prototype: set(prototype.names)),
            (glob for rule in rules for glob in rule.function),
        )
        self._arguments = _NameIndex(
            _positions_by_key(prototypes, lambda prototype: [parameter.name for parameter in prototype.parameters]),
            (glob for rule in rules for glob in rule.argument),
        )
        self._types = _TypeIndex(
            prototypes,
            lambda prototype: [parameter.passed for parameter in prototype.parameters],
            [text for rule in rules for text in rule.type],
        )
        self._results = _TypeIndex(
            prototypes, lambda prototype: [prototype.result], [text for rule in rules for text in rule.result]
        )
        self._described = [
            position
            for position, prototype in enumerate(prototypes)
            if any(parameter.passed.descriptor for parameter in prototype.parameters)
        ]
        self.reached = {rule: list(self.reach(rule)) for rule in rules}
        self._rules_of: dict[str, list[Rule]] = {}
        for rule, reached in self.reached.items():
            for prototype in reached:
                self._rules_of.setdefault(prototype.name, []).append(rule)

    def reach(self, rule: Rule) -> Iterator[Prototype]:
        """Yields the functions that a rule changes, in the header's order.

        Only those that pass the rule's narrowest selector are tried.
        """
        selectors: list[tuple[_NameIndex | _TypeIndex, Sequence[str]]] = [
            (self._functions, rule.function),
            (self._arguments, rule.argument),
            (self._types, rule.type),
            (self._results, rule.result),
        ]
        found = [index.find(wanted) for index, wanted in selectors if wanted]
        if rule.is_for_arguments and not rule.function and "as" not in rule.keys:
            # It passes over a function that lacks what it mentions, unless that takes a descriptor.
            found += [[*self._arguments.find([name]), self._described] for name in rule.mentioned & self.all_arguments]
        narrowest = min(found, key=lambda groups: sum(map(len, groups))) if found else [range(len(self._prototypes))]
        for position, _ in groupby(heapq.merge(*narrowest)):
            if rule.reaches(self._prototypes[position], self.all_arguments):
                yield self._prototypes[position]

    def answers(self, prototype: Prototype) -> Answers:
        """All that the rules say about one function."""
        return Answers.of(prototype, self._rules_of.get(prototype.name, ()), self.all_arguments)
