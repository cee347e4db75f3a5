"""Warnings of what in the rules matches nothing."""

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
    names = [each.name for each in prototypes]
    if rule.function and not any(rule.function_globs.match(*each.names) for each in prototypes):
        return suggest(rule.function[0], names) or "`function` is a glob on C's whole name, with its prefix"
    if rule.argument and not rule.argument_globs.match(*all_arguments):
        return suggest(rule.argument[0], sorted(all_arguments)) or "no function has such an argument"
    passed = (
        [each.result for each in prototypes]
        if rule.result
        else [p.passed for each in prototypes for p in each.parameters]
    )
    wanted = rule.result or rule.type
    if wanted and not any(map((rule.result_types if rule.result else rule.argument_types).match, passed)):
        return (
            suggest(wanted[0], sorted({each.written for each in passed})) or "no function has that type; `const` counts"
        )
    for prototype in filter(rule.selected, prototypes):
        if lacking := sorted(rule.lacking(prototype, all_arguments)):
            return f"{prototype.name} has no argument '{lacking[0]}', so the rule passes over it"
        return "only a pointer to values can have a shape"
    return "no function has all that it selects by"


def _nearest(word: str, choices: Collection[str], otherwise: str) -> Callable[[], str]:
    return lambda: suggest(word, choices) or otherwise


def _of_rules(index: RuleIndex, prototypes: Sequence[Prototype]) -> Iterator[Unused]:
    functions = [prototype.name for prototype in prototypes]
    for rule, reached in index.reached.items():
        if not reached:
            yield "this rule matches nothing", rule.at, partial(_why_unused, rule, prototypes, index.all_arguments)
            continue
        used = rule.function_globs.used_by(name for prototype in reached for name in prototype.names)
        for glob in (glob for glob in rule.function if glob not in used):
            at = getattr(glob, "at", rule.at)
            yield f"this rule matches nothing in '{glob}'", at, _nearest(glob, functions, "remove it")


def _of_other_keys(rules: Rules, names: Sequence[str], drafted_types: Collection[str]) -> Iterator[Unused]:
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
    """`prototypes` include those that are left out, and `names` are of everything that the header declares."""
    unused = [*_of_rules(index, prototypes), *_of_other_keys(rules, names, drafted_types)]
    for number, (message, at, hint) in enumerate(unused):
        yield Fault(message, at, hint() if number < _MOST_HINTS else None, "warning")
