"""Reads the attributes of functions from the output of the build's own preprocessor.

libclang cannot be asked: it lacks some of GCC's attributes, and headers hide those from it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from cwrap.dialect.tokens import Group, Item, flat, is_group, nested, split


class Attribute(NamedTuple):
    """One attribute. `__access__(read_only, 1)` is `Attribute("access", ["read_only", "1"])`."""

    name: str
    arguments: list[str]


def _declarations(items: list[Item]) -> Iterator[list[Item]]:
    """Splits a file at each semicolon and each function body."""
    start = 0
    for position, item in enumerate(items):
        if item == ";" or (is_group(item, "{") and is_group(items[position - 1], "(")):
            yield items[start:position]
            start = position + 1


def _listed(before: Item | None, group: Item) -> list[Item]:
    """What stands inside `__attribute__((...))` or `[[...]]`. Empty if `group` is neither."""
    if not isinstance(group, Group) or len(group.items) != 1 or not isinstance(inner := group.items[0], Group):
        return []
    return inner.items if before in ("__attribute__", "__attribute") or group.opener == inner.opener == "[" else []


def _attributes(items: list[Item]) -> Iterator[Attribute]:
    for before, group in zip([None, *items], items, strict=False):
        for parts in split(_listed(before, group), ","):
            name = [part for part in parts if isinstance(part, str)][-1:]  # after any `gnu::`
            given = parts[-1].items if isinstance(parts[-1], Group) else []
            yield Attribute("".join(name).strip("_"), [" ".join(flat(argument)) for argument in split(given, ",")])


def read_attributes(preprocessed: str, functions: Collection[str]) -> dict[str, list[Attribute]]:
    """Maps each of these functions to its attributes, gathered from all its declarations."""
    found: dict[str, list[Attribute]] = {}
    for declaration in _declarations(nested(preprocessed)):
        shared: list[Item] | None = None  # what stands before the first of several declarators
        for declarator in split(declaration, ","):
            for position, name in enumerate(declarator[:-1]):
                if isinstance(name, str) and name in functions and is_group(declarator[position + 1], "("):
                    found.setdefault(name, []).extend(_attributes([*(shared or []), *declarator]))
                    shared = declarator[:position] if shared is None else shared
                    break
    return found
