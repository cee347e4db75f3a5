"""`if_true` and `if_false`: a bool in Python that picks one of two C++ values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cwrap

IF_TRUE = cwrap.Key(
    "if_true", on="argument", type=cwrap.Code, doc="The argument is a bool; the call gets this for True."
)
IF_FALSE = cwrap.Key("if_false", on="argument", type=cwrap.Code, doc="What the call gets for False.")
_QUOTES = {"char": "'", "const char*": '"'}


def _is_switch(argument: cwrap.Argument) -> bool:
    """Whether it still has to become a bool. This plugin runs again after each later one, which may add switches."""
    has_keys = argument.get(IF_TRUE) is not None or argument.get(IF_FALSE) is not None
    return has_keys and argument.original_ctype is None


def _cpp(text: str, ctype: cwrap.CType) -> str:
    """YAML takes the quotes off 'U', so put them back where the declared type shows that they belong."""
    quote = _QUOTES.get(ctype.name)
    if quote is None or len(text) != 1:
        return text
    is_plain = text not in "'\"\\" and ord(text) >= 32
    return quote + (text if is_plain else f"\\{ord(text):03o}") + quote


def _as_bool(argument: cwrap.Argument) -> cwrap.Argument:
    if not _is_switch(argument):
        return argument
    yes, no = argument.get(IF_TRUE), argument.get(IF_FALSE)
    if yes is None or no is None:
        raise cwrap.Error("`if_true` and `if_false` go together", argument.where(), "give both")
    if argument.view or argument.get("pass") is not None:
        message = "`if_true` cannot go with a shape or with `pass`"
        raise cwrap.Error(message, argument.where(IF_TRUE), "write `bool upper`")
    changes = {"type": "bool", "pass": f"({argument.var} ? {_cpp(yes, argument.ctype)} : {_cpp(no, argument.ctype)})"}
    for value, word in ((no, "false"), (yes, "true")):
        if argument.get("default") in (value, value.strip("'\"")):
            changes["default"] = word
    return argument.replace(**changes)


class Switches(cwrap.Plugin):
    keys = (IF_TRUE, IF_FALSE)
    before = ("Numbers",)  # which marks the place right after Dtypes, so that other plugins already see a bool

    def process_declarations(
        self, declarations: Sequence[cwrap.Declaration], ctx: cwrap.Context
    ) -> Iterator[cwrap.Declaration]:
        for declaration in declarations:
            if any(_is_switch(argument) for option in declaration.options for argument in option.arguments):
                options = [
                    option.replace(arguments=list(map(_as_bool, option.arguments))) for option in declaration.options
                ]
                declaration = declaration.replace(options=options)
            yield declaration
