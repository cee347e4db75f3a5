"""Reads and applies the key `signature`, which orders Python's parameters and results where C's order does not suit.

In `signature: (x, /, n, *, a) -> (w, return)`, the first half lists the parameters as a `def` would. The second half
lists the results, with `return` for C's own. Either half may be left out.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import SIGNATURE
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.nodes import Option
from cwrap.model.text import python_name

C_RESULT = "return"
_HALVES = re.compile(r"(?:\((?P<parameters>[^()]*)\))?\s*(?:->\s*(?:\((?P<results>[^()]*)\)|(?P<only>\w+)))?")
_EXAMPLE = "write `(x, y, /, n, *, a) -> (w, return)`, or either half"


class Order(NamedTuple):
    """A parsed `signature`. A half that was left out is None."""

    parameters: tuple[str, ...] | None = None  # with `/` and `*`
    results: tuple[str, ...] | None = None

    def place_of_parameter(self, binding: Binding) -> int:
        return _place(binding.name, self.parameters)

    def place_of_result(self, binding: Binding) -> int:
        return _place(binding.name, self.results)


def _place(name: str, names: tuple[str, ...] | None) -> int:
    """A sort key. An unlisted name gets 0, so that a stable sort keeps C's order if there is no list."""
    return names.index(name) if names and name in names else 0


def _names(text: str | None, marks: tuple[str, ...]) -> tuple[str, ...] | None:
    """Splits one half into Python names. `marks` are the other items that this half may have."""
    if text is None:
        return None
    written = [item.strip() for item in text.strip().removesuffix(",").split(",")] if text.strip() else []
    names = [item if item in marks else python_name(item) for item in written]
    for name in names:
        if name not in marks and not name.isidentifier():
            hint = "a default or a type goes on the argument itself" if re.search("[=: ]", name) else _EXAMPLE
            raise Error(f"'{name}' is not a name that this half of `signature` can have", hint=hint)
        if names.count(name) > 1:
            raise Error(f"`signature` has '{name}' twice", hint="list each once")
    return tuple(names)


def declared(option: Option) -> Order:
    """Parses the overload's `signature`."""
    text = option.get(SIGNATURE)
    if text is None:
        return Order()
    with located_at(option.where(SIGNATURE)):
        match = _HALVES.fullmatch(text.strip())
        if not match:
            raise Error("this is not a `signature`", hint=_EXAMPLE)
        parameters = _names(match["parameters"], ("/", "*"))
        if parameters and {"/", "*"} <= set(parameters) and parameters.index("*") < parameters.index("/"):
            raise Error("in `signature`, `/` goes before `*`", hint=_EXAMPLE)
        results = "" if match["only"] == "None" else match["only"] or match["results"]
        return Order(parameters, _names(results, (C_RESULT,)))


def _expect_all(listed: list[str], wanted: list[str], what: str, hints: Mapping[str, str]) -> None:
    """Raises an Error unless `listed` has exactly the `wanted` names. `hints` says why some others are unwanted."""
    missing = [name for name in wanted if name not in listed]
    for name in listed:
        if name not in wanted:
            hint = hints.get(name) or (suggest_or_list(name, missing) if missing else "remove it")
            raise Error(f"`signature` lists '{name}', which is no {what}", hint=hint)
    if missing:
        names = ", ".join(f"'{name}'" for name in missing)
        noun = f"{what}s" if len(missing) > 1 else what
        raise Error(f"`signature` leaves out the {noun} {names}", hint="list each once")


def _marked(binding: Binding, parameters: tuple[str, ...]) -> Binding:
    place = parameters.index(binding.name)
    is_keyword = "*" in parameters[:place]
    if binding.keyword_only and not is_keyword:
        raise Error(f"'{binding.name}' has `kwarg_only`, but `signature` does not agree", hint="list it after `*`")
    return replace(binding, keyword_only=is_keyword, positional_only="/" in parameters[place:])


def with_marks(option: Option, bindings: Bindings, order: Order) -> Bindings:
    """Checks the listed parameters, and marks those before `/` as positional-only and after `*` as keyword-only."""
    parameters = order.parameters
    if parameters is None:
        return bindings
    inputs = {binding.name: binding for binding in bindings.values() if binding.is_parameter}
    listed = [name for name in parameters if name not in ("/", "*")]
    # A method may list its `self` first, as a `def` does.
    if any(binding.role is Role.SELF and parameters[:1] == (binding.name,) for binding in bindings.values()):
        del listed[0]
    hints = {binding.name: f"remove it: it comes from {binding.role.value}" for binding in bindings.values()}
    with located_at(option.where(SIGNATURE)):
        _expect_all(listed, list(inputs), "parameter", {"out": "remove it: `out` always goes last", **hints})
        marked = [_marked(inputs[name], parameters) for name in listed]
        positional = [binding for binding in marked if not binding.keyword_only]
        for before, after in itertools.pairwise(positional):
            if before.default and not after.default:
                message = f"in `signature`, '{after.name}' has no default, but follows '{before.name}', which has"
                raise Error(message, hint="list it earlier, or after `*`")
    return {**bindings, **{binding.argument.name: binding for binding in marked}}


def ordered_results(
    option: Option, results: tuple[Result, ...], bindings: Bindings, order: Order
) -> tuple[Result, ...]:
    """Checks the listed results, and puts them in that order."""
    if order.results is None:
        return results
    by_name = {result.name if result.binding else C_RESULT: result for result in results}
    how_to_return = "to get it back, give it `output`, or write `return: argument N`"
    hints = {binding.name: how_to_return for binding in bindings.values()}
    hints[C_RESULT] = "give the function a `return`; beside `raises` or `warns`, also `keep_result: true`"
    with located_at(option.where(SIGNATURE)):
        _expect_all(list(order.results), list(by_name), "result", hints)
    return tuple(by_name[name] for name in order.results)
