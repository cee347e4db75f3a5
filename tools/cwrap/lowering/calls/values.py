"""Values: computes each argument that has the key `value`. Python never sees such an argument."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import VALUE
from cwrap.lowering.arrays.list_items import lists_among, made_list
from cwrap.lowering.expressions import value_of
from cwrap.lowering.passes import Pass
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.variables import attribute_of, declaration, declared_by
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.printing import calls_c
from cwrap.model.shapes import names, parse_dimension
from cwrap.model.text import with_variables
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Compute

_INDEXED = re.compile(r"\barg_\w+\s*\[")
_REAL_LITERAL = re.compile(r"(?<![\w.])(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?[fF]?")


def _is_plain_arithmetic(text: str) -> bool:
    """Whether it is made of the wrapper's variables and of literals alone, and so is sure not to reach Python."""
    try:
        tree = parse_dimension(_REAL_LITERAL.sub("0", text))
    except Error:
        return False
    return not calls_c(tree) and all(name.startswith(("arg_", "view_")) for name in names(tree))


def _compute_list(wrapper: WrapperBuilder, binding: Binding, user_code: str) -> None:
    """A list's `value` gives each item. In it, another list's name means the matching item, unless it is indexed."""
    assert binding.listed
    lists = lists_among(variables_in(_INDEXED.sub("[", user_code)), wrapper.signature)
    made = made_list(binding, lists, value_of(binding, user_code, wrapper), wrapper.signature)
    wrapper.add(
        Stage.COMPUTE,
        declaration(binding, made),
        binding.argument.where(VALUE),
        declares=declared_by(binding),
        needs=[*variables_in(user_code), *wrapper.variables_of(binding.listed.length)],
        user_code=user_code,
    )


def _compute(wrapper: WrapperBuilder, binding: Binding, user_code: str) -> None:
    value = value_of(binding, user_code, wrapper)
    code = declaration(binding, value)
    if binding.callback and binding.type.cpp not in wrapper.ctx.c_names.mentioned:  # C need not name that type
        code = f"{attribute_of(binding)}auto {binding.variable} = {value};"
    wrapper.add(
        Stage.COMPUTE,
        code,
        binding.argument.where(VALUE),
        declares=(binding.variable,),
        needs=variables_in(user_code),  # if it names itself, that is reported as a cycle
        user_code=user_code,
        needs_gil=not _is_plain_arithmetic(user_code),
        step=Compute(binding),
    )


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        text = binding.argument.get(VALUE)
        if text is None:
            continue
        if not text.strip():
            raise Error("'value' is empty", binding.argument.where(VALUE), "give a C++ expression")
        compute = _compute_list if binding.listed else _compute
        compute(wrapper, binding, with_variables(text, wrapper.signature.shapes.variables))


VALUES = Pass("Values", keys=(VALUE,), lower=_lower)
