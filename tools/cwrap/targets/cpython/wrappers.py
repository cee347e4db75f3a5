"""The parts that wrappers.cpp.j2 prints for each wrapper, and the order and sections in which it prints them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH, indent, wrapped
from cwrap.targets import signatures
from cwrap.targets.conditions import marker, sections
from cwrap.targets.cpython.dispatchers import DispatcherParts, dispatcher_parts, own_rating, runtime_namespace
from cwrap.targets.cpython.unheld_arrays import unheld_slots
from cwrap.targets.launchers import launcher_prototype
from cwrap.targets.layout import Item
from cwrap.targets.listing import traced
from cwrap.targets.tree_printing import printed_body
from cwrap.tree.nodes import Statement


class PassageParts(NamedTuple):
    """C++ that stands between the blocks of a .cwrap file."""

    text: str
    guard: str = ""
    kind: str = "passage"


class WrapperParts(NamedTuple):
    guard: str  # the preprocessor condition around it
    marker: str
    comment: str
    launcher: str  # the prototype of its launcher, if it has one
    signature: str
    head: str
    protocol_name: str  # its name in Python, if this is where other libraries' arrays are looked for
    call: str  # the declaration of `call`
    body: Iterable[str]
    ending: str
    rating: str  # the function that rates a call of this overload, unless the dispatcher has that
    kind: str = "wrapper"  # or "registered", for a function that is written by hand


Parts = PassageParts | WrapperParts | DispatcherParts


def sections_of(items: Sequence[Item]) -> list[tuple[str, list[Parts]]]:
    function_of = {id(wrapper): item for item in items if isinstance(item, Function) for wrapper in item.wrappers}
    parts: list[Parts] = []
    for item in items:
        if isinstance(item, Statement):
            parts.append(PassageParts(traced(item)))
        elif isinstance(item, Function):
            parts.append(dispatcher_parts(item))
        elif not item.signature.registered or marker(item):
            parts.append(_wrapper_parts(item, overloaded=function_of.get(id(item))))
    return sections(parts, lambda part: part.guard)


def _counts(signature: Signature) -> list[str]:
    """The template arguments of cwrap::Call, less those that have their default. python/call.h explains them."""
    count = len(signature.parameters)
    required = [parameter for parameter in signature.parameters if parameter.default is None]
    most = count - sum(parameter.keyword_only for parameter in signature.parameters)
    least = most + 1 if required and required[-1].keyword_only else len(required)
    counts = [f"/* parameters */ {count}", f"/* positional from */ {least}", f"/* to */ {most}"]
    return counts[:1] if least == most == count else counts


def _declare_call(wrapper: WrapperBuilder, is_method: bool) -> str:
    call_type = f"{runtime_namespace([wrapper.signature])}::Call<{', '.join(_counts(wrapper.signature))}>"
    arguments = f"signature_{wrapper.symbol}, {'self, ' * is_method}args, nargs, kwnames"
    separator = "" if len(call_type + arguments) < LINE_WIDTH - 8 else "\n      "
    return f"  {call_type} call({separator}{arguments});"


def _head(symbol: str, uses_self: bool) -> str:
    start = f"static PyObject* wrap_{symbol}(PyObject*{' self' if uses_self else ''},"
    rest = "PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) try {"
    return f"{start} {rest}" if len(start + rest) < LINE_WIDTH + 4 else f"{start}\n    {rest}"


def _ending(returns: list[str]) -> str:
    if len(returns) > 1:
        return indent(wrapped("return cwrap::tuple({", returns, "});"))
    return f"  return {returns[0]};" if returns else "  Py_RETURN_NONE;"


def _wrapper_parts(wrapper: WrapperBuilder, overloaded: Function | None) -> WrapperParts:
    """`overloaded` is the wrapper's function, if that has a dispatcher."""
    signature = wrapper.signature
    is_method = signature.owner is not None and not signature.is_constructor
    protocol_name = signature.full_name if signature.loop and not overloaded else ""
    return WrapperParts(
        guard=signature.condition or "",
        marker=marker(wrapper),
        comment=signatures.heading(signature),
        launcher=launcher_prototype(wrapper),
        signature=signatures.runtime_signature(wrapper, unheld_slots(wrapper)),
        head=_head(wrapper.symbol, uses_self=is_method or bool(protocol_name)),
        protocol_name=protocol_name,
        call=_declare_call(wrapper, is_method),
        body=printed_body(wrapper.tree),
        ending=_ending(wrapper.returns),
        rating=own_rating(wrapper, overloaded) if overloaded else "",
        kind="registered" if signature.registered else "wrapper",
    )
