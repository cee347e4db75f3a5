"""Refuses an array that is written to and overlaps another argument."""

from __future__ import annotations

from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plan import Binding, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

MAY_ALIAS = Key("may_alias", on="function", type=bool, doc="An array that is written may overlap another argument.")
MOST_PAIRS = 12  # a check a pair is the quickest to run, but the code for many takes long to compile


def declare_regions(wrapper: Wrapper, hint: str, arrays: list[Binding]) -> str:
    """Declares an array of cwrap::Region, and gives its name."""
    name = wrapper.fresh(hint)
    regions = "".join(f"\n    cwrap::region_of({each.view})," for each in arrays)
    wrapper.emit(Stage.CHECK_OVERLAP, f"cwrap::Region {name}[] = {{{regions}\n}};", wrapper.option.at)
    return name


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
        if len(written) * (len(arrays) - 1) - len(written) * (len(written) - 1) // 2 > MOST_PAIRS:
            regions = declare_regions(wrapper, "array_regions", arrays)
            wrapper.emit(Stage.CHECK_OVERLAP, f"call.expect_disjoint({regions});", option.at)
            return
        for number, binding in enumerate(written):
            for other in arrays:
                if other not in written[: number + 1]:
                    guard = f"if ({binding.view}.supplied) " if binding.role is Role.OUTPUT else ""
                    code = f"{guard}call.expect_disjoint({binding.view}, {other.view});"
                    wrapper.emit(Stage.CHECK_OVERLAP, code, binding.argument.at)
