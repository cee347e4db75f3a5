"""Splits C into tokens, and nests them by their brackets.

nested("int f(int x[3]);") == ["int", "f", Group("(", ["int", "x", Group("[", ["3"])]), ";"]
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

TOKEN = re.compile(
    r"""^#pragma.*|(?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+')"""
    r"|\.?\d(?:[eEpP][-+]|[\w.])*|(?:[\w$]|\\[uU])+|\.\.\.|->|<<=?|>>=?|[-+*/%&|^=!<>]=|&&|\|\||\+\+|--|\S",
    re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Group(NamedTuple):
    """A pair of brackets, with what stands between them."""

    opener: str
    items: list[Item]


Item = str | Group


def nested(code: str) -> list[Item]:
    """Tokenises code. It expects balanced brackets, as in code that a C compiler has accepted."""
    open_lists: list[list[Item]] = [[]]
    for token in TOKEN.findall(code):
        if token in _CLOSERS:
            group = Group(token, [])
            open_lists[-1].append(group)
            open_lists.append(group.items)
        elif token in ")]}" and len(open_lists) > 1:
            open_lists.pop()
        else:
            open_lists[-1].append(token)
    return open_lists[0]


def is_group(item: Item | None, opener: str) -> bool:
    return isinstance(item, Group) and item.opener == opener


def is_name(item: Item | None) -> bool:
    return isinstance(item, str) and item.replace("$", "_").isidentifier()


def split(items: list[Item], separator: str) -> list[list[Item]]:
    """Splits at a separator that is outside any brackets, and drops empty parts."""
    parts: list[list[Item]] = [[]]
    for item in items:
        if item == separator:
            parts.append([])
        else:
            parts[-1].append(item)
    return [part for part in parts if part]


def joined(parts: list[list[Item]], separator: str) -> list[Item]:
    """The reverse of `split`."""
    return [item for part in parts for item in (separator, *part)][1:]


def flat(items: list[Item]) -> Iterator[str]:
    """The tokens in their order, with the brackets as tokens again."""
    for item in items:
        if isinstance(item, Group):
            yield from (item.opener, *flat(item.items), _CLOSERS[item.opener])
        else:
            yield item


def text_of(items: list[Item]) -> str:
    """Prints tokens as C, with spaces where a person would put them. A pragma gets a line of its own."""
    parts, before = [], "("
    for token in flat(items):
        if token.startswith("#"):
            token = f"\n{token}\n"
        is_tight = before in "([" or token in ",;)][" or (token in "(*" and is_name(before)) or before + token == ")("
        parts.append(token if is_tight else f" {token}")
        before = token
    return "".join(parts)
