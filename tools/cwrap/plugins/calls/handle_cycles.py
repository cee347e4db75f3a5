"""Refuses a default that would make handles hold each other, since no order of freeing those is safe.

A new body holds the world that it was made from. If `world.add(body)` also has `keep_alive`, neither would ever be
freed, so the declaration must say whether the body really needs its world.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.kind import Kind
from cwrap.analysis.ownership import is_handle
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Report


class _Hold(NamedTuple):
    holder: str  # the names of two classes
    held: str
    binding: Binding
    function: str


def _holds(holder: Kind, bindings: Sequence[Binding], signature: Signature) -> Iterator[_Hold]:
    for binding in bindings:
        if holder.owner and binding.item.owner and is_handle(binding.item):
            yield _Hold(holder.owner.name, binding.item.owner.name, binding, signature.name)


def _parents(signature: Signature) -> Iterator[_Hold]:
    for result in signature.results:
        if not result.borrowed:
            yield from _holds(result.kind, result.keeps, signature)


def _stored(signature: Signature) -> Iterator[_Hold]:
    """Only these can close a cycle, since a parent is always older than its child."""
    if signature.held_by_self:
        yield from _holds(signature.bindings["self"].kind, signature.held_by_self, signature)
    if signature.held_by_first and signature.first_handle:
        yield from _holds(signature.first_handle.kind, signature.held_by_first, signature)


def _after_consuming(hold: _Hold, parents: list[_Hold]) -> list[_Hold]:
    """A handle that takes another over does not hold it, but holds its parents. It never holds itself."""
    if not hold.binding.consumed:
        return [hold]
    return [
        hold._replace(held=parent.held)
        for parent in parents
        if parent.holder == hold.held and parent.held != hold.holder
    ]


def _reachable(start: str, edges: dict[str, set[str]]) -> set[str]:
    found, pending = {start}, [start]
    while pending:
        new = edges[pending.pop()] - found
        found |= new
        pending += new
    return found


def refuse_assumed_cycles(signatures: Sequence[Signature], report: Report) -> None:
    stored = [hold for signature in signatures for hold in _stored(signature)]
    parents = [hold for signature in signatures for hold in _parents(signature)] if stored else []
    parents = [hold for hold in parents if not hold.binding.consumed]
    stored = [passed for hold in stored for passed in _after_consuming(hold, parents)]
    assumed = [hold for hold in parents if hold.binding.argument.get(KEEP_ALIVE) is None]
    edges: dict[str, set[str]] = defaultdict(set)
    for hold in (*stored, *parents):
        edges[hold.holder].add(hold.held)
    below = {name: _reachable(name, edges) for name in {hold.held for hold in (*stored, *assumed)}}
    for hold in assumed:
        closing = [store for store in stored if store.holder in below[hold.held] and hold.holder in below[store.held]]
        if not closing:
            continue
        store, name = min(closing, key=lambda store: store.held != hold.holder), hold.binding.name
        message = (
            f"the new {hold.holder} would hold '{name}', and {store.function}() makes a {store.holder} "
            f"keep a {store.held}; handles that hold each other are never freed"
        )
        hint = f"add `keep_alive: false` if the {hold.holder} can outlive '{name}', or else `keep_alive: true`"
        report.error(message, hold.binding.argument.at, hint)
