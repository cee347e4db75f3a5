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
        wrapper.add_written(Stage.RELEASE, f"{lock}{{!({unless.strip()})}};", at)
    else:
        wrapper.emit(Stage.CHECK_OVERLAP, f"{lock};", at)


class Gil(Plugin):
    keys = (RELEASE_GIL,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        release = option.get(RELEASE_GIL)
        if wrapper.ctx.target not in PYTHON_TARGETS:
            if release not in (None, True):
                _serialise(wrapper, release, option.where(RELEASE_GIL))
            return
        if release is None:
            converters = [binding.converter for binding in wrapper.bindings.values()]
            converters.append(wrapper.result.converter if wrapper.result else None)
            release = not any(converter and converter.holds_gil for converter in converters)
        if release is True:
            wrapper.emit(Stage.RELEASE, "cwrap::ReleaseGil gil;", option.at)
        elif release:
            wrapper.add_written(
                Stage.RELEASE, f"cwrap::ReleaseGil gil{{bool({release.strip()})}};", option.where(RELEASE_GIL)
            )
        if release:
            wrapper.emit(Stage.RETAKE, "gil.retake();", option.at)
