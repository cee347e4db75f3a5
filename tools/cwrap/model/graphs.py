"""Walking a graph of names."""

from __future__ import annotations

from collections.abc import Mapping, Set


def reachable(start: str, edges: Mapping[str, Set[str]]) -> set[str]:
    """`start`, and every name that some path of edges leads to from there."""
    found, pending = {start}, [start]
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
