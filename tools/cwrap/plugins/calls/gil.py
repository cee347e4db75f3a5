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
        wrapper.body.add(Stage.RELEASE, f"{lock}{{!({unless.strip()})}};", at, written=unless)
    else:
        wrapper.body.add(Stage.LOCK, f"{lock};", at)


class Gil(Plugin):
    keys = (RELEASE_GIL,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        release = option.get(RELEASE_GIL)
        if wrapper.ctx.target not in PYTHON_TARGETS:
            if release not in (None, True):
                _serialise(wrapper, release, option.where(RELEASE_GIL))
            return
        if release is None:
            signature = wrapper.signature
            kinds = [binding.kind for binding in signature.bindings.values()]
            if signature.c_result:
                kinds.append(signature.c_result.kind)
            release = not any(kind.holds_gil for kind in kinds)
        if release is True:
            wrapper.body.add(Stage.RELEASE, "cwrap::ReleaseGil gil;", option.at)
        elif release:
            code = f"cwrap::ReleaseGil gil{{bool({release.strip()})}};"
            wrapper.body.add(Stage.RELEASE, code, option.where(RELEASE_GIL), written=release)
        if release:
            wrapper.body.add(Stage.RETAKE, "gil.retake();", option.at)
