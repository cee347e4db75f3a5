"""The first writes to the caller's arrays, put off until nothing can refuse the call."""

from __future__ import annotations

from cwrap.model.nodes import Option
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.overlap import MAY_ALIAS, MOST_PAIRS, declare_regions, shared_arrays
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
        zeroed = [each for each in written if each.role is Role.OUTPUT and each.array and each.array.zeroed]
        inputs = [each for each in shared_arrays(wrapper) if each.role is Role.INPUT and option.get(MAY_ALIAS)]
        spared = [each.view for each in inputs]
        if len(zeroed) * len(inputs) > MOST_PAIRS:
            spared = [declare_regions(wrapper, "input_regions", inputs)]
        for binding in zeroed:
            code = f"call.zero_supplied({', '.join([binding.view, *spared])});"
            wrapper.emit(Stage.CHECK_OVERLAP if binding in early else Stage.COMMIT, code, binding.argument.at)
