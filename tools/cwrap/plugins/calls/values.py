"""`value`: an argument that Python never sees, computed by C++."""

from __future__ import annotations

import re

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import VALUE
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.model.printing import calls_c
from cwrap.model.shapes import Name, parse_dimension, walk
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.steps import Compute
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import value_of
from cwrap.plugins.lists.items import declared_length, lists_among, made_list
from cwrap.plugins.lists.list_kind import ListKind

_INDEXED = re.compile(r"\barg_\w+\s*\[")  # a list that is named with a position is the whole list
_REAL_LITERAL = re.compile(r"(?<![\w.])(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?[fF]?")


def _is_arithmetic(text: str) -> bool:
    """Whether it is an expression of the wrapper's variables and numbers alone, which cannot reach Python."""
    try:
        tree = parse_dimension(_REAL_LITERAL.sub("0", text))
    except Error:
        return False
    names = (node.name for node in walk(tree) if isinstance(node, Name))
    return not calls_c(tree) and all(name.startswith(("arg_", "view_")) for name in names)


def _compute_items(wrapper: Wrapper, binding: Binding, kind: ListKind, written: str) -> None:
    signature, needs = wrapper.signature, variables_in(written)
    value = kind.item.narrowed(value_of(binding, written, wrapper), binding.name)
    lists = lists_among(variables_in(_INDEXED.sub("[", written)), signature)
    code = kind.declare(binding, made_list(binding, lists, value, declared_length(binding, signature)))
    needs += wrapper.body.variables_of(kind.listed.length)
    at = binding.argument.where(VALUE)
    wrapper.body.add(Stage.COMPUTE, code, at, provides=(binding.view, binding.variable), needs=needs, written=written)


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
            if isinstance(binding.kind, ListKind):
                _compute_items(wrapper, binding, binding.kind, written)
                continue
            wrapper.body.add(
                Stage.COMPUTE,
                binding.kind.computed(binding, value_of(binding, written, wrapper)),
                at,
                provides=(binding.variable,),
                needs=variables_in(written),  # itself too, which is a cycle
                written=written,
                step=Compute(binding),
                needs_gil=not _is_arithmetic(written),
            )
