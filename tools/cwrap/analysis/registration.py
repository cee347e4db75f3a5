"""Reads the keys that say whether and how a function gets into the module: `defined_if` and `only_register`."""

from __future__ import annotations

import re

from cwrap.analysis.keys import ALL_METHOD_FLAGS, DEFINED_IF, METHOD_FLAGS, ONLY_REGISTER
from cwrap.analysis.signature import Registered
from cwrap.model.errors import Error
from cwrap.model.nodes import Option

_CALLING_CONVENTION = re.compile(r"METH_(NOARGS|O|FASTCALL|VARARGS)\b")


def condition(option: Option) -> str | None:
    """The function's `defined_if` on one line, as an `#if` needs it."""
    return " ".join(option.get(DEFINED_IF, "").split()) or None


def registered(option: Option) -> Registered | None:
    """The flags of a function that is written by hand, or None if cwrap generates its wrapper."""
    added, complete = option.get(METHOD_FLAGS, ""), option.get(ALL_METHOD_FLAGS, "")
    if option.get(ONLY_REGISTER):
        # Flags that name a calling convention cannot be combined with METH_VARARGS.
        is_complete = bool(complete or _CALLING_CONVENTION.search(added))
        return Registered(complete or added, is_complete)
    if added or complete:
        at = option.where(METHOD_FLAGS if added else ALL_METHOD_FLAGS)
        raise Error("method flags need `only_register: true`", at, "a generated wrapper chooses its own")
    return None
