"""BoundClasses: ownership and `keep_alive` for the objects of classes that pybind11 has bound."""

from __future__ import annotations

from cwrap.analysis.interface import Result
from cwrap.lowering.objects.pointers import add_guard, guard_of, refuse_null
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage
from cwrap.types.bound_classes import BoundClassType


def pack_bound_object(result: Result) -> str:
    if result.type.can_be_null and not result.borrowed:
        made = f"cwrap::adopt_bound({result.variable}, {guard_of(result)})"
    else:
        made = result.type.pack(result.variable)
    for kept in result.keeps:
        made = f"cwrap::keep_alive_bound(call, {made}, {kept.slot_in_cpp})"
    return made


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for result in signature.results:
        if isinstance(result.type, BoundClassType) and result.type.can_be_null and not result.given:
            refuse_null(wrapper, result)
            if not result.borrowed:
                add_guard(wrapper, result, f"delete {result.variable};")
    if signature.owner and not signature.owner.is_handle:
        for kept in signature.holding.by_self:
            wrapper.add(Stage.COMMIT, f"cwrap::hold_in_bound(call, self, {kept.slot_in_cpp});", kept.argument.at)


BOUND_CLASSES = Pass("BoundClasses", lower=_lower)
