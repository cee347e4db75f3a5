"""Decides which statements of a wrapper with a loop run once a call, and which run for each element.

Compilers call this loop-invariant code motion. Reading the arguments and checking shapes happens once. Hooks, the call
and the checks of its result happen for each element. A check in between is *hoisted* out of the loop if nothing that
it needs differs between elements.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.model.text import bare_code
from cwrap.tree.body import declarations_in
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Allocate

_ALWAYS_ONCE = {
    Stage.PREPARE,
    Stage.BEFORE_ARG_ASSIGN,
    Stage.UNPACK,
    Stage.ACQUIRE,
    Stage.INFER,
    Stage.CHECK_SHAPES,
    Stage.CHECK_OVERLAP,
    Stage.BEFORE_LOOP,
    Stage.COMMIT,
}
_HOOKS = (Stage.VALIDATE, Stage.BEFORE_CALL)
_SHAPE_OF_VIEW = re.compile(r"\bview_\w+\s*\.\s*(?:ndim|size|shape|stride|ld|length)\b")


class Varying(NamedTuple):
    """What differs between elements. Each maps a C++ name to the name of its argument in Python."""

    variables: Mapping[str, str]
    views: Mapping[str, str]  # a view's data differs, but its shape is the same for all elements


class Placement(NamedTuple):
    before: list[Statement]
    inside: list[Statement]
    after: list[Statement]


class _Hoisting:
    def __init__(self, statements: Sequence[Statement], varying: Varying) -> None:
        self._statements, self._varying = statements, varying
        self._declarations = declarations_in(statements)

    def _varying_argument(self, statement: Statement) -> str | None:
        """The name of an argument whose element the statement needs, if only through a `value`."""
        beyond_shapes = _SHAPE_OF_VIEW.sub("", bare_code(statement.user_code))
        for name in statement.needs:
            if name in self._varying.variables:
                return self._varying.variables[name]
            if name in self._varying.views and re.search(rf"\b{name}\b", beyond_shapes):
                return self._varying.views[name]
            for declaration in self._declarations.get(name, ()):
                if declaration.stage is Stage.COMPUTE and (found := self._varying_argument(declaration)):
                    return found
        return None

    def _hoisted_plugin_code(self) -> set[int]:
        """Plugins' statements may share locals, so they move together. A `check` or an `assign` may move alone."""
        validating = [
            statement for statement in self._statements if statement.stage is Stage.VALIDATE and not statement.is_pure
        ]
        if any(map(self._varying_argument, validating)):
            validating = [statement for statement in validating if statement.step]
        return {id(statement) for statement in validating if not self._varying_argument(statement)}

    def _hoisted_checks(self, hoisted: set[int]) -> set[int]:
        """A pure check moves out of the loop, unless a hook that stays inside may change what it checks."""
        changed = {
            name
            for statement in self._statements
            if statement.stage in _HOOKS and not statement.is_pure and id(statement) not in hoisted
            for name in statement.needs
            if not name.startswith("view_")
        }
        return {
            id(statement)
            for statement in self._statements
            if statement.is_pure and changed.isdisjoint(statement.needs) and not self._varying_argument(statement)
        }

    def before_loop(self) -> set[int]:
        """The ids of the statements that run before the loop, with the declarations that they need."""
        found = self._hoisted_plugin_code()
        found |= self._hoisted_checks(found)
        for statement in reversed(self._statements):
            if id(statement) in found or statement.stage in _ALWAYS_ONCE or isinstance(statement.step, Allocate):
                if name := self._varying_argument(statement):
                    message = f"this is needed once a call, but each element has its own '{name}'"
                    raise Error(message, statement.at, f"write `vectorize: false` on '{name}'")
                found.add(id(statement))
                found.update(id(needed) for name in statement.needs for needed in self._declarations.get(name, ()))
        return found


def place_around_loop(scheduled: Sequence[Statement], varying: Varying) -> Placement:
    before_loop, placement = _Hoisting(scheduled, varying).before_loop(), Placement([], [], [])
    for statement in scheduled:
        if id(statement) in before_loop:
            placement.before.append(statement)
        elif statement.stage is Stage.FINISH:
            placement.after.append(statement)
        else:
            placement.inside.append(statement)
    return placement
