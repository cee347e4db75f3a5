"""Reads a list of arguments."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping as AnyMapping
from types import MappingProxyType
from typing import Any

from cwrap.model.ctype import CType, parse_declarator
from cwrap.model.errors import Error, Report
from cwrap.model.keys import KeyTable
from cwrap.model.location import Location, located
from cwrap.model.nodes import NO_VALUES, Argument
from cwrap.model.text import is_identifier
from cwrap.reader import traps
from cwrap.reader.tree import Mapping, Scalar, Sequence, Tree, is_empty
from cwrap.reader.values import read_values

CONSTANT = CType("CONSTANT")
_REFERENCE = re.compile(r"argument\s+(\d{1,9})")
_SPELLING = ("arg", "type", "name")


def read_arguments(node: Tree, table: KeyTable, report: Report) -> tuple[Argument, ...] | None:
    """None if one of them could not be read."""
    if not isinstance(node, Sequence):
        if is_empty(node):
            return ()
        report.error("'arguments' must be a list", node.at, "put each argument on its own line, after `- `")
        return None
    entries: list[Argument | tuple[int, Location]] = []
    for item in node:
        try:
            entries.append(read_entry(item, table, report))
        except Error as error:
            report.add(error, item.at)
    if len(entries) < len(node):
        return None
    try:
        return link_repeats(entries)
    except Error as error:
        report.add(error)
        return None


def read_entry(node: Tree, table: KeyTable, report: Report) -> Argument | tuple[int, Location]:
    """An argument, or for `argument N`, N and its place."""
    values: AnyMapping[str, Any] = NO_VALUES
    if isinstance(node, Scalar):
        traps.check_code(node)
        text, at = node.strip(), node.at
    elif isinstance(node, Mapping):
        read = read_values(node, "argument", table, report)
        text, at = _declarator_text(read, node)
        values = MappingProxyType({name: value for name, value in read.items() if name not in _SPELLING})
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
            return int(match[1]), at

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


def _declarator_text(values: dict[str, Any], node: Mapping) -> tuple[str, Location]:
    given = [name for name in _SPELLING if name in values]
    if given == ["arg"]:
        return values["arg"].strip(), values["arg"].at
    if given == ["type", "name"]:
        base, bracket, shape = values["type"].partition("[")
        return f"{base} {values['name']}{bracket}{shape}".strip(), values["type"].at
    raise Error("an argument needs either `arg`, or both `type` and `name`", node.at, "write `arg: double x`")


def link_repeats(entries: list[Argument | tuple[int, Location]]) -> tuple[Argument, ...]:
    declared: dict[str, Argument] = {}
    linked = []
    for entry in entries:
        if not isinstance(entry, Argument):
            position, at = entry
            target = entries[position] if position < len(entries) else None
            if not isinstance(target, Argument):
                raise Error(
                    f"`argument {position}` names no declared argument", at, "positions count from 0, in C order"
                )
            entry = _repeat(target, at)
        elif entry.repeats:
            pass
        elif entry.name in declared:
            first = declared[entry.name]
            if (first.ctype, first.shape) != (entry.ctype, entry.shape) or entry.values not in ({}, first.values):
                message = f"the argument '{entry.name}' is declared twice, in different ways"
                raise Error(message, entry.at, "rename one; to pass it again, repeat its declarator without keys")
            entry = _repeat(first, entry.at)
        elif entry.name:
            declared[entry.name] = entry
        linked.append(entry)
    return tuple(linked)


def _repeat(argument: Argument, at: Location) -> Argument:
    values = {name: value for name, value in argument.values.items() if name == "assign_name"}
    return dataclasses.replace(argument, at=at, values=MappingProxyType(values), repeats=argument.constant is None)
