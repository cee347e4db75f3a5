"""The dispatcher of a function with overloads: the C++ function that Python calls, and that chooses a wrapper.

It rates the arguments against each overload, by the rule in calls/match.h. Often the dtype of one array decides, and
then a `switch` on it comes first, as a shortcut.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.targets.conditions import condition, further_condition, only_if
from cwrap.targets.cpython.loops import has_loop
from cwrap.targets.overloads import overload_entry, rating_function

_DTYPE_AT = {Device.CPU: "cwrap::numpy_dtype_at", Device.CUDA: "cwrap::cuda::dtype_at"}


class DispatcherParts(NamedTuple):
    guard: str  # the preprocessor condition around it
    symbol: str
    name: str
    protocol_name: str  # its name in Python, if this is where other libraries' arrays are looked for
    shortcuts: list[str]
    namespace: str  # of the runtime's class Overload
    overloads: list[str]  # the rows of its table
    kind: str = "dispatcher"


def runtime_namespace(signatures: Iterable[Signature]) -> str:
    return "cwrap::cuda" if any(signature.runs_on_gpu for signature in signatures) else "cwrap"


def _candidate_type(function: Function) -> str:
    """The type of `call` while an overload is rated."""
    return f"{runtime_namespace(function.signatures)}::Candidate&"


def _rating_name(wrapper: WrapperBuilder) -> str:
    """In a .cwrap file, the C++ between a wrapper and its dispatcher may redefine a macro that a `check` uses.

    So there the rating is a function of its own, beside the wrapper. Elsewhere it is a lambda, and has no name.
    """
    return f"cwrap_rate_{wrapper.symbol}" if wrapper.ctx.module.passages else ""


def own_rating(wrapper: WrapperBuilder, function: Function) -> str:
    """The definition of such a function, or ""."""
    name = _rating_name(wrapper)
    return rating_function(name, wrapper.signature, _candidate_type(function)) if name else ""


def _required_array(signature: Signature, position: int) -> tuple[Device, str] | None:
    """The device and the dtype that the overload insists on for the argument at this position, if it does."""
    parameter = signature.parameters[position] if position < len(signature.parameters) else None
    array = parameter.binding.array if parameter and parameter.binding and not parameter.keyword_only else None
    if array is None or array.converts or array.element.kind in ("bytes", "struct") or signature.loop:
        return None
    return array.device, array.element.stored_dtype.replace("bool", "boolean")


def _switch(device: Device, position: int, symbols: Mapping[str, str]) -> str:
    cases = [
        f"    case cwrap::DType::{dtype}: return wrap_{symbol}(self, args, nargs, kwnames);"
        for dtype, symbol in symbols.items()
    ]
    return "\n".join(
        [f"  switch ({_DTYPE_AT[device]}({position}, args, nargs)) {{", *cases, "    default: break;", "  }"]
    )


def _shortcuts(function: Function) -> list[str]:
    """A `switch` for each device, on the first argument whose dtype and device differ between all the overloads."""
    for position in range(len(function.signatures[0].parameters)):
        by_array = {_required_array(wrapper.signature, position): wrapper for wrapper in function.wrappers}
        if None in by_array or len(by_array) < len(function.wrappers):
            continue
        switches: dict[tuple[str, Device], dict[str, str]] = {}
        for device, dtype in filter(None, by_array):
            wrapper = by_array[device, dtype]
            switches.setdefault((further_condition(wrapper, function.wrappers), device), {})[dtype] = wrapper.symbol
        return [only_if(_switch(device, position, symbols), guard) for (guard, device), symbols in switches.items()]
    return []


def dispatcher_parts(function: Function) -> DispatcherParts:
    rows = []
    for wrapper in function.wrappers:
        functions = f"&signature_{wrapper.symbol}, wrap_{wrapper.symbol}"
        row = overload_entry(functions, wrapper.signature, _candidate_type(function), _rating_name(wrapper))
        rows.append(only_if(row, further_condition(wrapper, function.wrappers)))
    return DispatcherParts(
        guard=condition(function.wrappers),
        symbol=function.symbol,
        name=function.name,
        protocol_name=function.full_name if has_loop(function) else "",
        shortcuts=_shortcuts(function),
        namespace=runtime_namespace(function.signatures),
        overloads=rows,
    )
