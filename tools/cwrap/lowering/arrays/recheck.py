"""Recheck: checks that the arrays are still long enough after a hook, which may have raised a dimension."""

from __future__ import annotations

from cwrap.analysis.dimensions import axes_of
from cwrap.lowering.arrays.dimensions import axis_check
from cwrap.lowering.calls.optional_outputs import recheck_condition
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.shapes import Number, names
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


def _hooks(wrapper: WrapperBuilder) -> list[Statement]:
    """The statements of hooks and plugins between the unpacking and the call."""
    return [statement for statement in wrapper.body if statement.stage in (Stage.VALIDATE, Stage.BEFORE_CALL)]


def arbitrary_hooks(wrapper: WrapperBuilder) -> list[Statement]:
    """The hooks that may change any variable. Their text cannot say which, since it may use a macro."""
    return [hook for hook in _hooks(wrapper) if hook.user_code and hook.step is None]


def named_by_hooks(wrapper: WrapperBuilder) -> set[str]:
    """The variables that hooks are seen to name, directly or through a known macro. They may still reach others."""
    hooks = _hooks(wrapper)
    named = {name for hook in hooks for name in hook.needs}
    if hooks:
        own = [*wrapper.signature.shapes.variables.values(), *(array.view for array in wrapper.signature.arrays)]
        named.update(name for name in own if name in wrapper.ctx.c_names.named_by_macros)
    return named


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    optional = [binding for binding in signature.bindings.values() if binding.when]
    if not (signature.arrays or signature.lists or optional):
        return
    named, any_may_change = named_by_hooks(wrapper), bool(arbitrary_hooks(wrapper))
    if not named and not any_may_change:
        return
    for binding in optional:
        recheck_condition(wrapper, binding)
    for axis in axes_of((*signature.arrays, *signature.lists)):
        is_named = any(signature.shapes.variables.get(name) in named for name in names(axis.size))
        if is_named or (any_may_change and not isinstance(axis.size, Number)):
            at = signature.bindings[axis.array].argument.at
            wrapper.add(Stage.RECHECK, axis_check(wrapper, axis, or_more=True), at)


RECHECK = Pass("Recheck", lower=_lower)
