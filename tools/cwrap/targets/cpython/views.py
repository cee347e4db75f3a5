"""What the templates print for each wrapper, dispatcher and method table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cwrap.analysis.kind import Class
from cwrap.analysis.signature import Signature
from cwrap.model.text import LINE_WIDTH, indent, long_string_literal, string_literal, wrapped
from cwrap.pipeline.base_kind import descriptor_of, type_object_of
from cwrap.pipeline.functions import Function
from cwrap.pipeline.statements import Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.cpython.quiet import quiet_slots
from cwrap.targets.layout import Item, condition, marker
from cwrap.targets.listing import body, traced
from cwrap.targets.overloads import overload_entry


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
    ending: str
    kind: str = "wrapper"


class OverloadView(NamedTuple):
    symbol: str
    condition: str
    entry: str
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

    @property
    def installation(self) -> str:
        """Gives a class its table."""
        assert self.owner
        if self.is_constructor:
            return f"{descriptor_of(self.owner)}.constructor = {self.symbol};"
        return f"cwrap::add_methods({type_object_of(self.owner)}, {self.symbol});"


def of_items(items: Iterable[Item]) -> Iterator[PassageView | WrapperView | DispatcherView]:
    for item in items:
        if isinstance(item, Wrapper):
            yield _wrapper(item)
        elif isinstance(item, Statement):
            yield PassageView(traced(item))
        else:
            yield _dispatcher(item)


def _slots(signature: Signature) -> str:
    """The template arguments of cwrap::Call."""
    count = len(signature.parameters)
    required = [parameter for parameter in signature.parameters if parameter.default is None]
    most = count - sum(parameter.keyword_only for parameter in signature.parameters)
    least = most + 1 if required and required[-1].keyword_only else len(required)
    if most != count:
        return f"{count}, {least}, {most}"
    return str(count) if least == count else f"{count}, {least}"


def _ending(returns: list[str]) -> str:
    if len(returns) > 1:
        return indent(wrapped("return cwrap::tuple({", returns, "});"))
    return f"  return {returns[0]};" if returns else "  Py_RETURN_NONE;"


def _wrapper(wrapper: Wrapper) -> WrapperView:
    signature = wrapper.signature
    return WrapperView(
        wrapper.symbol,
        signature.condition,
        marker(wrapper),
        signatures.heading(signature),
        signatures.runtime_signature(wrapper, quiet_slots(wrapper)),
        signature.owner is not None and not signature.is_constructor,
        _slots(signature),
        body(wrapper.body.statements),
        _ending(wrapper.body.returns),
        "registered" if signature.registered else "wrapper",
    )


def _strict_dtype(signature: Signature, position: int) -> str | None:
    parameter = signature.parameters[position] if position < len(signature.parameters) else None
    array = parameter.binding.array if parameter and parameter.binding and not parameter.keyword_only else None
    return array.element.stored_dtype if array and not array.converts and array.element.kind != "bytes" else None


def _deciding_position(overloads: list[Signature]) -> int | None:
    for position in range(len(overloads[0].parameters)):
        dtypes = {_strict_dtype(each, position) for each in overloads}
        if None not in dtypes and len(dtypes) == len(overloads):
            return position
    return None


def _dispatcher(function: Function) -> DispatcherView:
    deciding, overall = _deciding_position(function.signatures), condition(function.wrappers)
    overloads = []
    for wrapper in function.wrappers:
        symbol, own = wrapper.symbol, condition([wrapper])
        dtype = "" if deciding is None else str(_strict_dtype(wrapper.signature, deciding))
        entry = overload_entry(f"&signature_{symbol}, wrap_{symbol}", wrapper.signature, "cwrap::Candidate&")
        overloads.append(OverloadView(symbol, "" if own == overall else own, entry, dtype.replace("bool", "boolean")))
    return DispatcherView(function.symbol, function.name, overall, overloads, deciding)


def _entry(function: Function) -> Entry:
    first, doc = function.wrappers[0].signature, signatures.docstring(function)
    start, end = f'CWRAP_FUNCTION("{function.name}", wrap_{function.symbol},', ")"
    if first.registered:
        flags = first.registered.flags
        if not first.registered.are_all:
            flags = f"METH_VARARGS | {flags}" if flags else "METH_VARARGS"
        start, end = f'CWRAP_REGISTER("{function.name}", {flags},', f", {first.option.cname})"
    text = f"{start} {string_literal(doc)}{end}"
    if len(text) >= LINE_WIDTH:
        text = f"{start}\n        {long_string_literal(doc, 8)}{end}"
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
