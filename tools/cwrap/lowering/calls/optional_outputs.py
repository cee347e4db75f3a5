"""OptionalOutputs: decides, for each output or workspace with `when`, whether this call has it.

The answer is the variable `when_x`, which is computed once. The passes that allocate, pass and return `x` all ask that.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import WHEN
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.printing import calls_c, is_checked, to_cpp
from cwrap.model.text import string_literal, with_variables, wrapped
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Decide

_MARGIN = 30  # about as much as stands before a condition on its line


def _condition_in_cpp(wrapper: WrapperBuilder, binding: Binding) -> tuple[str, list[str]]:
    """The condition as a C++ integer, and the variables that it needs."""
    assert binding.when
    signature, expression, what = wrapper.signature, binding.when.expression, f"the condition of {binding.name}"
    viewed = {found.given_flag: found.view for found in (*signature.arrays, *signature.lists)}
    flags = {flag: f"({view}.data != nullptr)" for flag, view in viewed.items()}
    value = to_cpp(expression, {**signature.shapes.variables, **flags}, what)
    if is_checked(expression):
        value = wrapped("call.narrow<int64_t>(", [value, f'"{what}"'], ")", margin=_MARGIN)
    return value, [viewed.get(name, name) for name in wrapper.variables_of(expression)]


def recheck_condition(wrapper: WrapperBuilder, binding: Binding) -> None:
    """If a hook has changed the flag that asks for an output, C would write to null, or leave it unfilled."""
    assert binding.when
    holds, needs = _condition_in_cpp(wrapper, binding)
    message = f"before_call or a plugin has changed `{binding.when.text}`, on which {binding.name} depends"
    failure = wrapped("call.fail(", ['"ValueError"', '"%s"', string_literal(message)], ");", margin=2)
    code = f"if ({binding.when_variable} != bool({holds}))\n  {failure}"
    wrapper.add(Stage.RECHECK, code, binding.when.at, needs=[binding.when_variable, *needs])


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for binding in signature.bindings.values():
        if condition := binding.when:
            holds, needs = _condition_in_cpp(wrapper, binding)
            wrapper.add(
                Stage.ALLOCATE,
                f"const bool {binding.when_variable} = bool({holds});",
                condition.at,
                declares=(binding.when_variable,),
                needs=needs,
                user_code=with_variables(condition.text, signature.shapes.variables),
                runs_no_python=not calls_c(condition.expression),
                step=Decide(binding),
            )


OPTIONAL_OUTPUTS = Pass("OptionalOutputs", keys=(WHEN,), lower=_lower)
