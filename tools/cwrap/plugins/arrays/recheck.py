"""Checks that the arrays are still large enough after code that may have changed a dimension."""

from __future__ import annotations

from cwrap.analysis.dimensions import axes_of
from cwrap.model.nodes import Option
from cwrap.model.shapes import Number, names
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.dimensions import axis_check

_HOOK_STAGES = (Stage.VALIDATE, Stage.BEFORE_CALL)


def free_hooks(wrapper: Wrapper) -> list[Statement]:
    """The C++ before the call that may change any variable. Its text cannot say which, since it may use a macro."""
    hooks = [statement for statement in wrapper.body.statements if statement.stage in _HOOK_STAGES]
    return [hook for hook in hooks if hook.written and hook.step is None]


def named_by_hooks(wrapper: Wrapper) -> set[str]:
    """The variables that hooks and plugins are seen to name before the call. A free hook may reach others too."""
    hooks = [statement for statement in wrapper.body.statements if statement.stage in _HOOK_STAGES]
    named = {name for statement in hooks for name in statement.needs}
    if hooks:
        own = [*wrapper.signature.shapes.variables.values(), *(array.view for array in wrapper.signature.arrays)]
        named.update(name for name in own if name in wrapper.ctx.c_names.named_by_macros)
    return named


class Recheck(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        if not (signature.arrays or signature.lists):
            return
        named, any_may_change = named_by_hooks(wrapper), bool(free_hooks(wrapper))
        if not named and not any_may_change:
            return
        variables = signature.shapes.variables
        for axis in axes_of((*signature.arrays, *signature.lists)):
            is_named = any(variables.get(name) in named for name in names(axis.size))
            if is_named or (any_may_change and not isinstance(axis.size, Number)):
                at = signature.bindings[axis.array].argument.at
                wrapper.body.add(Stage.RECHECK, axis_check(wrapper, axis, or_more=True), at)
