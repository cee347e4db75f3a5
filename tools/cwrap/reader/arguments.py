"""Reads a list of arguments. Each item has one of these forms:

- double x[n]                       a declarator
- {arg: double x, default: 1}       a declarator with keys; `type` and `name` may replace `arg`
- CONSTANT 1                        C++ that is passed to C as it stands
- argument 0                        the argument at that position, passed again

The list that comes out is flat: the items of an argument's `fields` follow it, and have its name as their `parent`. So
every pass and plugin that goes through the arguments also sees the fields.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping as AnyMapping
from types import MappingProxyType
from typing import Any, NamedTuple

from cwrap.model.ctype import CType, parse_declarator
from cwrap.model.errors import Error, Report
from cwrap.model.keys import FIELDS, MEMBER, KeyTable
from cwrap.model.location import Location, located
from cwrap.model.nodes import NO_VALUES, Argument
from cwrap.model.text import is_identifier
from cwrap.reader import traps
from cwrap.reader.tree import Mapping, Scalar, Sequence, Tree, is_empty
from cwrap.reader.values import read_values

CONSTANT = CType("CONSTANT")
_REFERENCE = re.compile(r"argument\s+(\d{1,9})")
_DECLARATOR_KEYS = ("arg", "type", "name")


class Reference(NamedTuple):
    """An item `argument N`."""

    position: int
    at: Location


def read_arguments(node: Tree, table: KeyTable, report: Report) -> tuple[Argument, ...] | None:
    """Reads the value of `arguments`. If an item has a fault, reports it and returns None."""
    if not isinstance(node, Sequence):
        if is_empty(node):
            return ()
        report.error("'arguments' must be a list", node.at, "put each argument on its own line, after `- `")
        return None
    entries: list[Argument | Reference] = []
    is_sound = True
    for item in node:
        try:
            entries += with_fields(read_entry(item, table, report), table, report)
        except Error as error:
            report.add(error, item.at)
            is_sound = False
    if not is_sound:
        return None
    try:
        return link_repeats(entries)
    except Error as error:
        report.add(error)
        return None


def read_entry(node: Tree, table: KeyTable, report: Report) -> Argument | Reference:
    """Reads one item. `argument N` stays a `Reference` until `link_repeats` has the whole list."""
    values: AnyMapping[str, Any] = NO_VALUES
    if isinstance(node, Scalar):
        traps.check_code(node)
        text, at = node.strip(), node.at
    elif isinstance(node, Mapping):
        read = read_values(node, "argument", table, report)
        text, at = _declarator_text(read, node)
        values = MappingProxyType({name: value for name, value in read.items() if name not in _DECLARATOR_KEYS})
    else:
        raise Error("an argument is a declarator or a mapping, not a list", node.at, "remove the brackets")

    if text.startswith(("CONSTANT", "argument")):
        word, *rest = text.split(maxsplit=1)
        if word in ("CONSTANT", "argument") and values:
            raise Error(f"`{word}` takes no keys", node.at, "declare an argument with `value` instead")
        if word == "CONSTANT" and not rest:
            raise Error("CONSTANT has no value", at, "write `CONSTANT 1`")
        if word == "CONSTANT":
            return Argument(at, NO_VALUES, table["argument"], "", CONSTANT, constant=located(rest[0], at))
        if match := _REFERENCE.fullmatch(text):
            return Reference(int(match[1]), at)

    try:
        ctype, name, shape = parse_declarator(text)
    except Error as error:
        raise error.placed(at) from None
    if not name:
        hint = "for a function without arguments, leave the list empty" if text == "void" else f"write `{ctype} x`"
        raise Error(f"the argument '{text}' needs both a type and a name", at, hint)
    if values and not is_identifier(values.get("assign_name", name)):
        raise Error("'assign_name' must be an identifier", values["assign_name"].at, "use letters, digits and _")
    return Argument(at, values, table["argument"], name, ctype, shape)


def with_fields(entry: Argument | Reference, table: KeyTable, report: Report) -> list[Argument | Reference]:
    """The entry, and after it the items of its `fields` at any depth."""
    if not isinstance(entry, Argument) or (items := entry.get(FIELDS)) is None:
        return [entry]
    values = {name: value for name, value in entry.values.items() if name != FIELDS.name}
    flat: list[Argument | Reference] = [dataclasses.replace(entry, values=MappingProxyType(values), has_fields=True)]
    for item in items:
        field = read_entry(item, table, report)
        if not isinstance(field, Argument) or field.constant:
            hint = "write `{arg: int stride, value: 1}`; to use an argument again, repeat its declarator"
            raise Error("a field needs a name, which says what member it fills", item.at, hint)
        flat += with_fields(dataclasses.replace(field, parent=entry.name), table, report)
    return flat


def _declarator_text(values: dict[str, Any], node: Mapping) -> tuple[str, Location]:
    given = [name for name in _DECLARATOR_KEYS if name in values]
    if given == ["arg"]:
        return values["arg"].strip(), values["arg"].at
    if given == ["type", "name"]:
        base, bracket, shape = values["type"].partition("[")
        return f"{base} {values['name']}{bracket}{shape}".strip(), values["type"].at
    raise Error("an argument needs either `arg`, or both `type` and `name`", node.at, "write `arg: double x`")


def link_repeats(entries: list[Argument | Reference]) -> tuple[Argument, ...]:
    """Resolves each `argument N`, and marks a name that is declared again as a repeat of the first."""
    declared: dict[str, Argument] = {}
    numbered = [entry for entry in entries if not isinstance(entry, Argument) or not (entry.parent or entry.part_of)]
    linked = []
    for entry in entries:
        if not isinstance(entry, Argument):
            position, at = entry
            target = numbered[position] if position < len(numbered) else None
            if not isinstance(target, Argument):
                raise Error(
                    f"`argument {position}` names no declared argument", at, "positions count from 0, in C order"
                )
            entry = _repeat(target, at)
        elif entry.repeats:
            pass  # a plugin has handed back a list that was linked before
        elif entry.name in declared:
            first = declared[entry.name]
            if not _declares_again(entry, first):
                message = f"the argument '{entry.name}' is declared twice, in different ways"
                raise Error(message, entry.at, "rename one; to pass it again, repeat its declarator without keys")
            entry = _repeat(first, entry.at, entry.parent, entry.get(MEMBER))
        elif entry.name:
            declared[entry.name] = entry
        linked.append(entry)
    return tuple(linked)


def _declares_again(entry: Argument, first: Argument) -> bool:
    """Whether the entry has the declarator of the first, and no other keys than that has, apart from `member`."""
    own, firsts = ({name: one.values[name] for name in one.values if name != MEMBER.name} for one in (entry, first))
    return (first.ctype, first.shape) == (entry.ctype, entry.shape) and own in ({}, firsts) and not entry.has_fields


def _repeat(argument: Argument, at: Location, parent: str = "", member: str | None = None) -> Argument:
    """A further use of an argument. It keeps only `assign_name`, so that the other keys take effect once."""
    values = {name: value for name, value in argument.values.items() if name == "assign_name"}
    if member:
        values[MEMBER.name] = member
    is_named = argument.constant is None
    return dataclasses.replace(argument, at=at, values=MappingProxyType(values), repeats=is_named, parent=parent)
