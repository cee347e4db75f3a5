"""Finds what the rules leave unfilled in a struct, at any depth. `member: v.n` says nothing of the pointer `v.x`.

A place in the struct is a `Member` whose name is its whole path, such as `blocks[1].x`.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence

from cwrap.importer.prototypes import Member


def _parts(place: Member) -> Iterator[Member]:
    """The elements of an array, or the members of a struct or a union."""
    if place.lengths:
        for index in range(place.lengths[0]):
            yield dataclasses.replace(place, name=f"{place.name}[{index}]", lengths=place.lengths[1:])
        return
    # An anonymous struct or union goes by the name of its first member, and adds nothing to the path.
    prefix = f"{place.name}." if place.is_named else re.sub(r"\w+$", "", place.name)
    for member in place.members:
        yield dataclasses.replace(member, name=prefix + member.name)


def _is_touched(place: Member, paths: Collection[str]) -> bool:
    """Whether a path leads to this place or into it."""
    if not place.is_named:
        return any(_is_touched(part, paths) for part in _parts(place))
    return any(path == place.name or path.startswith((f"{place.name}.", f"{place.name}[")) for path in paths)


def _unfilled_in(place: Member, paths: Collection[str]) -> list[Member]:
    if place.is_only_numbers or (place.is_named and place.name in paths):
        return []
    if not _is_touched(place, paths) or not (parts := list(_parts(place))):
        return [place]
    if place.is_union and not place.lengths:  # one whole member fills it
        return min((_unfilled_in(part, paths) for part in parts if _is_touched(part, paths)), key=len, default=[place])
    return unfilled(parts, paths)


def unfilled(members: Sequence[Member], paths: Collection[str]) -> list[Member]:
    """The places that none of these paths fills, and for which zeros are no value."""
    return [place for member in members for place in _unfilled_in(member, paths)]


def place_at(members: Sequence[Member], path: str) -> Member | None:
    """The place that a path names, if there is one."""
    for place in members:
        if place.is_named and place.name == path:
            return place
        if _is_touched(place, [path]):
            return place_at(list(_parts(place)), path)
    return None
