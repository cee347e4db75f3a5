"""C++ that goes through the items of one or more lists, side by side.

Inside it, the name of a list stands for its current item. So the statement that checks an array also checks each array
of a list, and an expression such as `view_x.size` gives one value for each.
"""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Signature
from cwrap.model.printing import to_cpp


def _item_name(listed: Binding) -> str:
    return listed.view if listed.item.array else listed.variable


def lists_among(names: Iterable[str], signature: Signature, subject: Binding | None = None) -> list[Binding]:
    """The lists whose items have one of these names. An error will be about the `subject`, which goes first."""
    named = set(names)
    others = [listed for listed in signature.lists if _item_name(listed) in named and listed is not subject]
    return [subject, *others] if subject else others


def _lambda_and_lists(lists: list[Binding], statement: str) -> str:
    parameters = ", ".join(f"auto& {_item_name(listed)}" for listed in lists)
    return ", ".join([f"[&]({parameters}) {{\n  {statement}\n}}", *(listed.view for listed in lists)])


def for_items(lists: list[Binding], statement: str) -> str:
    """Runs `statement` for each item."""
    return f'cwrap::for_items(call, "{lists[0].name}", {_lambda_and_lists(lists, statement)});'


def made_list(binding: Binding, lists: list[Binding], value: str, signature: Signature) -> str:
    """The view of a new list for `binding`, which has `value` for each item of `lists`."""
    assert binding.listed
    length = to_cpp(binding.listed.length, signature.shapes.variables, binding.name)
    items = _lambda_and_lists(lists, f"return {value};")
    return f'cwrap::make_list<{binding.listed.item.cpp}>(call, "{binding.name}", {length}, {items})'
