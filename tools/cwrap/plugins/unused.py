"""Warns of an argument that nothing uses."""

from __future__ import annotations

from cwrap.model.nodes import Option
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper


class Unused(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if not binding.attribute or binding.role not in (
                Role.INPUT,
                Role.COMPUTED,
            ):  # only `pass` can leave one out
                continue
            own = {binding.variable, binding.view, f"userdata_{binding.variable[4:]}"}
            others = [each.code for each in wrapper.statements if binding.variable not in each.provides]
            others += [each.pack for each in wrapper.returns]
            if not any(own & names_in(code) or (binding.object and binding.object in code) for code in others):
                message = f"neither the call, a shape nor a hook uses the argument '{binding.name}'"
                wrapper.ctx.warn(message, binding.argument.at, "remove it, or use it")
