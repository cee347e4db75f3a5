"""Checks that the arrays are still large enough after code that may have changed a dimension."""

from __future__ import annotations

from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import names
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper


def named_by_hooks(wrapper: Wrapper) -> set[str]:
    """The variables that hooks and plugins' checks name before the call."""
    hooks = (each for each in wrapper.statements if each.stage is Stage.BEFORE_CALL or each.stage is Stage.VALIDATE)
    return {name for statement in hooks for name in statement.needs}


class Recheck(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        named = named_by_hooks(wrapper) if wrapper.arrays else ()
        for binding in wrapper.arrays if named else ():
            assert binding.array
            for axis, size in binding.array.shape.axes:
                if any(wrapper.variables.get(name) in named for name in names(size)):
                    guard = f"if ({binding.view}.data) " if binding.nullable else ""
                    length = to_cpp(size, wrapper.variables, binding.name)
                    wrapper.emit(
                        Stage.RECHECK,
                        f"{guard}call.expect_room({binding.view}, {axis}, {length});",
                        binding.argument.at,
                    )
