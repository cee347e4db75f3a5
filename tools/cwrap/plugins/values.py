"""`value`: an argument that Python never sees, computed by C++."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.expressions import integer_expression, with_variables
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
            value = (
                to_cpp(binding.expression, wrapper.variables, binding.name)
                if binding.expression
                else with_variables(text, wrapper)
            )
            if isinstance(converter, NumberConverter):
                value = converter.narrowed(value, binding.name)
            elif isinstance(converter, CharacterConverter) and len(value) == 1:  # YAML has taken its quotes
                value = converter.default(value).cpp
            cpp = converter.cpp if converter else binding.argument.ctype.name
            code = f"{binding.attribute}{cpp} {binding.variable} = {value};"
            wrapper.add_written(Stage.COMPUTE, code, at, (binding.variable,), uses=value)
