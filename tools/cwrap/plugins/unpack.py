"""Unpacks each argument that the caller gives into its `arg_` variable."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.pipeline.converter import Default
from cwrap.pipeline.plan import Binding, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.types import ObjectConverter, ViaConverter
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import view_statement
from cwrap.plugins.expressions import as_written, bare_names, number_from, plain_arithmetic, warn_of_bare_names
from cwrap.plugins.numbers import NumberConverter
from cwrap.plugins.outputs import OUTPUT
from cwrap.plugins.parameters import DEFAULT


class Unpack(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if binding.role is not Role.INPUT and binding.role is not Role.SELF:
                continue
            if binding.array:
                method = "returned_copy" if binding.argument.get(OUTPUT) else "array"
                code = view_statement(binding, method, binding.slot)
                wrapper.emit(Stage.UNPACK, code, binding.argument.at, (binding.view, binding.variable))
                continue
            try:
                self._unpack_value(wrapper, binding)
            except Error as error:
                wrapper.ctx.report.add(error, binding.argument.at)

    def _unpack_value(self, wrapper: Wrapper, binding: Binding) -> None:
        converter, default, variable = binding.converter, binding.default, binding.variable
        assert converter
        computed = default is not None and default.python is None
        if default and computed:
            default = Default(self._computed(default.cpp, wrapper, binding))
        code = converter.declare(variable, binding.slot, default, binding.nullable)
        if binding.attribute:
            code = f"{code}\n(void){variable};" if "\n" in code else binding.attribute + code
        if default and computed:
            wrapper.add_written(Stage.UNPACK, code, binding.argument.where(DEFAULT), (variable,), uses=default.cpp)
        elif isinstance(converter, (ObjectConverter, ViaConverter)):
            wrapper.add_written(Stage.UNPACK, code, binding.argument.at, (variable,), uses="")
        else:
            wrapper.emit(Stage.UNPACK, code, binding.argument.at, (variable,))
        if binding.nullable and binding.passed != variable:
            binding.passed = f"(call.is_none({binding.slot}) ? nullptr : {binding.passed})"

    def _computed(self, text: str, wrapper: Wrapper, binding: Binding) -> str:
        """A default that is C++, checked as a `value` is."""
        warn_of_bare_names(text, wrapper, binding.argument.where(DEFAULT))
        if not isinstance(binding.converter, NumberConverter):
            return as_written(text, wrapper, binding.name)
        if not bare_names(text, wrapper) and (tree := plain_arithmetic(text, wrapper)):
            value = number_from(tree, wrapper, binding.name, bool(binding.integer))
        else:
            value = as_written(text, wrapper, binding.name)
        return binding.converter.narrowed(value, binding.name)
