"""Reads a file of rules, and finds those that match nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from cwrap.importer.clang_types import type_key
from cwrap.importer.prototypes import Prototype
from cwrap.importer.rules import AMENDING, ONE, TEXT, GivenType, Rule, Rules, matches, unsets
from cwrap.model.errors import Error, Fault, Report, located_at, suggest
from cwrap.model.keys import Code, Key, Keys, KeyTable, Place
from cwrap.model.shapes import parse_shape
from cwrap.reader.documents import read_documents
from cwrap.reader.modules import build_module
from cwrap.reader.sources import SourceReader
from cwrap.reader.tree import Mapping, Tree, is_empty, key_location, parse_yaml
from cwrap.reader.tree import Sequence as List
from cwrap.reader.values import read_value, read_values
from cwrap.workflow.generation import declared_keys

_SELECTORS = ("function", "result", "argument", "type")
_OWN_KEYS = {"strip": list[str], "skip": list[str], "rules": list}
_EXAMPLE = 'write one as `- {argument: x, shape: "[n]"}`'


def _with_keys(table: KeyTable, place: Place, types: dict[str, Any]) -> KeyTable:
    return {
        **table,
        place: Keys(table[place] | {name: Key(name, on=place, type=each, doc="") for name, each in types.items()}),
    }


def _blanks(node: Tree) -> Iterator[Tree]:
    if isinstance(node, Mapping | List):
        for each in node.values() if isinstance(node, Mapping) else node:
            yield from _blanks(each)
    elif node == "?" or "[?]" in node:
        yield node


def _check_shape(shape: Tree) -> None:
    if not isinstance(shape, str):
        raise Error("YAML reads this shape as a list", shape.at, 'put it in quotes: `shape: "[n]"`')
    if shape not in (ONE, TEXT):
        if not shape.startswith("["):
            raise Error(f"'{shape}' is no shape", shape.at, f'write "[{shape or "n"}]", `{ONE}` or `{TEXT}`')
        with located_at(shape.at):
            parse_shape(shape.replace("$", ""))


def _read_rule(node: Tree, table: KeyTable, report: Report) -> Rule:
    if not isinstance(node, Mapping):
        raise Error("a rule must be a mapping", node.at, _EXAMPLE)
    selectors = {}
    for name in _SELECTORS:
        if name in node:
            selectors[name] = read_value(Key(name, on="function", type=list[str], doc=""), node[name])
            if not selectors[name] or not all(selectors[name]):
                raise Error(
                    f"'{name}' selects nothing", key_location(next(k for k in node if k == name)), "give it a name"
                )
    rule = Rule({name: value for name, value in node.items() if name not in _SELECTORS}, at=node.at, **selectors)
    place: Place = "argument" if rule.is_for_arguments else "function"
    other: Place = "function" if rule.is_for_arguments else "argument"
    own: dict[str, Any] = dict.fromkeys(_SELECTORS, object) | ({"shape": Code} if rule.is_for_arguments else {})
    for name in rule.keys:
        if name not in {*table[place], *own} and (name in table[other] or name == "shape"):
            hint = "give it a rule without `argument` and `type`" if other == "function" else "add `argument` or `type`"
            raise Error(f"'{name}' is a key of {other}s, and this rule selects {place}s", key_location(name), hint)
    if not rule.keys:
        raise Error("this rule sets nothing", node.at, f"add a key; {_EXAMPLE}")
    unset = [name for name, value in rule.keys.items() if unsets(value) and name in {*table[place], *own}]
    if "shape" in rule.keys and "shape" not in unset:
        _check_shape(rule.keys["shape"])
    if place == "function" and "name" in rule.keys:
        raise Error(
            "a rule cannot set a function's `name`", rule.keys["name"].at, "select by `function`, and set `python_name`"
        )
    returned = rule.keys.get("return")
    lacks_type = isinstance(returned, Mapping) and "type" not in returned  # which the header gives
    read_values(node, place, _with_keys(table, place, own), report, [*unset, *["return"] * lacks_type])
    return rule


def read_rules(path: Path) -> Rules:
    if not path.is_file():
        raise Error(f"the rules '{path}' were not found", hint="start with an empty file")
    source, report = SourceReader().read(path, None, ()), Report()
    if parse_yaml(source, source.text, 1, Report()) is None:
        return Rules(path)
    documents, table = read_documents(path, report), declared_keys(path)
    header = documents.ordered[-1].header or Mapping()
    for blank in _blanks(header):
        report.error("this `?` is still to be answered", blank.at, "replace it, or remove its key")
    report.raise_errors()
    table = _with_keys(table, "module", _OWN_KEYS)
    module = build_module(documents, table, report, is_named=False)
    rules = Rules(path, strip=module.get("strip", ()), skip=module.get("skip", ()), inherited=dict(module.values))
    rules.module = {name: value for name, value in header.items() if name not in _OWN_KEYS and not is_empty(value)}
    rules.types = {
        type_key(each.ctype.identity): GivenType(each.ctype.name, each.values) for each in module.types.values()
    }
    for option in (option for each in module.declarations for option in each.options):
        rules.by_hand[option.cname] = option.python_name
    listed = header.get("rules")
    for node in listed if isinstance(listed, List) else ():
        try:
            rules.rules.append(_read_rule(node, table, report))
        except Error as error:
            report.add(error, node.at)
    report.raise_errors()
    return rules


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
    if wanted and all(each.synonyms.isdisjoint(map(type_key, wanted)) for each in passed):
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
    for glob in rules.skip:
        if not matches([glob], names):
            hint = suggest(glob, names) or "it is a glob on C's whole name, with its prefix"
            yield Fault(f"'{glob}' matches nothing to skip", getattr(glob, "at", None), hint, "warning")
    for name, keys in rules.module.get("types", {}).items():
        if isinstance(keys, dict) and keys.keys() <= AMENDING and type_key(name) not in map(type_key, drafted_types):
            hint = suggest(name, drafted_types) or "give it `enum`, `struct` or `handle`"
            yield Fault(f"the draft has no type '{name}' to add these keys to", key_location(name), hint, "warning")
    for prefix in rules.strip:
        if not any(name.startswith(prefix) for name in names):
            yield Fault(f"no name starts with '{prefix}'", getattr(prefix, "at", None), "case counts", "warning")
