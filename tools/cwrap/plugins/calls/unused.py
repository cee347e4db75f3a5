"""Looks for what a wrapper leaves unused: an argument, which is a warning, or a length, which is an error."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.lengths import ANY_LENGTH, check_lengths


def _check_argument(wrapper: Wrapper, binding: Binding) -> None:
    body = wrapper.body
    used = body.names_used(each for each in body.statements if binding.variable not in each.provides)
    used.update(each.variable for each in wrapper.signature.results)
    used.update(each.binding.variable for each in body.objects)
    is_held = binding.kind.owner or binding.argument.get(KEEP_ALIVE)
    if not is_held and used.isdisjoint((binding.variable, binding.view, f"userdata_{binding.stem}")):
        message = f"neither the call, a shape nor a hook uses the argument '{binding.name}'"
        wrapper.ctx.warn(message, binding.argument.at, "remove it, or use it")


class Unused(Plugin):
    keys = (ANY_LENGTH,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for binding in signature.bindings.values():
            if binding.passing.instead is not None and binding.role in (Role.INPUT, Role.COMPUTED):
                _check_argument(wrapper, binding)
        check_lengths(wrapper)
