"""Gil: lets other Python threads run during a call.

| `release_gil` | the GIL, while C runs | other calls into the module |
| --- | --- | --- |
| not given | released | wait for their turn |
| true | released | may overlap this one |
| false | kept | wait for their turn |

A condition chooses between the last two. This pass releases the GIL, and the one in turns.py takes the turn.
"""

from __future__ import annotations

from cwrap.analysis.signature import Signature
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import Code, Key
from cwrap.tree.nodes import BlockKind
from cwrap.tree.stages import Stage
from cwrap.types.has_type import HasType

RELEASE_GIL = Key(
    "release_gil",
    on="function",
    type=bool | Code,
    doc="True, or a C++ condition that holds, says that C is thread-safe, so calls may overlap. False keeps the GIL. "
    "By default the GIL is released, and calls into the module take turns.",
)
MAY_OVERLAP = "calls_may_overlap"  # the variable that holds the value of the condition


def values_of(signature: Signature) -> list[HasType]:
    """All that C takes or returns. A list is represented by one of its items."""
    arguments = [binding.item for binding in signature.bindings.values()]
    return [*arguments, signature.c_result] if signature.c_result else [*arguments]


def awaits_callbacks(wrapper: WrapperBuilder) -> bool:
    """Whether C may wait for a thread of its own that runs a callback. Any handle may lead to one that stores it."""
    values = values_of(wrapper.signature)
    return any(value.callback or (value.handle and wrapper.ctx.stores_callbacks) for value in values)


def release_of(wrapper: WrapperBuilder) -> bool | str:
    """Whether C runs without the GIL. Where a condition decides, this is the name of the variable that holds it."""
    declared: bool | str | None = wrapper.option.get(RELEASE_GIL)
    if declared is not None:
        return MAY_OVERLAP if declared and isinstance(declared, str) else bool(declared)
    objects = [value for value in values_of(wrapper.signature) if value.type.holds_python_object]
    if any(not (value.callback or value.owner) for value in objects):  # C gets a PyObject* itself
        return False
    # A method is often too short to pay for a release. But with the GIL held, a callback on C's thread would deadlock.
    return not objects or awaits_callbacks(wrapper)


def release_around_call(wrapper: WrapperBuilder) -> None:
    if release := release_of(wrapper):
        opening = "cwrap::ReleaseGil gil;" if release is True else f"cwrap::ReleaseGil gil({release});"
        wrapper.enclose(BlockKind.WITHOUT_GIL, Stage.ENTER, Stage.ADOPT, opening, "gil.retake();")


def _lower(wrapper: WrapperBuilder) -> None:
    if wrapper.ctx.has_python and not wrapper.signature.loop:  # a loop may release it once, for all its elements
        release_around_call(wrapper)


GIL = Pass("Gil", keys=(RELEASE_GIL,), lower=_lower)
