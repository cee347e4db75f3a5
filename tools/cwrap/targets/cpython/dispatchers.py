"""The dispatcher of a function with overloads: the C++ function that Python calls, and that chooses a wrapper.

It rates the arguments against each overload, by the rule in calls/match.h. Often dtypes alone decide, and
then a `switch` from shortcuts.py comes first.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.model.text import LINE_WIDTH
from cwrap.targets.conditions import condition, further_condition, only_if
from cwrap.targets.cpython.loops import has_loop
from cwrap.targets.overload_lists import listed
from cwrap.targets.overloads import overload_entry, rating_function
from cwrap.targets.shortcuts import Spelling, shortcuts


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


def _dtype_at(position: int, device: Device | None, wrapper: WrapperBuilder) -> str:
    if device is None:
        return f"cwrap::chosen_dtype_at({position}, signature_{wrapper.symbol}, args, nargs, kwnames)"
    return f"cwrap::{'cpu_' if device is Device.CPU else 'cuda::'}dtype_at({position}, args, nargs)"


_SWITCH = Spelling(_dtype_at, "return wrap_{symbol}(self, args, nargs, kwnames);")


def dispatcher_parts(function: Function) -> DispatcherParts:
    rows = []
    for wrapper, text in zip(function.wrappers, listed(function.signatures), strict=True):
        functions = f"&signature_{wrapper.symbol}, wrap_{wrapper.symbol}"
        if len(functions) > LINE_WIDTH - 6:
            functions = functions.replace(" ", "\n       ")
        row = overload_entry(functions, text, wrapper.signature, _candidate_type(function), _rating_name(wrapper))
        rows.append(only_if(row, further_condition(wrapper, function.wrappers)))
    return DispatcherParts(
        guard=condition(function.wrappers),
        symbol=function.symbol,
        name=function.name,
        protocol_name=function.full_name if has_loop(function) else "",
        shortcuts=shortcuts(function.wrappers, _SWITCH),
        namespace=runtime_namespace(function.signatures),
        overloads=rows,
    )
