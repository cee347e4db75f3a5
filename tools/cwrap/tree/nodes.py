"""The two kinds of node in a wrapper's tree: a statement, and a block of further nodes."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cwrap.model.location import Location, Text
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Step


class Statement(NamedTuple):
    """One or more lines of C++. `code` is only ever printed, and the other fields say what it means."""

    code: str
    author: str = ""  # the pass or plugin that added it, which `cwrap show --trace` prints
    at: Location | None = None  # the line of the declaration that it comes from
    stage: Stage = Stage.FILE_SCOPE
    blames_declaration: bool = False  # a compiler's error in it should point to `at`, not to the generated file
    user_code: str = ""  # the part of `code` that a user or a plugin wrote

    declares: tuple[str, ...] = ()  # the variables that it declares, or helps to give their first value
    needs: tuple[str, ...] = ()  # the variables that it reads or writes. On a GPU, `device` and `stream` are two
    needs_gil: bool = False  # it is arbitrary C++, which may use Python's C API
    runs_no_python: bool = False  # it is sure not to run Python code, which could free or resize an argument
    is_pure: bool = False  # it only checks what it needs, so a loop may run it once if those variables do not vary
    is_optional: bool = False  # it is left out unless some user code may name what it declares
    step: Step | None = None  # what it does to the dimensions, which a framework repeats in Python while tracing
    line_places: tuple[Location, ...] = ()  # what to blame for each line, if not the lines from `at` on

    def blamed_line(self, offset: int) -> int:
        """The line of the declaration at which a compiler reports an error in one of its lines."""
        assert self.at
        return self.line_places[offset].line if self.line_places else self.at.line + offset

    @property
    def is_verbatim(self) -> bool:
        """Whether its lines are those of a declaration file, from `at` on."""
        is_from_file = self.blames_declaration and isinstance(self.user_code, Text)
        return is_from_file and self.code.count("\n") == self.user_code.rstrip().count("\n")


class BlockKind(enum.Enum):
    LOOP = enum.auto()  # the children run once for each element, in a lambda
    LAUNCH = enum.auto()  # the opening plans and checks a kernel's launch, and one of the children starts it
    WITHOUT_GIL = enum.auto()  # other Python threads run meanwhile
    BRACKET = enum.auto()  # any other pair of statements around some, such as a plugin's `around_call`


class Block(NamedTuple):
    """Only a loop is a C++ scope. What the children of another block declare, such as `result`, outlives the block."""

    kind: BlockKind
    opening: tuple[Statement, ...]
    children: tuple[Node, ...]
    closing: tuple[Statement, ...] = ()


Node = Statement | Block


def statements_of(nodes: Iterable[Node]) -> Iterator[Statement]:
    """All the statements, in the order in which they are printed."""
    for node in nodes:
        if isinstance(node, Statement):
            yield node
        else:
            yield from statements_of((*node.opening, *node.children, *node.closing))


def blocks_of(nodes: Iterable[Node]) -> Iterator[Block]:
    """All the blocks, at any depth."""
    for node in nodes:
        if isinstance(node, Block):
            yield node
            yield from blocks_of(node.children)


def without(nodes: Iterable[Node], is_unwanted: Callable[[Statement], bool]) -> tuple[Node, ...]:
    """The tree less some statements. Those that open or close a block always stay."""
    kept: list[Node] = []
    for node in nodes:
        if isinstance(node, Block):
            kept.append(node._replace(children=without(node.children, is_unwanted)))
        elif not is_unwanted(node):
            kept.append(node)
    return tuple(kept)
