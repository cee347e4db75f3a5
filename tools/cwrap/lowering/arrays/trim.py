"""Trim: computes the length to which an output with `trim` is cut. The output is cut when it is packed."""

from __future__ import annotations

from cwrap.analysis.keys import TRIM
from cwrap.lowering.expressions import guarded, require_result
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.printing import to_cpp
from cwrap.model.targets import PYTHON_TARGETS
from cwrap.model.text import with_variables
from cwrap.tree.stages import Stage


def _lower(wrapper: WrapperBuilder) -> None:
    variables = wrapper.signature.shapes.variables
    for result in wrapper.signature.results:
        trim, output = result.trim, result.binding
        if trim is None or output is None:
            continue
        user_code = with_variables(trim.text, variables)
        require_result(wrapper, user_code, trim.at)
        if trim.formula:
            length = to_cpp(trim.formula, variables, output.name)
        else:
            length = guarded(user_code, wrapper, f"the length of {output.name}")
        length = f"call.trimmed({output.view}, {length})"
        if output.when:
            length = f"{output.when_variable} ? {length} : 0"
        code = f"int64_t length_{output.stem} = {length};"
        wrapper.add(Stage.FINISH, code, trim.at, user_code=user_code)


TRIMMING = Pass("Trim", keys=(TRIM,), lower=_lower, targets=PYTHON_TARGETS)
