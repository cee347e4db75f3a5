"""Fills in `$name` in a `cname` or a `launch`. The name is one of `dtypes`, or an argument with `values`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from cwrap.model.location import Location, located, place_of


def filled(text: str, meanings: Mapping[str, str], at: Location, others: Iterable[str] = ()) -> str:
    """Replaces `$name` and `${name}`, and leaves those of the `others` for later.

    The longest name wins, so that `f_$in_t_$out_t` needs no braces. But no letter or digit may follow, or a mistaken
    `$dim` would be `$d` and `im`. Only `$dtype` ends anywhere. The result has the place of `text`, or else `at`.
    """
    if "$" not in text or not meanings:
        return text
    names = "|".join(map(re.escape, sorted({*meanings, *others}, key=len, reverse=True)))
    pattern = rf"\$(?:({names})(?:(?<=\$dtype)|(?![^\W_]))|\{{({names})\}})"
    replaced = re.sub(pattern, lambda use: meanings.get(use[1] or use[2], use[0]), text)
    return located(replaced, place_of(text, at))


def first_placeholder(text: str) -> str | None:
    """The first `$name` that is still in the text."""
    match = re.search(r"\$(?:\w+|\{\w*\})?", text)
    return match[0] if match else None
