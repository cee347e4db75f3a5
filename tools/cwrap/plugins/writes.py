"""The first writes to the caller's arrays, put off until nothing can refuse the call."""

from __future__ import annotations

from cwrap.model.nodes import Option
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.overlap import MAY_ALIAS, shared_arrays
from cwrap.plugins.recheck import named_by_hooks


class Writes(Plugin):
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        written = [each for each in wrapper.arrays if each.in_place or each.role is Role.OUTPUT]
        if not written:
            return
        named = named_by_hooks(wrapper)
        early = [each for each in written if each.variable in named or each.view in named]  # a hook may write to these
        wrapper.emit(Stage.CHECK_OVERLAP if early else Stage.COMMIT, "call.announce_writes();", written[0].argument.at)
        inputs = [each.view for each in shared_arrays(wrapper) if each.role is Role.INPUT and option.get(MAY_ALIAS)]
        for binding in written:
            if binding.role is Role.OUTPUT and binding.array and binding.array.zeroed:
                code = f"call.zero_supplied({', '.join([binding.view, *inputs])});"
                wrapper.emit(Stage.CHECK_OVERLAP if binding in early else Stage.COMMIT, code, binding.argument.at)
