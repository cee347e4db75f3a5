"""Whether and how a function gets into the module: `defined_if` and `only_register`."""

from __future__ import annotations

import re

from cwrap.analysis.keys import ALL_METHOD_FLAGS, DEFINED_IF, METHOD_FLAGS, ONLY_REGISTER
from cwrap.analysis.signature import Registered
from cwrap.model.errors import Error
from cwrap.model.nodes import Option

_CALLING_CONVENTION = re.compile(r"METH_(NOARGS|O|FASTCALL|VARARGS)\b")


def condition(option: Option) -> str | None:
    return " ".join(option.get(DEFINED_IF, "").split()) or None


def registered(option: Option) -> Registered | None:
    added, complete = option.get(METHOD_FLAGS, ""), option.get(ALL_METHOD_FLAGS, "")
    if option.get(ONLY_REGISTER):
        return Registered(complete or added, are_all=bool(complete or _CALLING_CONVENTION.search(added)))
    if added or complete:
        at = option.where(METHOD_FLAGS if added else ALL_METHOD_FLAGS)
        raise Error("method flags need `only_register: true`", at, "a generated wrapper chooses its own")
    return None
