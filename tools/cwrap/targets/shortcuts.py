"""The `switch` with which a dispatcher starts, where dtypes alone tell a function's overloads apart.

Each *deciding* parameter is an array that is never converted, or a `dtype` argument. Their dtypes together belong to
at most one overload, so the switch goes straight to its wrapper. A call that matches no label is rated as usual.

    switch (cwrap::combination(cwrap::cpu_dtype_at(0, args, nargs), cwrap::cpu_dtype_at(1, args, nargs))) {
      case cwrap::combination(cwrap::DType::int8, cwrap::DType::float32): return wrap_f_int8_float32(...);
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.model.scalars import DTYPES
from cwrap.model.text import LINE_WIDTH, indent, wrapped
from cwrap.targets.conditions import further_condition, only_if

MOST_DECIDING = 8  # that cwrap::combination can hold


class Spelling(NamedTuple):
    """How one target's dispatcher writes the parts of a switch."""

    # C++ for the DType at a position: that of an array on a device, or with None, the one that the argument chooses.
    dtype_at: Callable[[int, Device | None, WrapperBuilder], str]
    call: str  # the statement that calls `wrap_{symbol}` and returns


class _Demand(NamedTuple):
    """What one overload insists on for one parameter."""

    device: Device | None  # of an array; None for a `dtype` argument
    labels: tuple[str, ...]  # C++ for each DType that it takes
    name: str = ""  # of a `dtype` argument, which may come by keyword


def _label(dtype: str) -> str:
    return f"cwrap::DType::{dtype.replace('bool', 'boolean')}"


def _demand(signature: Signature, position: int) -> _Demand | None:
    parameter = signature.parameters[position] if position < len(signature.parameters) else None
    if parameter is None or parameter.binding is None or signature.loop:
        return None
    if (chooser := parameter.binding.chooser) and not DTYPES[chooser.dtype].is_packed:
        return _Demand(None, (_label(chooser.dtype), *["cwrap::kNotChosen"] * chooser.is_default), parameter.name)
    array = parameter.binding.array
    if array is None or parameter.keyword_only or array.casts or array.element.kind in ("bytes", "struct"):
        return None
    return _Demand(array.device, (_label(array.element.stored_dtype),))


Columns = dict[int, list[_Demand]]  # by the position of a parameter, the demand of each overload
_Row = tuple[WrapperBuilder, tuple[_Demand, ...]]  # an overload, and its demand for each deciding parameter


def _tell_apart(columns: Columns) -> bool:
    """Whether no call meets the demands of two overloads."""
    calls = [
        (tuple(demand.device for demand in row), labels)
        for row in zip(*columns.values(), strict=True)
        for labels in itertools.product(*(demand.labels for demand in row))
    ]
    return 0 < len(calls) == len(set(calls))


def _deciding(signatures: Sequence[Signature]) -> Columns:
    """One parameter if one is enough, and else all that differ between the overloads. Empty if even those are not."""
    varying: Columns = {}
    for position in range(len(signatures[0].parameters)):
        column = list(filter(None, (_demand(signature, position) for signature in signatures)))
        if len(column) < len(signatures) or len({demand.name for demand in column}) > 1:
            continue
        if _tell_apart({position: column}):
            return {position: column}
        if len(set(column)) > 1 and column not in varying.values():
            varying[position] = column
    return varying if len(varying) <= MOST_DECIDING and _tell_apart(varying) else {}


def _key(start: str, parts: Sequence[str], end: str, margin: int) -> str:
    """A line with the switch's value or a label, which is a combination if there are several parts."""
    if len(parts) == 1:
        return f"{' ' * margin}{start}{parts[0]}{end}"
    return indent(wrapped(f"{start}cwrap::combination(", list(parts), f"){end}", margin=margin), " " * margin)


def _switch(positions: Sequence[int], rows: list[_Row], spelling: Spelling) -> str:
    first, demands = rows[0]
    pairs = zip(positions, demands, strict=True)
    lines = [
        _key("switch (", [spelling.dtype_at(position, demand.device, first) for position, demand in pairs], ") {", 2)
    ]
    for wrapper, row in rows:
        lines += [_key("case ", labels, ":", 4) for labels in itertools.product(*(demand.labels for demand in row))]
        call = spelling.call.format(symbol=wrapper.symbol)
        lines[-1] += f" {call}" if len(positions) == 1 and len(lines[-1] + call) < LINE_WIDTH else f"\n      {call}"
    return "\n".join([*lines, "    default: break;", "  }"])


def shortcuts(wrappers: Sequence[WrapperBuilder], spelling: Spelling) -> list[str]:
    """A `switch` for each device, or none. The GPU's is first, so that a tensor there is asked for its dtype once."""
    columns = _deciding([wrapper.signature for wrapper in wrappers])
    rows = zip(wrappers, zip(*columns.values(), strict=True), strict=False)
    switches: dict[tuple[str, object], list[_Row]] = {}
    for wrapper, row in sorted(rows, key=lambda row: not row[0].signature.runs_on_gpu):
        devices = tuple(demand.device for demand in row)
        switches.setdefault((further_condition(wrapper, wrappers), devices), []).append((wrapper, row))
    return [only_if(_switch(list(columns), rows, spelling), guard) for (guard, _), rows in switches.items()]
