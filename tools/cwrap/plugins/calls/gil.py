"""`release_gil`: whether other threads run during a call, and whether they may call the module meanwhile.

| `release_gil` | the GIL, while C runs | other calls into the module |
| --- | --- | --- |
| not given | released | wait for their turn |
| true | released | may overlap this one |
| false | kept | wait for their turn |

A condition chooses between the last two. This plugin releases the GIL, and the one in turns.py takes the turn.
"""

from __future__ import annotations

from cwrap.analysis.kind import Kind
from cwrap.analysis.ownership import is_handle
from cwrap.analysis.signature import Signature
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.types.stored_callbacks import stores_callbacks

RELEASE_GIL = Key(
    "release_gil",
    on="function",
    type=bool | Code,
    doc="True, or a C++ condition that holds, says that C is thread-safe, so calls may overlap. False keeps the GIL. "
    "By default the GIL is released, and calls into the module take turns.",
)
MAY_OVERLAP = "calls_may_overlap"  # the variable that holds the condition


def kinds_of(signature: Signature) -> list[Kind]:
    kinds = [binding.item for binding in signature.bindings.values()]
    return [*kinds, signature.c_result.kind] if signature.c_result else kinds


def awaits_callbacks(wrapper: Wrapper) -> bool:
    """Whether C may wait for a thread of its own that runs a callback. Any handle may lead to one that stores it."""
    return any(
        kind.calls_python or (is_handle(kind) and stores_callbacks(wrapper.ctx)) for kind in kinds_of(wrapper.signature)
    )


def release_of(wrapper: Wrapper) -> bool | str:
    """Whether C runs without the GIL: a flag, or the name of a variable."""
    signature = wrapper.signature
    release: bool | str | None = signature.option.get(RELEASE_GIL)
    if release is not None:
        return MAY_OVERLAP if release and isinstance(release, str) else bool(release)
    holding = [kind for kind in kinds_of(signature) if kind.holds_gil]
    if any(not (kind.calls_python or kind.owner) for kind in holding):  # C gets a Python object
        return False
    # A method is often too short to pay for a release. But with the GIL held, a callback on C's thread would deadlock.
    return not holding or awaits_callbacks(wrapper)


def release_around_call(wrapper: Wrapper) -> None:
    release, at = release_of(wrapper), wrapper.signature.option.at
    if release:
        code = "cwrap::ReleaseGil gil;" if release is True else f"cwrap::ReleaseGil gil({release});"
        wrapper.body.add(Stage.RELEASE, code, at)
        wrapper.body.add(Stage.RETAKE, "gil.retake();", at)


class Gil(Plugin):
    keys = (RELEASE_GIL,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if wrapper.ctx.target in PYTHON_TARGETS and not wrapper.signature.loop:  # there it depends on the hooks
            release_around_call(wrapper)
