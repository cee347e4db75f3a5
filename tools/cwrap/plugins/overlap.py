"""Refuses an array that is written to and overlaps another argument."""

from __future__ import annotations

from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plan import Binding, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

MAY_ALIAS = Key("may_alias", on="function", type=bool, doc="An array that is written may overlap another argument.")


def shared_arrays(wrapper: Wrapper) -> list[Binding]:
    """The arrays whose memory may be the caller's."""
    return [each for each in wrapper.arrays if each.array and each.role is not Role.WORKSPACE and not each.array.copies]


class Overlap(Plugin):
    keys = (MAY_ALIAS,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if len(wrapper.arrays) < 2 or option.get(MAY_ALIAS):
            return
        arrays = shared_arrays(wrapper)
        written = [each for each in arrays if each.in_place or each.role is Role.OUTPUT]
        for number, binding in enumerate(written):
            for other in arrays:
                if other not in written[: number + 1]:
                    guard = f"if ({binding.view}.supplied) " if binding.role is Role.OUTPUT else ""
                    code = f"{guard}call.expect_disjoint({binding.view}, {other.view});"
                    wrapper.emit(Stage.CHECK_OVERLAP, code, binding.argument.at)
