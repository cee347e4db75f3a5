"""`release_gil`: lets other threads run during the call."""

from __future__ import annotations

from cwrap.model.keys import Code, Key
from cwrap.model.location import Location
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

RELEASE_GIL = Key(
    "release_gil",
    on="function",
    type=bool | Code,
    doc="A flag or a C++ condition. Default: true, unless a handle, a pybind11 object or a callback goes in or out.",
)


def _serialise(wrapper: Wrapper, unless: str | bool, at: Location) -> None:
    """The frameworks have let go of the GIL already, but the kernel may rely on running alone."""
    wrapper.ctx.headers["cwrap/frameworks/serial.h"] = None
    lock = f"cwrap::OneAtATime {wrapper.fresh('alone')}"
    if isinstance(unless, str):
        stage = Stage.COMMIT if wrapper.signature.loop else Stage.RELEASE
        wrapper.body.add(stage, f"{lock}{{!({unless.strip()})}};", at, written=unless)
    else:
        wrapper.body.add(Stage.LOCK, f"{lock};", at)


def release_of(wrapper: Wrapper) -> bool | str:
    signature = wrapper.signature
    release: bool | str | None = signature.option.get(RELEASE_GIL)
    if release is not None:
        return release
    kinds = [binding.kind for binding in signature.bindings.values()]
    if signature.c_result:
        kinds.append(signature.c_result.kind)
    return not any(kind.holds_gil for kind in kinds)


def release_around_call(wrapper: Wrapper) -> None:
    release, option = release_of(wrapper), wrapper.signature.option
    if isinstance(release, str) and release:
        code = f"cwrap::ReleaseGil gil{{bool({release.strip()})}};"
        wrapper.body.add(Stage.RELEASE, code, option.where(RELEASE_GIL), written=release)
    elif release:
        wrapper.body.add(Stage.RELEASE, "cwrap::ReleaseGil gil;", option.at)
    if release:
        wrapper.body.add(Stage.RETAKE, "gil.retake();", option.at)


class Gil(Plugin):
    keys = (RELEASE_GIL,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if wrapper.ctx.target not in PYTHON_TARGETS:
            if (release := option.get(RELEASE_GIL)) not in (None, True):
                _serialise(wrapper, release, option.where(RELEASE_GIL))
        elif not wrapper.signature.loop:  # there it depends on what all the hooks do
            release_around_call(wrapper)
