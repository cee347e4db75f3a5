"""Warnings of what in the rules matches nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from cwrap.importer.clang_types import type_key
from cwrap.importer.prototypes import Prototype
from cwrap.importer.rules import Rule, Rules, has_type, is_amendment, matches
from cwrap.model.errors import Fault, suggest
from cwrap.reader.tree import key_location


def _why_unused(rule: Rule, prototypes: Sequence[Prototype], all_arguments: set[str]) -> str:
    names = [each.name for each in prototypes]
    if rule.function and not any(matches(rule.function, each.names) for each in prototypes):
        return suggest(rule.function[0], names) or "`function` is a glob on C's whole name, with its prefix"
    if rule.argument and not matches(rule.argument, all_arguments):
        return suggest(rule.argument[0], sorted(all_arguments)) or "no function has such an argument"
    passed = (
        [each.result for each in prototypes]
        if rule.result
        else [p.passed for each in prototypes for p in each.parameters]
    )
    wanted = rule.result or rule.type
    if wanted and not any(has_type(each, wanted) for each in passed):
        return (
            suggest(wanted[0], sorted({each.written for each in passed})) or "no function has that type; `const` counts"
        )
    for prototype in filter(rule.selected, prototypes):
        if lacking := sorted(rule.lacking(prototype, all_arguments)):
            return f"{prototype.name} has no argument '{lacking[0]}', so the rule passes over it"
        return "only a pointer to values can have a shape"
    return "no function has all that it selects by"


def unused_rules(
    rules: Rules, prototypes: Sequence[Prototype], names: Sequence[str], drafted_types: Collection[str]
) -> Iterator[Fault]:
    """`prototypes` include those that are left out, and `names` are of everything that the header declares."""
    all_arguments = {parameter.name for each in prototypes for parameter in each.parameters}
    for rule in rules.rules:
        used = [each for each in prototypes if rule.reaches(each, all_arguments)]
        if not used:
            yield Fault("this rule matches nothing", rule.at, _why_unused(rule, prototypes, all_arguments), "warning")
        for glob in rule.function if used and rule.at else ():
            if not any(matches([glob], each.names) for each in used):
                hint = suggest(glob, [each.name for each in prototypes]) or "remove it"
                yield Fault(f"this rule matches nothing in '{glob}'", getattr(glob, "at", rule.at), hint, "warning")
    for glob in (*rules.skip, *rules.only):
        if not matches([glob], names):
            hint = suggest(glob, names) or "it is a glob on C's whole name, with its prefix"
            yield Fault(f"'{glob}' matches nothing", getattr(glob, "at", None), hint, "warning")
    for name, keys in rules.module.get("types", {}).items():
        if is_amendment(keys) and type_key(name) not in map(type_key, drafted_types):
            hint = suggest(name, drafted_types) or "give it `enum`, `struct` or `handle`"
            yield Fault(f"the draft has no type '{name}' to add these keys to", key_location(name), hint, "warning")
    for prefix in rules.strip:
        if not any(name.startswith(prefix) for name in names):
            yield Fault(f"no name starts with '{prefix}'", getattr(prefix, "at", None), "case counts", "warning")
