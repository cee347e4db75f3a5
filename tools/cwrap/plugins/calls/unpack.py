"""Unpacks each argument that the caller gives into its `arg_` variable."""

from __future__ import annotations

from typing import NamedTuple

from cwrap.analysis.arithmetic import default_with_variables
from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import DEFAULT
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import check_bare_names, value_of


class DefaultValue(NamedTuple):
    cpp: str
    at: Location
    written: str = ""  # if only C++ knows the value
    needs: tuple[str, ...] = ()


def default_value(wrapper: Wrapper, binding: Binding) -> DefaultValue | None:
    kind, default = binding.kind, binding.default
    if default is None or default.is_none:
        return None
    text = kind.default(default.text).cpp
    if default.literal is not None:
        return DefaultValue(text, binding.argument.at)
    at = binding.argument.where(DEFAULT)
    with located_at(at):
        text = default_with_variables(text, binding, wrapper.signature.shapes, wrapper.ctx.c_names)
    return DefaultValue(
        kind.narrowed(value_of(binding, text, wrapper), binding.name), at, text, tuple(variables_in(text))
    )


def _unpack(wrapper: Wrapper, binding: Binding) -> None:
    kind = binding.kind
    if kind.array and kind.written:
        check_bare_names(kind.written, wrapper, binding.argument.at)
    provides = (binding.view, binding.variable) if binding.view else (binding.variable,)
    if binding.default and (default := default_value(wrapper, binding)):
        written = f"{kind.written}\n{default.written}" if default.written else kind.written
        code = kind.unpack(binding, default.cpp)
        wrapper.body.add(Stage.UNPACK, code, default.at, provides=provides, needs=default.needs, written=written)
    else:
        wrapper.body.add(
            Stage.UNPACK, kind.unpack(binding, None), binding.argument.at, provides=provides, written=kind.written
        )


class Unpack(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            kind = binding.kind
            is_gpu_number = kind.is_on_gpu and not kind.array
            is_left_to_others = binding.looped or binding.defaults_to_zeros or kind.calls_python or is_gpu_number
            if binding.is_given and not is_left_to_others:
                try:
                    _unpack(wrapper, binding)
                except Error as error:
                    wrapper.ctx.report.add(error, binding.argument.at)
