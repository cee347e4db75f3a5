"""`signature`: the order of Python's parameters and results, where it is not C's."""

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
    """Each half is None if it is left out."""

    parameters: tuple[str, ...] | None = None  # with `/` and `*`
    results: tuple[str, ...] | None = None

    def place_of_parameter(self, binding: Binding) -> int:
        return _place(binding.name, self.parameters)

    def place_of_result(self, binding: Binding) -> int:
        return _place(binding.name, self.results)


def _place(name: str, names: tuple[str, ...] | None) -> int:
    return names.index(name) if names and name in names else 0


def _names(text: str | None, marks: tuple[str, ...]) -> tuple[str, ...] | None:
    if text is None:
        return None
    written = [each.strip() for each in text.strip().removesuffix(",").split(",")] if text.strip() else []
    names = [each if each in marks else python_name(each) for each in written]
    for name in names:
        if name not in marks and not name.isidentifier():
            hint = "a default or a type goes on the argument itself" if re.search("[=: ]", name) else _EXAMPLE
            raise Error(f"'{name}' is not a name that this half of `signature` can have", hint=hint)
        if names.count(name) > 1:
            raise Error(f"`signature` has '{name}' twice", hint="list each once")
    return tuple(names)


def declared(option: Option) -> Order:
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
    """`hints` says why a name that the function has is not among the `wanted`."""
    missing = [name for name in wanted if name not in listed]
    for name in listed:
        if name not in wanted:
            hint = hints.get(name) or (suggest_or_list(name, missing) if missing else "remove it")
            raise Error(f"`signature` lists '{name}', which is no {what}", hint=hint)
    if missing:
        names = ", ".join(f"'{name}'" for name in missing)
        raise Error(f"`signature` leaves out the {what}{'s' * (len(missing) > 1)} {names}", hint="list each once")


def _marked(binding: Binding, parameters: tuple[str, ...]) -> Binding:
    place = parameters.index(binding.name)
    is_keyword = "*" in parameters[:place]
    if binding.keyword_only and not is_keyword:
        raise Error(f"'{binding.name}' has `kwarg_only`, but `signature` does not agree", hint="list it after `*`")
    return replace(binding, keyword_only=is_keyword, positional_only="/" in parameters[place:])


def with_marks(option: Option, bindings: Bindings, order: Order) -> Bindings:
    """Checks the first half, and says which parameters go by position or by keyword only."""
    parameters = order.parameters
    if parameters is None:
        return bindings
    inputs = {each.name: each for each in bindings.values() if each.role is Role.INPUT}
    own = [each.name for each in bindings.values() if each.role is Role.SELF and parameters[:1] == (each.name,)]
    listed = [name for name in parameters if name not in ("/", "*", *own)]
    hints = {each.name: f"remove it: it comes from {each.role.value}" for each in bindings.values()}
    with located_at(option.where(SIGNATURE)):
        _expect_all(listed, list(inputs), "parameter", {"out": "remove it: `out` always goes last", **hints})
        marked = [_marked(inputs[name], parameters) for name in listed]
        positional = [each for each in marked if not each.keyword_only]
        for before, after in itertools.pairwise(positional):
            if before.default and not after.default:
                message = f"in `signature`, '{after.name}' has no default, but follows '{before.name}', which has"
                raise Error(message, hint="list it earlier, or after `*`")
    return {**bindings, **{each.argument.name: each for each in marked}}


def ordered_results(
    option: Option, results: tuple[Result, ...], bindings: Bindings, order: Order
) -> tuple[Result, ...]:
    if order.results is None:
        return results
    by_name = {each.name if each.binding else C_RESULT: each for each in results}
    hints = {each.name: "to get it back, give it `output`, or write `return: argument N`" for each in bindings.values()}
    hints[C_RESULT] = "give the function a `return`; beside `raises` or `warns`, also `keep_result: true`"
    with located_at(option.where(SIGNATURE)):
        _expect_all(list(order.results), list(by_name), "result", hints)
    return tuple(by_name[name] for name in order.results)
