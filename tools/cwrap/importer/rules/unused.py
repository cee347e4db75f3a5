"""Warns of each rule, glob or prefix that matches nothing, which is usually a misspelling."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from cwrap.importer.parsing.clang_types import type_key
from cwrap.importer.prototypes import Prototype
from cwrap.importer.rules.globs import Globs
from cwrap.importer.rules.index import RuleIndex
from cwrap.importer.rules.model import Rule, Rules, is_amendment
from cwrap.model.errors import Fault, suggest
from cwrap.model.location import Location
from cwrap.reader.tree import key_location

_MOST_HINTS = 20  # each takes a search of the whole header
Unused = tuple[str, Location | None, Callable[[], str]]  # a message, its place, and what makes its hint


def _why_unused(rule: Rule, prototypes: Sequence[Prototype], all_arguments: set[str]) -> str:
    """The hint for a rule that matches nothing. It tries the selectors one by one, to find the one at fault."""
    names = [prototype.name for prototype in prototypes]
    if rule.function and not any(rule.function_globs.match(*prototype.names) for prototype in prototypes):
        return suggest(rule.function[0], names) or "`function` is a glob on C's whole name, with its prefix"
    if rule.argument and not rule.argument_globs.match(*all_arguments):
        return suggest(rule.argument[0], sorted(all_arguments)) or "no function has such an argument"
    passed = (
        [prototype.result for prototype in prototypes]
        if rule.result
        else [parameter.passed for prototype in prototypes for parameter in prototype.parameters]
    )
    wanted = rule.result or rule.type
    if wanted and not any(map((rule.result_types if rule.result else rule.argument_types).match, passed)):
        return (
            suggest(wanted[0], sorted({used.written for used in passed})) or "no function has that type; `const` counts"
        )
    for prototype in filter(rule.selected, prototypes):
        if lacking := sorted(rule.lacking(prototype, all_arguments)):
            return f"{prototype.name} has no argument '{lacking[0]}', so the rule passes over it"
        return "only a pointer to values can have a shape"
    return "no function has all that it selects by"


def _nearest(word: str, choices: Collection[str], otherwise: str) -> Callable[[], str]:
    """Defers the search for a similar word, since only the first few warnings get a hint."""
    return lambda: suggest(word, choices) or otherwise


def _unused_in_rules(index: RuleIndex, prototypes: Sequence[Prototype]) -> Iterator[Unused]:
    functions = [prototype.name for prototype in prototypes]
    for rule, reached in index.reached.items():
        if not reached:
            yield "this rule matches nothing", rule.at, partial(_why_unused, rule, prototypes, index.all_arguments)
            continue
        used = rule.function_globs.used_by(name for prototype in reached for name in prototype.names)
        for glob in (glob for glob in rule.function if glob not in used):
            at = getattr(glob, "at", rule.at)
            yield f"this rule matches nothing in '{glob}'", at, _nearest(glob, functions, "remove it")


def _unused_in_other_keys(rules: Rules, names: Sequence[str], drafted_types: Collection[str]) -> Iterator[Unused]:
    """Yields what is unused in `skip`, `only`, `types` and `strip`."""
    used = Globs([*rules.skip, *rules.only]).used_by(names)
    for glob in (glob for glob in (*rules.skip, *rules.only) if glob not in used):
        hint = _nearest(glob, names, "it is a glob on C's whole name, with its prefix")
        yield f"'{glob}' matches nothing", getattr(glob, "at", None), hint
    drafted = set(map(type_key, drafted_types))
    for name, keys in rules.module.get("types", {}).items():
        if is_amendment(keys) and type_key(name) not in drafted:
            hint = _nearest(name, drafted_types, "give it `enum`, `struct` or `handle`")
            yield f"the draft has no type '{name}' to add these keys to", key_location(name), hint
    for prefix in rules.strip:
        if not any(name.startswith(prefix) for name in names):
            yield f"no name starts with '{prefix}'", getattr(prefix, "at", None), lambda: "case counts"


def unused_rules(
    rules: Rules,
    index: RuleIndex,
    prototypes: Sequence[Prototype],
    names: Sequence[str],
    drafted_types: Collection[str],
) -> Iterator[Fault]:
    """Yields the warnings. `prototypes` include those left out, and `names` are all that the header declares."""
    unused = [*_unused_in_rules(index, prototypes), *_unused_in_other_keys(rules, names, drafted_types)]
    for number, (message, at, hint) in enumerate(unused):
        yield Fault(message, at, hint() if number < _MOST_HINTS else None, "warning")
