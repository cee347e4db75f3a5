"""`only_register`: puts a hand-written CPython function in the module."""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.wrapper import Wrapper

ONLY_REGISTER = Key(
    "only_register", on="function", type=bool, doc="No wrapper: register the hand-written function `name`."
)
METHOD_FLAGS = Key("method_flags", on="function", type=Code, doc="With `only_register`: flags added to `METH_VARARGS`.")
OVERRIDE = Key("override_method_flags", on="function", type=Code, doc="With `only_register`: all of the flags.")


class OnlyRegister(Plugin):
    keys = (ONLY_REGISTER, METHOD_FLAGS, OVERRIDE)
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        added, replaced = option.get(METHOD_FLAGS), option.get(OVERRIDE)
        if not option.get(ONLY_REGISTER):
            if added or replaced:
                at = option.where(METHOD_FLAGS if added else OVERRIDE)
                raise Error("method flags need `only_register: true`", at, "a generated wrapper chooses its own")
        elif replaced or (added and re.search(r"METH_(NOARGS|O|FASTCALL|VARARGS)\b", added)):
            wrapper.registered_flags = replaced or added
        else:
            wrapper.registered_flags = f"METH_VARARGS | {added}" if added else "METH_VARARGS"
