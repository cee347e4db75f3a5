"""Overlap: refuses a call in which an array that C writes to shares memory with another argument."""

from __future__ import annotations

import math

from cwrap.analysis.binding import Binding, Role
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import Key
from cwrap.model.text import wrapped
from cwrap.tree.stages import Stage

MAY_ALIAS = Key("may_alias", on="function", type=bool, doc="An array that is written may overlap another argument.")
# One check for each pair of arrays is quickest to run. Beyond this many it is slow to compile, and a table takes over.
MOST_PAIRS = 12


def declare_regions(wrapper: WrapperBuilder, wanted_name: str, arrays: list[Binding]) -> str:
    """Declares a table of the memory that each array covers, and returns its name."""
    name, views = wrapper.fresh(wanted_name), [array.view for array in arrays]
    regions = "".join(f"\n    cwrap::region_of({view})," for view in views)
    wrapper.add(Stage.CHECK_OVERLAP, f"cwrap::Region {name}[] = {{{regions}\n}};", needs=views)
    return name


def shared_arrays(wrapper: WrapperBuilder) -> list[Binding]:
    """The arrays whose memory may be the caller's. A loop's operands are left out, since the loop checks those."""
    roles = (Role.INPUT, Role.OUTPUT) if wrapper.ctx.conventions.has_out else (Role.INPUT,)
    candidates = (binding for binding in wrapper.signature.arrays if binding.role in roles and not binding.looped)
    return [
        binding for binding in candidates if binding.may_be_in_place or (binding.array and not binding.array.copies)
    ]


def shared_lists(wrapper: WrapperBuilder) -> list[Binding]:
    """The lists of arrays whose memory is the caller's."""
    return [binding for binding in wrapper.signature.lists if binding.item.array and not binding.item.array.copies]


def is_written(binding: Binding) -> bool:
    """Whether C may write to the caller's memory through an array, or through one of the `shared_lists`."""
    return binding.items_in_place or binding.may_be_in_place or binding.role is Role.OUTPUT


def _check_pairs(wrapper: WrapperBuilder, written: list[Binding], arrays: list[Binding]) -> None:
    unchecked = list(arrays)
    for binding in written:
        unchecked.remove(binding)
        guard = f"if ({binding.view}.supplied) " if binding.role is Role.OUTPUT else ""  # new memory overlaps nothing
        for other in unchecked:
            code = f"{guard}call.expect_disjoint({binding.view}, {other.view});"
            wrapper.add(Stage.CHECK_OVERLAP, code, binding.argument.at, needs=(binding.view, other.view))


def _lower(wrapper: WrapperBuilder) -> None:
    lists = shared_lists(wrapper)
    if (len(wrapper.signature.arrays) < 2 and not lists) or wrapper.option.get(MAY_ALIAS):
        return
    arrays = shared_arrays(wrapper) + lists
    written = list(filter(is_written, arrays))
    pair_count = math.comb(len(written), 2) + len(written) * (len(arrays) - len(written))
    if lists and written:
        views = [binding.view for binding in arrays]
        wrapper.add(Stage.CHECK_OVERLAP, wrapped("cwrap::expect_disjoint(", ["call", *views], ");"), needs=views)
    elif pair_count > MOST_PAIRS:
        wrapper.add(Stage.CHECK_OVERLAP, f"call.expect_disjoint({declare_regions(wrapper, 'array_regions', arrays)});")
    else:
        _check_pairs(wrapper, written, arrays)


OVERLAP = Pass("Overlap", keys=(MAY_ALIAS,), lower=_lower)
