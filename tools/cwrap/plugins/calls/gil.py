"""`release_gil`: whether other threads run during a call, and whether they may call the module meanwhile.

| `release_gil` | the GIL, while C runs | other calls into the module |
| --- | --- | --- |
| not given | released | wait for their turn |
| true | released | may overlap this one |
| false | kept | wait for their turn |

A condition chooses between the last two. The frameworks have no GIL to release, but take turns in the same way.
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
from cwrap.plugins.types.callback_holders import Holders, holders_of_callbacks

RELEASE_GIL = Key(
    "release_gil",
    on="function",
    type=bool | Code,
    doc="True, or a C++ condition that holds, says that C is thread-safe, so calls may overlap. False keeps the GIL. "
    "By default the GIL is released, and calls into the module take turns.",
)
_MAY_OVERLAP = "calls_may_overlap"  # the variable that holds the condition


def _kinds(signature: Signature) -> list[Kind]:
    kinds = [binding.item for binding in signature.bindings.values()]
    return [*kinds, signature.c_result.kind] if signature.c_result else kinds


def _awaits_callbacks(wrapper: Wrapper, holders: Holders) -> bool:
    """Whether C may wait for a thread of its own that runs a callback. Any handle may lead to one that stores it."""
    if holders is Holders.MODULE:
        return True
    return any(
        kind.calls_python or (holders is Holders.HANDLES and is_handle(kind)) for kind in _kinds(wrapper.signature)
    )


def release_of(wrapper: Wrapper) -> bool | str:
    """Whether C runs without the GIL: a flag, or the name of a variable."""
    signature = wrapper.signature
    release: bool | str | None = signature.option.get(RELEASE_GIL)
    if release is not None:
        return _MAY_OVERLAP if release and isinstance(release, str) else bool(release)
    holding = [kind for kind in _kinds(signature) if kind.holds_gil]
    if any(not (kind.calls_python or is_handle(kind)) for kind in holding):  # C gets a Python object
        return False
    # A method is often too short to pay for a release. But with the GIL held, a callback on C's thread would deadlock.
    return not holding or _awaits_callbacks(wrapper, holders_of_callbacks(wrapper.ctx))


def release_around_call(wrapper: Wrapper) -> None:
    release, at = release_of(wrapper), wrapper.signature.option.at
    if release:
        code = "cwrap::ReleaseGil gil;" if release is True else f"cwrap::ReleaseGil gil({release});"
        wrapper.body.add(Stage.RELEASE, code, at)
        wrapper.body.add(Stage.RETAKE, "gil.retake();", at)


def _take_turn(wrapper: Wrapper, stage: Stage, unless: str = "") -> None:
    ctx, signature = wrapper.ctx, wrapper.signature
    arguments = [f"/* needed */ !{unless}"] if unless else []
    if ctx.target not in PYTHON_TARGETS:
        ctx.headers["cwrap/frameworks/turn.h"], turn = None, "KernelTurn"
    else:
        ctx.headers["cwrap/python/module_turn.h"], turn = None, "ModuleTurn"
        if not release_of(wrapper):
            arguments = ["call"] if signature.arrays else []
        elif _awaits_callbacks(wrapper, holders_of_callbacks(ctx)):
            arguments = [*(arguments or ["/* needed */ true"]), "/* awaits callbacks */ true"]
    initialiser = f"({', '.join(arguments)})" if arguments else ""
    code = f"cwrap::{turn} {wrapper.fresh('turn')}{initialiser};"
    wrapper.body.add(stage, code, signature.option.at, runs_no_python=True)


def _take_turn_unless(wrapper: Wrapper, condition: str) -> None:
    """The condition may name what `before_call` has set, so the turn starts after that hook. A loop asks once."""
    stage = Stage.LOCK if wrapper.signature.loop else Stage.PLAN_LAUNCH
    code = f"const bool {_MAY_OVERLAP} = bool({condition.strip()});"
    wrapper.body.add(stage, code, wrapper.signature.option.where(RELEASE_GIL), written=condition)
    _take_turn(wrapper, stage, unless=_MAY_OVERLAP)


class Gil(Plugin):
    keys = (RELEASE_GIL,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        release = option.get(RELEASE_GIL)
        if release and isinstance(release, str):
            _take_turn_unless(wrapper, release)
        elif not release:
            has_early_hook = any(statement.stage is Stage.BEFORE_ARG_ASSIGN for statement in wrapper.body.statements)
            _take_turn(wrapper, Stage.PREPARE if has_early_hook else Stage.TAKE_TURN)
        if wrapper.ctx.target in PYTHON_TARGETS and not wrapper.signature.loop:  # there it depends on the hooks
            release_around_call(wrapper)
