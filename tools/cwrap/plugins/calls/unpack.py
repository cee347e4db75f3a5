"""Unpacks each argument that the caller gives into its `arg_` variable."""

from __future__ import annotations

from cwrap.analysis.keys import DEFAULT
from cwrap.analysis.signature import Binding
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import value_of, warn_of_bare_names


def _unpack(wrapper: Wrapper, binding: Binding) -> None:
    kind, default, at = binding.kind, binding.default, binding.argument.at
    provides = (binding.view, binding.variable) if kind.array else (binding.variable,)
    value, written, needs = None, kind.written, []
    if default and not default.is_none:
        value = kind.default(default.text).cpp
        if default.literal is None:
            at, written, needs = binding.argument.where(DEFAULT), f"{written}\n{value}", variables_in(value)
            warn_of_bare_names(value, wrapper, at)
            value = kind.narrowed(value_of(binding, value, wrapper), binding.name)
    wrapper.body.add(Stage.UNPACK, kind.unpack(binding, value), at, provides=provides, needs=needs, written=written)


class Unpack(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            if binding.is_given:
                try:
                    _unpack(wrapper, binding)
                except Error as error:
                    wrapper.ctx.report.add(error, binding.argument.at)
