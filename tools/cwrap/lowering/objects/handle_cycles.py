"""Refuses a default that would make handles hold each other, since there is no safe order in which to free those.

By default, a new body holds the world that it was made from. If `world.add(body)` also has `keep_alive`, neither would
ever be freed. So the declaration must then say whether the body really needs its world.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Report
from cwrap.model.graphs import reachable
from cwrap.types.base import PythonClass


class _Hold(NamedTuple):
    """One function makes an object of the class `holder` keep one of the class `held` alive."""

    holder: str
    held: str
    binding: Binding  # the argument that is held
    function: str


def _holds(holder: PythonClass | None, bindings: Sequence[Binding], signature: Signature) -> Iterator[_Hold]:
    for binding in bindings:
        if holder and (handle := binding.item.handle):
            yield _Hold(holder.name, handle.owner.name, binding, signature.name)


def _by_new_handles(signature: Signature) -> Iterator[_Hold]:
    for result in signature.results:
        if not result.borrowed:
            yield from _holds(result.owner, result.keeps, signature)


def _by_existing_handles(signature: Signature) -> Iterator[_Hold]:
    """Only these can close a cycle, since what a new handle holds is always older than itself."""
    holding = signature.holding
    yield from _holds(signature.owner, holding.by_self, signature)
    if holding.first_handle:
        yield from _holds(holding.first_handle.owner, holding.by_first_handle, signature)


def _after_consuming(hold: _Hold, parents: list[_Hold]) -> list[_Hold]:
    """A handle that takes another over does not hold that one, but holds its parents. It never holds itself."""
    if not hold.binding.consumed:
        return [hold]
    inherited = (parent.held for parent in parents if parent.holder == hold.held and parent.held != hold.holder)
    return [hold._replace(held=held) for held in inherited]


def refuse_assumed_cycles(signatures: Sequence[Signature], report: Report) -> None:
    stores = [hold for signature in signatures for hold in _by_existing_handles(signature)]
    if not stores:
        return
    parents = [hold for signature in signatures for hold in _by_new_handles(signature) if not hold.binding.consumed]
    stores = [remaining for hold in stores for remaining in _after_consuming(hold, parents)]
    assumed = [hold for hold in parents if hold.binding.argument.get(KEEP_ALIVE) is None]
    edges: dict[str, set[str]] = defaultdict(set)
    for hold in (*stores, *parents):
        edges[hold.holder].add(hold.held)
    below = {name: reachable(name, edges) for name in {hold.held for hold in (*stores, *assumed)}}
    for hold in assumed:
        closing = [store for store in stores if store.holder in below[hold.held] and hold.holder in below[store.held]]
        if not closing:
            continue
        store = min(closing, key=lambda store: store.held != hold.holder)  # the shortest cycle is easiest to explain
        name = hold.binding.name
        message = (
            f"the new {hold.holder} would hold '{name}', and {store.function}() makes a {store.holder} "
            f"keep a {store.held}; handles that hold each other are never freed"
        )
        hint = f"add `keep_alive: false` if the {hold.holder} can outlive '{name}', or else `keep_alive: true`"
        report.error(message, hold.binding.argument.at, hint)
