"""Finds out from a module's declarations whether C stores callbacks, and so may call Python from any function."""

from __future__ import annotations

from contextlib import suppress
from weakref import WeakKeyDictionary

from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.model.errors import Error
from cwrap.model.nodes import Argument
from cwrap.pipeline.context import Context

_answers: WeakKeyDictionary[Context, bool] = WeakKeyDictionary()  # each wrapper of a module asks


def _is_stored_callback(argument: Argument, ctx: Context) -> bool:
    if argument.get(KEEP_ALIVE) and ctx.entry_for(argument.ctype):
        with suppress(Error):  # it is reported when its own function is analysed
            kind = ctx.find_kind(argument.ctype, argument.at)
            return kind is not None and kind.calls_python
    return False


def stores_callbacks(ctx: Context) -> bool:
    if ctx not in _answers:
        options = (option for declaration in ctx.module.declarations for option in declaration.options)
        _answers[ctx] = any(_is_stored_callback(argument, ctx) for option in options for argument in option.arguments)
    return _answers[ctx]
