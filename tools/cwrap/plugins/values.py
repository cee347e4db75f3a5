"""`value`: an argument that Python never sees, computed by C++."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.pipeline.converter import is_null_word
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.callbacks import CallbackConverter
from cwrap.plugins.expressions import as_written, integer_expression, number_from, plain_arithmetic, with_variables
from cwrap.plugins.numbers import NumberConverter
from cwrap.plugins.strings import CharacterConverter

VALUE = Key("value", on="argument", type=Code, doc="Hides the argument from Python; this C++ expression computes it.")


class Values(Plugin):
    keys = (VALUE,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            text = binding.argument.get(VALUE) if binding.argument.values else None
            if text is None:
                continue
            converter, at = binding.converter, binding.argument.where(VALUE)
            if not text.strip():
                raise Error("'value' is empty", at, "give a C++ expression")
            binding.expression = integer_expression(text, wrapper) if binding.integer else None
            tree = plain_arithmetic(text, wrapper) if binding.is_real else binding.expression
            if tree:
                value = number_from(tree, wrapper, binding.name, bool(binding.integer))
            else:
                value = as_written(with_variables(text, wrapper), wrapper, binding.name)
            if isinstance(converter, NumberConverter):
                value = converter.narrowed(value, binding.name)
            elif isinstance(converter, CharacterConverter) and len(value) == 1:  # YAML has taken its quotes
                value = converter.default(value).cpp
            cpp = converter.cpp if converter else binding.argument.ctype.cpp
            if isinstance(converter, CallbackConverter):  # C need not have a name for the type
                cpp, value = "auto", "nullptr" if is_null_word(text) or text == "0" else value
            code = f"{binding.attribute}{cpp} {binding.variable} = {value};"
            wrapper.add_written(Stage.COMPUTE, code, at, (binding.variable,), uses=value)
