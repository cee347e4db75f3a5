"""`trim`: shortens an output to the length that the kernel reports."""

from __future__ import annotations

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.keys import TRIM
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import guarded, require_result


class Trim(Plugin):
    keys = (TRIM,)
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        variables = wrapper.signature.shapes.variables
        for result in wrapper.signature.results:
            trim, output = result.trim, result.binding
            if trim is None or output is None:
                continue
            written = with_variables(trim.text, variables)
            require_result(wrapper, written, trim.at)
            if trim.formula:
                length = to_cpp(trim.formula, variables, output.name)
            else:
                length = guarded(written, wrapper, f"the length of {output.name}")
            code = f"int64_t length_{output.stem} = call.trimmed({output.view}, {length});"
            wrapper.body.add(Stage.FINISH, code, trim.at, written=written)
