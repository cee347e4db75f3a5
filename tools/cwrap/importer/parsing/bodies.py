"""Guesses from a function's source what it does through its pointers.

A macro can hide anything, so the result only shapes the answer that a question suggests.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from cwrap.dialect.tokens import Group, Item, flat, is_group, is_name, nested, split
from cwrap.importer.prototypes import Direction, Prototype
from cwrap.model.text import bare_code

_CHANGES = {"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"}
_FILLS = ("memcpy", "memmove", "memset", "strcpy", "strncpy", "snprintf")


def _use(items: list[Item], position: int) -> str:
    """How the pointer at this position is used: "read", "set", "changed", or "lost" if it is handed on."""
    before, end = items[position - 1] if position else None, position + 1
    earlier = items[position - 2] if position > 1 else None
    is_starred = before == "*" and (earlier == "return" or not is_name(earlier))
    if is_starred and items[end : end + 1] in (["++"], ["--"]):
        end += 1
    start = end
    while end < len(items) and (is_group(items[end], "[") or items[end] in ("->", ".")):
        end += 1 if isinstance(items[end], Group) else 2
    if (end == start and not is_starred) or before == "&":
        return "lost"
    after = items[end] if end < len(items) and isinstance(items[end], str) else None
    if after in _CHANGES or (earlier if is_starred else before) in ("++", "--"):
        return "changed"
    return "set" if after == "=" else "read"


def _uses(name: str, items: list[Item], callee: Item | None = None) -> Iterator[str]:
    """Yields each use of a pointer. The first argument of `memcpy` and its like counts as set."""
    for position, item in enumerate(items):
        before = items[position - 1] if position else None
        if isinstance(item, Group):
            yield from _uses(name, item.items, before)
        elif item == name and before not in (".", "->"):
            yield "set" if callee in _FILLS and not position else _use(items, position)


def _is_only_starred(name: str, body: list[Item]) -> bool:
    """Whether the body only ever writes `*name`, which suggests one value and not an array."""
    tokens = ["{", *flat(body), "}"]
    places = [position for position, token in enumerate(tokens) if token == name]
    return all(tokens[i - 1] == "*" and tokens[i + 1] not in ("++", "--", "[") for i in places)


def _direction(uses: set[str]) -> Direction | None:
    if uses == {"read"}:
        return "in"
    if uses == {"set"}:
        return "out"
    return "inout" if uses & {"set", "changed"} else None


def read_bodies(sources: Sequence[Path], prototypes: Sequence[Prototype]) -> None:
    """Fills in `body_does` and `body_uses_one` for the prototypes that these sources define."""
    by_name = {name: prototype for prototype in prototypes for name in prototype.names}
    for source in sources:
        items = nested(bare_code(source.read_text(errors="replace")))
        for name, parameter_list, body in zip(items, items[1:], items[2:], strict=False):
            prototype = by_name.get(name) if isinstance(name, str) else None
            if not (prototype and isinstance(parameter_list, Group) and isinstance(body, Group) and body.opener == "{"):
                continue
            for parameter, declarator in zip(prototype.parameters, split(parameter_list.items, ","), strict=False):
                last_name = [item for item in declarator if is_name(item)][-1:]  # the source may call it something else
                if last_name and (direction := _direction(set(_uses(str(last_name[0]), body.items)))):
                    prototype.body_does[parameter.name] = direction
                    if _is_only_starred(str(last_name[0]), body.items) and not parameter.passed.is_narrow:
                        prototype.body_uses_one.add(parameter.name)
