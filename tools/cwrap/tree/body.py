"""Body: collects the statements of one wrapper in any order, and arranges them into a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.tree.nodes import Block, BlockKind, Node, Statement
from cwrap.tree.stages import Stage


class Region(NamedTuple):
    """A block that is yet to be filled. It gets all the statements from the stage `first` to the stage `last`.

    Two regions either nest or lie apart. Of two that span the same stages, the one that was added first is outside.
    """

    kind: BlockKind
    first: Stage
    last: Stage
    opening: tuple[Statement, ...]
    closing: tuple[Statement, ...] = ()


def declarations_in(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    """The statements that make each variable. Most have one, but a struct that is filled has one for each member."""
    declarations: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.declares:
            declarations.setdefault(name, []).append(statement)
    return declarations


class Body:
    def __init__(self) -> None:
        self._statements: list[Statement] = []
        self.regions: list[Region] = []

    def add(self, statement: Statement, first: bool = False) -> None:
        """Within a stage, statements keep the order in which they were added, unless one asks to go `first`."""
        self._statements.insert(0 if first else len(self._statements), statement)

    def enclose(self, region: Region) -> None:
        self.regions.append(region)

    def __iter__(self) -> Iterator[Statement]:
        """All the statements so far, those of the regions too. They are not in the order in which they will run."""
        yield from self._statements
        for region in self.regions:
            yield from region.opening
            yield from region.closing

    def scheduled(self) -> list[Statement]:
        """The statements by stage, except that a declaration moves up to before the first statement that needs it.

        That is how a hook gets to name an output, and how one `value` may use another.
        """
        by_stage = sorted(self._statements, key=attrgetter("stage"))
        declarations = declarations_in(by_stage)
        ordered: list[Statement] = []
        done: set[int] = set()

        def schedule(statement: Statement, waiting: tuple[str, ...]) -> None:
            needed = [(name, declaration) for name in statement.needs for declaration in declarations.get(name, ())]
            for name, declaration in needed:
                if id(declaration) in done:
                    continue
                if statement.stage is Stage.BEFORE_ARG_ASSIGN:
                    hint = "use `before_call`, or `$arg0` for a Python object that the caller gave"
                    raise Error(f"{name} does not exist yet in before_arg_assign", statement.at, hint)
                if name in waiting:
                    cycle = " -> ".join((*waiting[waiting.index(name) :], name))
                    raise Error(f"values depend on each other in a cycle: {cycle}", statement.at, "break the cycle")
                schedule(declaration, (*waiting, name))
            done.add(id(statement))
            ordered.append(statement)

        for statement in by_stage:
            if id(statement) not in done:
                schedule(statement, ())
        return ordered

    def nested(self, statements: Sequence[Statement]) -> tuple[Node, ...]:
        """Puts scheduled statements into the blocks of their regions."""
        outermost_first = sorted(self.regions, key=lambda region: (region.first, -region.last))
        return _nest(statements, outermost_first)

    def arrange(self) -> tuple[Node, ...]:
        """The finished tree of a wrapper without a loop."""
        return self.nested(self.scheduled())


def _first_position(statements: Sequence[Statement], least_stage: int) -> int:
    """Where a stage begins. That is after all of the earlier stages, since a later declaration may have moved up."""
    position = len(statements)
    while position and statements[position - 1].stage >= least_stage:
        position -= 1
    return position


def _nest(statements: Sequence[Statement], regions: Sequence[Region]) -> tuple[Node, ...]:
    if not regions:
        return tuple(statements)
    region, *others = regions
    start, end = _first_position(statements, region.first), _first_position(statements, region.last + 1)
    inside = _nest(statements[start:end], [other for other in others if other.last <= region.last])
    after = _nest(statements[end:], [other for other in others if other.last > region.last])
    return (*statements[:start], Block(region.kind, region.opening, inside, region.closing), *after)
