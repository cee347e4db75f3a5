"""Sorts a wrapper's statements into those that run once, and those that run for each element."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Role
from cwrap.model.errors import Error
from cwrap.model.text import bare_code
from cwrap.pipeline.statements import Stage, Statement, in_order
from cwrap.pipeline.steps import Allocate
from cwrap.pipeline.wrapper import Wrapper

_ONCE = {
    Stage.PREPARE,
    Stage.BEFORE_ARG_ASSIGN,
    Stage.UNPACK,
    Stage.TAKE_TURN,
    Stage.INFER,
    Stage.CHECK_SHAPES,
    Stage.CHECK_OVERLAP,
    Stage.BEFORE_LOOP,
    Stage.COMMIT,
}
_HOOKS = (Stage.VALIDATE, Stage.BEFORE_CALL)
_SHAPE_OF_VIEW = re.compile(r"\bview_\w+\s*\.\s*(?:ndim|size|shape|stride|ld|length)\b")


class Parts(NamedTuple):
    before: list[Statement]
    inside: list[Statement]
    after: list[Statement]


class _Sorter:
    def __init__(self, wrapper: Wrapper) -> None:
        self.statements = in_order(wrapper.body.statements)
        self.providers = {name: each for each in self.statements for name in each.provides}
        looped = [each for each in wrapper.signature.bindings.values() if each.looped]
        self.own: dict[str, Binding] = {each.variable: each for each in looped if each.array or each.role is Role.INPUT}
        self.views = {each.view: each for each in looped if each.array}

    def element_named_by(self, statement: Statement) -> Binding | None:
        """An argument whose element it needs, if only through a `value`."""
        rest = _SHAPE_OF_VIEW.sub("", bare_code(statement.written))
        for name in statement.needs:
            if name in self.own:
                return self.own[name]
            if name in self.views and re.search(rf"\b{name}\b", rest):
                return self.views[name]
            provider = self.providers.get(name)
            if provider and provider.stage is Stage.COMPUTE and (found := self.element_named_by(provider)):
                return found
        return None

    def once(self) -> set[int]:
        """The ids of what runs before the loop."""
        # A plugin's code may share locals, so it stays together. Its checks and assignments share none.
        validating = [each for each in self.statements if each.stage is Stage.VALIDATE and not each.is_pure]
        is_split = any(map(self.element_named_by, validating))
        found = {id(each) for each in validating if not is_split or (each.step and not self.element_named_by(each))}
        hooks = [
            each for each in self.statements if each.stage in _HOOKS and not each.is_pure and id(each) not in found
        ]
        changed = {name for each in hooks for name in each.needs if not name.startswith("view_")}
        checks = [each for each in self.statements if each.is_pure and changed.isdisjoint(each.needs)]
        found.update(id(each) for each in checks if not self.element_named_by(each))
        for statement in reversed(self.statements):
            is_array = isinstance(statement.step, Allocate)
            if id(statement) not in found and statement.stage not in _ONCE and not is_array:
                continue
            if binding := self.element_named_by(statement):
                message = f"this is needed once a call, but each element has its own '{binding.name}'"
                raise Error(message, statement.at, f"write `vectorize: false` on '{binding.name}'")
            found.add(id(statement))
            found.update(id(self.providers[name]) for name in statement.needs if name in self.providers)
        return found


def sort_statements(wrapper: Wrapper) -> Parts:
    sorter = _Sorter(wrapper)
    once, parts = sorter.once(), Parts([], [], [])
    for statement in sorter.statements:
        if id(statement) in once:
            parts.before.append(statement)
        elif statement.stage is Stage.FINISH:
            parts.after.append(statement)
        else:
            parts.inside.append(statement._replace(in_loop=True))
    return parts
