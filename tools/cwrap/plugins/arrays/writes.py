"""The first writes to the caller's arrays, put off until nothing can refuse the call."""

from __future__ import annotations

from cwrap.analysis.binding import Role
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.overlap import MAY_ALIAS, MOST_PAIRS, declare_regions, is_written, shared_arrays, shared_lists
from cwrap.plugins.arrays.recheck import named_by_hooks


class Writes(Plugin):
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        written = list(filter(is_written, (*wrapper.signature.arrays, *shared_lists(wrapper))))
        if not written or wrapper.signature.loop:  # a loop zeroes each element when its turn comes
            return
        named = named_by_hooks(wrapper)
        early = {each.name for each in written if each.variable in named or each.view in named}  # a hook may write
        stage = Stage.CHECK_OVERLAP if early else Stage.COMMIT
        wrapper.body.add(stage, "call.announce_writes();", written[0].argument.at)

        zeroed = [each for each in written if each.role is Role.OUTPUT and each.array and each.array.zeroed]
        inputs = []
        if option.get(MAY_ALIAS):
            inputs = [each for each in shared_arrays(wrapper) if each.role is Role.INPUT]
        spared = [each.view for each in inputs]
        if len(zeroed) * len(inputs) > MOST_PAIRS:
            spared = [declare_regions(wrapper, "input_regions", inputs)]
        if option.get(MAY_ALIAS):
            spared += [each.view for each in shared_lists(wrapper)]
        for binding in zeroed:
            stage = Stage.CHECK_OVERLAP if binding.name in early else Stage.COMMIT
            wrapper.body.add(stage, f"call.zero_supplied({', '.join([binding.view, *spared])});", binding.argument.at)
