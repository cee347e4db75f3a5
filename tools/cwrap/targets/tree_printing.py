"""Prints the tree of a wrapper as lines of C++. All targets share this, and differ only in what stands around it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cwrap.targets.listing import traced
from cwrap.tree.nodes import BlockKind, Node, Statement
from cwrap.tree.stages import Stage

_HOOKS = (Stage.BEFORE_ARG_ASSIGN, Stage.BEFORE_CALL, Stage.AFTER_CALL)


def _with_depths(nodes: Iterable[Node], depth: int) -> Iterator[tuple[Statement, int]]:
    for node in nodes:
        if isinstance(node, Statement):
            yield node, depth
        else:
            yield from _with_depths(node.opening, depth)
            yield from _with_depths(node.children, depth + (node.kind is BlockKind.LOOP))
            yield from _with_depths(node.closing, depth)


def _paragraph_of(stage: Stage) -> str:
    if stage in _HOOKS:
        return stage.name.lower()
    return "arguments" if stage < Stage.BEFORE_CALL else "call"


def printed_body(tree: Iterable[Node]) -> list[str]:
    """The statements in paragraphs: the arguments, each hook under its name, and the call."""
    pieces: list[str] = []
    paragraph = "arguments"
    for statement, depth in _with_depths(tree, 1):
        margin = "  " * depth
        if (current := _paragraph_of(statement.stage)) != paragraph:
            paragraph = current
            if depth == 1:
                pieces.append("\n")
            if statement.stage in _HOOKS:
                pieces.append(f"{margin}// {paragraph}\n")
        pieces.append(traced(statement, margin))
    return pieces
