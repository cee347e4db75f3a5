"""Reads a rules file. It is a declaration file with a few more keys, so the ordinary reader does most of the work."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cwrap.importer.parsing.clang_types import type_key
from cwrap.importer.rules.model import ONE, TEXT, GivenType, Rule, Rules, unsets
from cwrap.model.ctype import parse_declarator
from cwrap.model.errors import Error, Report, located_at
from cwrap.model.keys import Code, Key, Keys, KeyTable, Place
from cwrap.model.shapes import parse_shape
from cwrap.model.text import names_in
from cwrap.reader.documents import read_documents
from cwrap.reader.modules import build_module
from cwrap.reader.sources import SourceReader
from cwrap.reader.tree import Mapping, Scalar, Tree, is_empty, key_location, parse_yaml
from cwrap.reader.tree import Sequence as List
from cwrap.reader.values import read_value, read_values
from cwrap.workflow.generation import declared_keys

_SELECTORS = ("function", "result", "argument", "type")
_OWN_KEYS = {"strip": list[str], "skip": list[str], "only": list[str], "rules": list}
_EXAMPLE = 'write one as `- {argument: x, shape: "[n]"}`'


def _with_keys(table: KeyTable, place: Place, types: dict[str, Any]) -> KeyTable:
    """A copy of the table, with further keys of these types for one place."""
    return {
        **table,
        place: Keys(table[place] | {name: Key(name, on=place, type=hint, doc="") for name, hint in types.items()}),
    }


def _blanks(node: Tree) -> Iterator[Tree]:
    """Yields each `?` that was pasted from a question and never filled in."""
    if isinstance(node, Mapping | List):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _blanks(child)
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


def _check_declarator(text: Scalar) -> None:
    if text.startswith("["):
        raise Error("`arg` is a whole declarator", text.at, f'write `shape: "{text}"`')
    with located_at(text.at):
        if not text.startswith(("CONSTANT ", "argument ")) and not parse_declarator(text.replace("$", "")).name:
            raise Error(f"'{text}' needs both a type and a name", hint=f"write `{text} $name`")


def _read_rule(node: Tree, table: KeyTable, report: Report) -> Rule:
    """Checks one rule. Its values stay as they were written, because they are copied into the draft."""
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
    if isinstance(declarator := rule.keys.get("arg"), Scalar) and "arg" not in unset:
        _check_declarator(declarator)
    returned = rule.keys.get("return")
    lacks_type = isinstance(returned, Mapping) and "type" not in returned  # which the header gives
    read_values(node, place, _with_keys(table, place, own), report, [*unset, "return"] if lacks_type else unset)
    return rule


def read_rules(path: Path) -> Rules:
    """Reads the file, with any that it extends, and raises with all its faults. An empty file is valid."""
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
    rules.only = module.get("only", ())
    for document in documents.ordered:
        keys = document.header or Mapping()
        rules.defaults |= defaults if isinstance(defaults := keys.get("defaults"), Mapping) else {}
        for name in (name for name in keys if name in _OWN_KEYS and keys is not header):
            report.error(
                f"`extends` brings in declarations, and no `{name}`", key_location(name), "move it to the rules"
            )
    for text in module.get("constants", ()):
        if not text.partition("=")[0].strip():
            report.error(f"'{text}' is not a constant", text.at, "write a type and a name: `int Z_OK`")
    rules.module = {name: value for name, value in header.items() if name not in _OWN_KEYS and not is_empty(value)}
    rules.types = {
        type_key(entry.ctype.identity): GivenType(entry.ctype.name, entry.values) for entry in module.types.values()
    }
    for option in (option for declaration in module.declarations for option in declaration.options):
        rules.by_hand[option.cname] = option.python_name
        outputs = [argument.ctype.base for argument in option.arguments if argument.get("output")]
        rules.made_by_hand |= names_in(" ".join([str(option.get("return", "")), *outputs]))
    listed = header.get("rules")
    for node in listed if isinstance(listed, List) else ():
        try:
            rules.rules.append(_read_rule(node, table, report))
        except Error as error:
            report.add(error, node.at)
    report.raise_errors()
    return rules
