"""Checks that the arrays are still large enough after code that may have changed a dimension."""

from __future__ import annotations

from cwrap.analysis.dimensions import axes_of
from cwrap.model.nodes import Option
from cwrap.model.shapes import names
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.dimensions import axis_check

_HOOK_STAGES = (Stage.VALIDATE, Stage.BEFORE_CALL)


def named_by_hooks(wrapper: Wrapper) -> set[str]:
    """The variables that hooks and plugins name before the call, if only through a macro."""
    hooks = [each for each in wrapper.body.statements if each.stage in _HOOK_STAGES]
    named = {name for statement in hooks for name in statement.needs}
    if hooks:
        own = [*wrapper.signature.shapes.variables.values(), *(each.view for each in wrapper.signature.arrays)]
        named.update(name for name in own if name in wrapper.ctx.c_names.named_by_macros)
    return named


class Recheck(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        if not (signature.arrays or signature.lists) or not (named := named_by_hooks(wrapper)):
            return
        variables = signature.shapes.variables
        for axis in axes_of((*signature.arrays, *signature.lists)):
            if any(variables.get(name) in named for name in names(axis.size)):
                at = signature.bindings[axis.array].argument.at
                wrapper.body.add(Stage.RECHECK, axis_check(wrapper, axis, or_more=True), at)
