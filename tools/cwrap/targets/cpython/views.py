"""What the templates print for each wrapper, dispatcher and method table."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cwrap.model.text import string_literal
from cwrap.pipeline.converter import Class
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Role
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.layout import Item, condition, marker
from cwrap.targets.listing import body, traced

_RUN_NO_PYTHON = ("Dimensions", "Prototypes", "Call")  # the plugins whose statements only compute


class PassageView(NamedTuple):
    text: str
    kind: str = "passage"


class WrapperView(NamedTuple):
    symbol: str
    guard: str | None
    marker: str
    comment: str
    signature: str
    is_method: bool
    slots: str
    body: Iterable[str]
    results: list[str]
    kind: str = "wrapper"


class OverloadView(NamedTuple):
    symbol: str
    condition: str
    matches: list[str]
    text: str
    dtype: str


class DispatcherView(NamedTuple):
    symbol: str
    name: str
    condition: str
    overloads: list[OverloadView]
    deciding: int | None  # the position of an array whose dtype alone decides
    kind: str = "dispatcher"


class Entry(NamedTuple):
    condition: str
    text: str


class Table(NamedTuple):
    symbol: str
    owner: Class | None
    is_constructor: bool
    entries: list[Entry]


def of_items(items: Iterable[Item]) -> Iterator[PassageView | WrapperView | DispatcherView]:
    for item in items:
        if isinstance(item, Wrapper):
            yield _wrapper(item)
        elif isinstance(item, Statement):
            yield PassageView(traced(item))
        else:
            yield _dispatcher(item)


def _slots(wrapper: Wrapper) -> str:
    """The template arguments of cwrap::Call."""
    count = len(wrapper.parameters)
    required = [parameter for parameter in wrapper.parameters if parameter.default is None]
    most = count - sum(parameter.keyword_only for parameter in wrapper.parameters)
    least = most + 1 if required and required[-1].keyword_only else len(required)
    return (
        str(count) if least == most == count else f"{count}, {least}" if most == count else f"{count}, {least}, {most}"
    )


def _last_read(wrapper: Wrapper) -> str:
    """The slot of an array that nothing can take away before C returns, so that a tensor's storage need not be held."""
    if any(each.stage is Stage.RELEASE for each in wrapper.statements) or not wrapper.arrays:
        return ""
    last = wrapper.arrays[-1]
    after = itertools.dropwhile(lambda each: last.view not in each.provides, wrapper.statements)
    is_quiet = all(each.plugin in _RUN_NO_PYTHON for each in list(after)[1:]) and all(
        each.binding and (each.binding.array or each.binding.integer or each.binding.is_real) for each in wrapper.passed
    )
    return last.slot if is_quiet and last.role is Role.INPUT and not last.in_place else ""


def _wrapper(wrapper: Wrapper) -> WrapperView:
    return WrapperView(
        wrapper.symbol,
        wrapper.guard,
        marker(wrapper),
        signatures.origin(wrapper),
        signatures.runtime_signature(wrapper, _last_read(wrapper)),
        wrapper.owner is not None and any(binding.role is Role.SELF for binding in wrapper.bindings.values()),
        _slots(wrapper),
        body(wrapper.statements),
        [returned.pack for returned in wrapper.returns],
        "registered" if wrapper.registered_flags else "wrapper",
    )


def _strict_dtype(wrapper: Wrapper, position: int) -> str | None:
    parameter = wrapper.parameters[position] if position < len(wrapper.parameters) else None
    array = parameter.binding.array if parameter and parameter.binding and not parameter.keyword_only else None
    return array.element.stored_dtype if array and not array.converts and array.element.kind != "bytes" else None


def _dispatcher(function: Function) -> DispatcherView:
    wrappers = function.wrappers
    columns = ([_strict_dtype(each, position) for each in wrappers] for position in range(len(wrappers[0].parameters)))
    deciding = next(
        (i for i, dtypes in enumerate(columns) if None not in dtypes and len(set(dtypes)) == len(dtypes)), None
    )
    overall = condition(wrappers)
    overloads = []
    for wrapper in wrappers:
        dtype = "" if deciding is None else str(_strict_dtype(wrapper, deciding))
        own = condition([wrapper])
        matches = [parameter.match for parameter in wrapper.parameters]
        text = string_literal(signatures.summary(wrapper))
        overloads.append(
            OverloadView(
                wrapper.symbol, "" if own == overall else own, matches, text, "boolean" if dtype == "bool" else dtype
            )
        )
    return DispatcherView(function.symbol, function.name, overall, overloads, deciding)


def _entry(function: Function) -> Entry:
    doc, first = string_literal(signatures.docstring(function)), function.wrappers[0]
    if first.registered_flags:
        text = f'CWRAP_REGISTER("{function.name}", {first.registered_flags}, {doc}, {first.option.cname})'
    else:
        text = f'CWRAP_FUNCTION("{function.name}", wrap_{function.symbol}, {doc})'
    return Entry(condition(function.wrappers), text)


def tables(functions: Sequence[Function]) -> list[Table]:
    """The module's own table, then those of each class."""
    found: dict[tuple[Class | None, bool], Table] = {(None, False): Table("cwrap_functions", None, False, [])}
    for function in functions:
        key = (function.owner, function.is_constructor)
        if key not in found and function.owner:
            symbol = f"cwrap_{'constructor' if function.is_constructor else 'methods'}_{function.owner.name}"
            found[key] = Table(symbol, function.owner, function.is_constructor, [])
        found[key].entries.append(_entry(function))
    return list(found.values())
