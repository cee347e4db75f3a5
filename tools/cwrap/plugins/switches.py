"""`if_true` and `if_false`: a bool in Python that picks one of two C++ values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import located
from cwrap.model.nodes import Argument, Declaration
from cwrap.model.text import character_literal, string_literal
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin

IF_TRUE = Key("if_true", on="argument", type=Code, doc="The argument is a bool; the call gets this for True.")
IF_FALSE = Key("if_false", on="argument", type=Code, doc="What the call gets for False.")


def _is_switch(argument: Argument) -> bool:
    return bool(argument.values) and (argument.get(IF_TRUE) is not None or argument.get(IF_FALSE) is not None)


def _cpp(text: str, ctype: CType) -> str:
    """YAML takes the quotes off 'U', so put them back where the declared type shows that they belong."""
    if ctype.name == "char" and len(text) == 1:
        return character_literal(text)
    return string_literal(text) if ctype.name == "const char*" and len(text) == 1 else text


def _as_bool(argument: Argument) -> Argument:
    yes, no = argument.get(IF_TRUE), argument.get(IF_FALSE)
    if yes is None or no is None:
        raise Error("`if_true` and `if_false` go together", argument.at, "give both")
    if argument.shape or argument.get("pass") is not None:
        raise Error("`if_true` cannot go with a shape or with `pass`", argument.where(IF_TRUE), "write `bool upper`")
    choice = f"({argument.var} ? {_cpp(yes, argument.ctype)} : {_cpp(no, argument.ctype)})"
    changes = {"ctype": CType("bool"), "pass": located(choice, argument.where(IF_TRUE))}
    for value, word in ((no, "false"), (yes, "true")):
        if argument.get("default") in (value, value.strip("'\"")):
            changes["default"] = located(word, argument.where("default"))
    return argument.replace(**changes)


class Switches(Plugin):
    keys = (IF_TRUE, IF_FALSE)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        for declaration in declarations:
            if not any(_is_switch(argument) for option in declaration.options for argument in option.arguments):
                yield declaration
                continue
            try:
                options = [
                    option.replace(
                        arguments=[_as_bool(each) if _is_switch(each) else each for each in option.arguments]
                    )
                    for option in declaration.options
                ]
            except Error as error:
                ctx.report.add(error)
            else:
                yield declaration.replace(options=options)
