"""Refuses an array that is written to and overlaps another argument."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.text import wrapped
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

MAY_ALIAS = Key("may_alias", on="function", type=bool, doc="An array that is written may overlap another argument.")
MOST_PAIRS = 12  # a check a pair is the quickest to run, but the code for many takes long to compile


def declare_regions(wrapper: Wrapper, hint: str, arrays: list[Binding]) -> str:
    """Declares an array of cwrap::Region, and gives its name."""
    name, views = wrapper.fresh(hint), [each.view for each in arrays]
    regions = "".join(f"\n    cwrap::region_of({view})," for view in views)
    code = f"cwrap::Region {name}[] = {{{regions}\n}};"
    wrapper.body.add(Stage.CHECK_OVERLAP, code, wrapper.signature.option.at, needs=views)
    return name


def shared_arrays(wrapper: Wrapper) -> list[Binding]:
    """The arrays whose memory may be the caller's, but for a loop's own."""
    roles = (Role.INPUT, Role.OUTPUT) if wrapper.ctx.conventions.has_out else (Role.INPUT,)
    whole = [each for each in wrapper.signature.arrays if not each.looped]
    return [
        each for each in whole if each.role in roles and each.array and (not each.array.copies or each.may_be_in_place)
    ]


def shared_lists(wrapper: Wrapper) -> list[Binding]:
    return [each for each in wrapper.signature.lists if each.item.array and not each.item.array.copies]


def is_written(array: Binding) -> bool:
    """For an array, or one of `shared_lists`."""
    if array.kind.listed:
        return array.item.array is not None and array.item.array.writable
    return array.may_be_in_place or array.role is Role.OUTPUT


class Overlap(Plugin):
    keys = (MAY_ALIAS,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        lists = shared_lists(wrapper) if wrapper.signature.lists else []
        if (len(wrapper.signature.arrays) < 2 and not lists) or option.get(MAY_ALIAS):
            return
        arrays = shared_arrays(wrapper) + lists
        written = list(filter(is_written, arrays))
        if lists and written:
            views = [each.view for each in arrays]
            code = wrapped("cwrap::expect_disjoint(", ["call", *views], ");")
            wrapper.body.add(Stage.CHECK_OVERLAP, code, option.at, needs=views)
            return
        if len(written) * (len(arrays) - 1) - len(written) * (len(written) - 1) // 2 > MOST_PAIRS:
            regions = declare_regions(wrapper, "array_regions", arrays)
            wrapper.body.add(Stage.CHECK_OVERLAP, f"call.expect_disjoint({regions});", option.at)
            return
        for binding in written:
            arrays.remove(binding)
            guard = f"if ({binding.view}.supplied) " if binding.role is Role.OUTPUT else ""
            for other in arrays:
                code = f"{guard}call.expect_disjoint({binding.view}, {other.view});"
                wrapper.body.add(Stage.CHECK_OVERLAP, code, binding.argument.at, needs=(binding.view, other.view))
