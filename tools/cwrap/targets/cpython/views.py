"""What the templates print for each wrapper, dispatcher and method table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cwrap.analysis.kind import Class, Device
from cwrap.analysis.signature import Signature
from cwrap.model.text import LINE_WIDTH, indent, long_string_literal, string_literal, wrapped
from cwrap.pipeline.base_kind import descriptor_of, type_object_of
from cwrap.pipeline.functions import Function
from cwrap.pipeline.statements import Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.cpython import loops
from cwrap.targets.cpython.quiet import quiet_slots
from cwrap.targets.layout import Item, condition, marker
from cwrap.targets.listing import body, traced
from cwrap.targets.overloads import overload_entry, rating_function

_DTYPE_AT = {Device.CPU: "cwrap::numpy_dtype_at", Device.CUDA: "cwrap::cuda::dtype_at"}


class PassageView(NamedTuple):
    text: str
    kind: str = "passage"


class WrapperView(NamedTuple):
    symbol: str
    guard: str | None
    marker: str
    comment: str
    signature: str
    head: str
    is_method: bool
    call_type: str
    body: Iterable[str]
    ending: str
    protocol_name: str  # set if it is where other libraries' arrays are looked for
    rating: str  # the function that rates a call of this overload, unless the dispatcher has it
    kind: str = "wrapper"


class OverloadView(NamedTuple):
    condition: str
    entry: str


class Shortcut(NamedTuple):
    """Where the device and the dtype of one array decide."""

    condition: str
    dtype: str  # C++ for that of the array, if it is on the device
    cases: dict[str, str]  # each dtype's wrapper


class DispatcherView(NamedTuple):
    symbol: str
    name: str
    condition: str
    overloads: list[OverloadView]
    namespace: str  # of the runtime's Overload
    shortcuts: list[Shortcut]
    protocol_name: str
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


def of_items(items: Sequence[Item]) -> list[PassageView | WrapperView | DispatcherView]:
    overloaded = {id(wrapper): item for item in items if isinstance(item, Function) for wrapper in item.wrappers}
    views: list[PassageView | WrapperView | DispatcherView] = []
    for item in items:
        if isinstance(item, Wrapper):
            views.append(_wrapper(item, overloaded.get(id(item))))
        elif isinstance(item, Statement):
            views.append(PassageView(traced(item)))
        else:
            views.append(_dispatcher(item))
    return views


def _namespace(signatures: Iterable[Signature]) -> str:
    return "cwrap::cuda" if any(each.runs_on_gpu for each in signatures) else "cwrap"


def _slots(signature: Signature) -> str:
    """The template arguments of cwrap::Call."""
    count = len(signature.parameters)
    required = [parameter for parameter in signature.parameters if parameter.default is None]
    most = count - sum(parameter.keyword_only for parameter in signature.parameters)
    least = most + 1 if required and required[-1].keyword_only else len(required)
    if most != count:
        return f"{count}, {least}, {most}"
    return str(count) if least == count else f"{count}, {least}"


def _head(symbol: str, uses_self: bool) -> str:
    start = f"static PyObject* wrap_{symbol}(PyObject*{' self' if uses_self else ''},"
    rest = "PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) try {"
    return f"{start} {rest}" if len(start + rest) < LINE_WIDTH + 8 else f"{start}\n    {rest}"


def _ending(returns: list[str]) -> str:
    if len(returns) > 1:
        return indent(wrapped("return cwrap::tuple({", returns, "});"))
    return f"  return {returns[0]};" if returns else "  Py_RETURN_NONE;"


def _rating_name(wrapper: Wrapper) -> str:
    """Empty unless passages stand between the wrapper and its dispatcher, since those may redefine a macro."""
    return f"cwrap_rate_{wrapper.symbol}" if wrapper.ctx.module.passages else ""


def _candidate_type(function: Function) -> str:
    return f"{_namespace(function.signatures)}::Candidate&"


def _wrapper(wrapper: Wrapper, overloaded: Function | None) -> WrapperView:
    signature, rating = wrapper.signature, ""
    if overloaded and (name := _rating_name(wrapper)):
        rating = rating_function(name, signature, _candidate_type(overloaded))
    is_method = signature.owner is not None and not signature.is_constructor
    protocol_name = signature.full_name if signature.loop and not overloaded else ""
    return WrapperView(
        wrapper.symbol,
        signature.condition,
        marker(wrapper),
        signatures.heading(signature),
        signatures.runtime_signature(wrapper, quiet_slots(wrapper)),
        _head(wrapper.symbol, is_method or bool(protocol_name)),
        is_method,
        f"{_namespace([signature])}::Call<{_slots(signature)}>",
        body(wrapper.body.statements),
        _ending(wrapper.body.returns),
        protocol_name,
        rating,
        "registered" if signature.registered else "wrapper",
    )


def _strict_array(signature: Signature, position: int) -> tuple[Device, str] | None:
    parameter = signature.parameters[position] if position < len(signature.parameters) else None
    array = parameter.binding.array if parameter and parameter.binding and not parameter.keyword_only else None
    if array is None or array.converts or array.element.kind in ("bytes", "struct") or signature.loop:
        return None
    return array.device, array.element.stored_dtype.replace("bool", "boolean")


def _shortcuts(function: Function) -> list[Shortcut]:
    overall = condition(function.wrappers)
    for position in range(len(function.signatures[0].parameters)):
        deciding = {_strict_array(each.signature, position): each for each in function.wrappers}
        if None in deciding or len(deciding) < len(function.wrappers):
            continue
        shortcuts: dict[tuple[str, Device], Shortcut] = {}
        for device, dtype in filter(None, deciding):
            wrapper = deciding[device, dtype]
            own = condition([wrapper])
            shortcut = Shortcut("" if own == overall else own, f"{_DTYPE_AT[device]}({position}, args, nargs)", {})
            shortcuts.setdefault((own, device), shortcut).cases[dtype] = wrapper.symbol
        return list(shortcuts.values())
    return []


def _dispatcher(function: Function) -> DispatcherView:
    overall, namespace = condition(function.wrappers), _namespace(function.signatures)
    overloads = []
    for wrapper in function.wrappers:
        symbol, own = wrapper.symbol, condition([wrapper])
        functions = f"&signature_{symbol}, wrap_{symbol}"
        entry = overload_entry(functions, wrapper.signature, _candidate_type(function), _rating_name(wrapper))
        overloads.append(OverloadView("" if own == overall else own, entry))
    protocol_name = function.full_name if loops.has_loop(function) else ""
    return DispatcherView(
        function.symbol, function.name, overall, overloads, namespace, _shortcuts(function), protocol_name
    )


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


def loop_table(functions: Sequence[Function]) -> list[Entry]:
    looped = [wrapper for function in functions for wrapper in function.wrappers if wrapper.signature.loop]
    return [Entry(condition([wrapper]), loops.table_entry(wrapper)) for wrapper in looped]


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
