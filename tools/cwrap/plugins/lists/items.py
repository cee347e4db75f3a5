"""C++ that goes through the items of lists. In it, the names of a list stand for one of its items."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Signature
from cwrap.model.printing import to_cpp


def _item_name(listed: Binding) -> str:
    return listed.view if listed.item.array else listed.variable


def lists_among(names: Iterable[str], signature: Signature, subject: Binding | None = None) -> list[Binding]:
    """`subject` goes first."""
    named = set(names)
    others = [each for each in signature.lists if _item_name(each) in named and each is not subject]
    return [subject, *others] if subject else others


def _lambda(lists: list[Binding], statement: str) -> str:
    parameters = ", ".join(f"auto& {_item_name(each)}" for each in lists)
    return f"[&]({parameters}) {{\n  {statement}\n}}{''.join(f', {each.view}' for each in lists)}"


def for_items(lists: list[Binding], statement: str) -> str:
    return f'cwrap::for_items(call, "{lists[0].name}", {_lambda(lists, statement)});'


def made_list(binding: Binding, lists: list[Binding], value: str, length: str) -> str:
    """A list with `value` for each item of `lists`."""
    return (
        f'cwrap::make_list<{binding.item.cpp}>(call, "{binding.name}", {length}, {_lambda(lists, f"return {value};")})'
    )


def declared_length(binding: Binding, signature: Signature) -> str:
    assert binding.kind.listed
    return to_cpp(binding.kind.listed.length, signature.shapes.variables, binding.name)
