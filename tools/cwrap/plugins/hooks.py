"""`before_arg_assign`, `before_call` and `after_call`."""

from __future__ import annotations

import cwrap

BEFORE_ARG_ASSIGN = cwrap.Key(
    "before_arg_assign", on="function", type=cwrap.Code, doc="C++ run before any argument is unpacked."
)
BEFORE_CALL = cwrap.Key(
    "before_call", on="function", type=cwrap.Code, doc="C++ that may check or change the `arg_` variables."
)
AFTER_CALL = cwrap.Key(
    "after_call", on="function", type=cwrap.Code, doc="C++ run after the call, which may change `result`."
)


class Hooks(cwrap.Plugin):
    keys = (BEFORE_ARG_ASSIGN, BEFORE_CALL, AFTER_CALL)
    before = ("Gil",)  # after the checks of `raises`, and before any other plugin

    def process_option(self, option: cwrap.Option, wrapper: cwrap.Wrapper) -> None:
        if first := option.get(BEFORE_ARG_ASSIGN):
            wrapper.add(cwrap.Phase.BEFORE_ARG_ASSIGN, first)
        if before := option.get(BEFORE_CALL):
            wrapper.add(cwrap.Phase.BEFORE_CALL, before)
        if after := option.get(AFTER_CALL):
            # A scope of its own lets it declare a name that before_call has too.
            parts = ["{", after, "}"] if before else [after]
            for part in parts:
                wrapper.add(cwrap.Phase.AFTER_CALL, part)
