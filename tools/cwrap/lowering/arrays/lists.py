"""Lists: what a `list` argument needs besides its type, and where there can be none."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import LIST
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.shapes import names
from cwrap.model.text import string_literal
from cwrap.tree.stages import Stage


def _compare_labels(wrapper: WrapperBuilder, binding: Binding) -> None:
    """Items that are converted may be pandas or xarray objects, whose labels must agree along a shared dimension."""
    array = binding.item.array
    if array is None or not array.casts or not wrapper.ctx.has_python:
        return
    per_item = {listed.name for listed in wrapper.signature.lists}
    dimensions = zip(array.shape.dimensions, array.shape.texts, strict=True)
    shared = "".join(f"[{text}]" for size, text in dimensions if per_item.isdisjoint(names(size)))
    code = f"cwrap::expect_aligned_items(call, {binding.slot}, /* shared dimensions */ {string_literal(shared)});"
    wrapper.add(Stage.UNPACK, code, binding.argument.at)


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.lists:
        at = binding.argument.where(LIST)
        if wrapper.signature.launch and not binding.argument.parent:  # a member may be an array, which is copied
            hint = "call a host function that launches the kernel for each item"
            raise Error(f"a kernel cannot reach the table of '{binding.name}', which is in the host's memory", at, hint)
        if binding.item.array and wrapper.signature.loop:
            raise Error("a loop cannot take a list of arrays", at, "write `vectorize: false` on this function")
        wrapper.ctx.require_header(f"cwrap/{'python/values' if wrapper.ctx.has_python else 'calls'}/lists.h")
        _compare_labels(wrapper, binding)


LISTS = Pass("Lists", keys=(LIST,), lower=_lower)
