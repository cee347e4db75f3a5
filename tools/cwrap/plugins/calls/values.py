"""`value`: an argument that Python never sees, computed by C++."""

from __future__ import annotations

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.keys import VALUE
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.steps import Compute
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import value_of


class Values(Plugin):
    keys = (VALUE,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            text = binding.argument.get(VALUE) if binding.argument.values else None
            if text is None:
                continue
            at = binding.argument.where(VALUE)
            if not text.strip():
                raise Error("'value' is empty", at, "give a C++ expression")
            written = with_variables(text, wrapper.signature.shapes.variables)
            wrapper.body.add(
                Stage.COMPUTE,
                binding.kind.computed(binding, value_of(binding, written, wrapper)),
                at,
                provides=(binding.variable,),
                needs=variables_in(written),  # itself too, which is a cycle
                written=written,
                step=Compute(binding),
            )
