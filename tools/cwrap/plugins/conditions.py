"""`defined_if`: a function that exists only under a preprocessor condition."""

from __future__ import annotations

from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper

DEFINED_IF = Key(
    "defined_if", on="function", type=Code, doc="A preprocessor condition under which the function exists."
)


class Conditions(Plugin):
    keys = (DEFINED_IF,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if condition := option.get(DEFINED_IF):
            wrapper.guard = " ".join(condition.split())
