"""`before_arg_assign`, `before_call` and `after_call`."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

HOOKS = {
    Key(
        "before_arg_assign", on="function", type=Code, doc="C++ run before any argument is unpacked."
    ): Stage.BEFORE_ARG_ASSIGN,
    Key(
        "before_call", on="function", type=Code, doc="C++ that may check or change the `arg_` variables."
    ): Stage.BEFORE_CALL,
    Key(
        "after_call", on="function", type=Code, doc="C++ run after the call, which may change `result`."
    ): Stage.AFTER_CALL,
}


class Hooks(Plugin):
    keys = tuple(HOOKS)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for key, stage in HOOKS.items():
            if code := option.get(key):
                # A scope of its own lets after_call declare a name that before_call has too.
                braces = ("{", "}") if stage is Stage.AFTER_CALL and option.get("before_call") else ("", "")
                try:
                    for part in filter(None, (braces[0], code, braces[1])):
                        wrapper.add_written(stage, part, None, label=key.name)
                except Error as error:
                    wrapper.ctx.report.add(error, option.where(key))
