"""Finds out from a module's declarations whether C stores callbacks, and so may call Python from any function."""

from __future__ import annotations

import enum
from weakref import WeakKeyDictionary

from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.model.ctype import CType
from cwrap.model.nodes import Option
from cwrap.model.text import names_in
from cwrap.pipeline.context import Context


class Holders(enum.Enum):
    NONE = enum.auto()
    HANDLES = enum.auto()  # each stored callback belongs to a handle
    MODULE = enum.auto()  # some function that stores one neither takes nor returns a handle


def _is_callback(ctype: CType, ctx: Context) -> bool:
    entry = ctx.entry_for(ctype)
    return entry is not None and entry.get("callback") is not None


def _stores_callback(option: Option, ctx: Context) -> bool:
    return any(argument.get(KEEP_ALIVE) and _is_callback(argument.ctype, ctx) for argument in option.arguments)


def _has_handle(option: Option, ctx: Context) -> bool:
    handles = {entry.ctype.base.split()[-1] for entry in ctx.module.types.values() if entry.get("handle")}
    types = [str(option.get("return", "")), *(argument.ctype.base for argument in option.arguments)]
    return not handles.isdisjoint(names_in(" ".join(types)))


def _find_holders(ctx: Context) -> Holders:
    options = (option for declaration in ctx.module.declarations for option in declaration.options)
    storing = [option for option in options if _stores_callback(option, ctx)]
    if not storing:
        return Holders.NONE
    return Holders.HANDLES if all(_has_handle(option, ctx) for option in storing) else Holders.MODULE


_found: WeakKeyDictionary[Context, Holders] = WeakKeyDictionary()  # each wrapper of a module asks


def holders_of_callbacks(ctx: Context) -> Holders:
    if ctx not in _found:
        _found[ctx] = _find_holders(ctx)
    return _found[ctx]
