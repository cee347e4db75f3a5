"""`trim`: shortens an output to the length that the kernel reports."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.call import require_result
from cwrap.plugins.expressions import as_written, integer_expression, with_variables

TRIM = Key("trim", on="argument", type=Code, doc="On a one-dimensional output: its length after the call.")


class Trim(Plugin):
    keys = (TRIM,)
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            text = binding.argument.get(TRIM) if binding.argument.values else None
            if text is None:
                continue
            at, array = binding.argument.where(TRIM), binding.array
            returned = next((each for each in wrapper.returns if each.binding is binding and not each.given), None)
            if not returned or not array or array.shape.batched or len(array.shape.dimensions) != 1:
                raise Error("`trim` needs an output of one dimension", at, "write `double y[n]` with `output: true`")
            element = wrapper.result and wrapper.result.converter and wrapper.result.converter.element
            if tree := integer_expression(
                text, wrapper, also=() if element and element.kind == "float" else ("result",)
            ):
                length = to_cpp(tree, wrapper.variables, binding.name)
            else:
                length = as_written(with_variables(text, wrapper), wrapper, f"the length of {binding.name}")
            require_result(wrapper, length, at)
            variable = f"length_{binding.variable[4:]}"
            wrapper.add_written(Stage.FINISH, f"int64_t {variable} = call.trimmed({binding.view}, {length});", at)
            returned.pack = f"cwrap::trim({binding.view}, {variable})"
            scalars = {b.variable for b in wrapper.bindings.values() if b.role is Role.OUTPUT and b.integer}
            if element:
                scalars.add("result")
            for name in names_in(length) & scalars:
                wrapper.drop_returned(name)
