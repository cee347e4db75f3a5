"""Numbers that C would change, from the notes that prototype.h leaves in a module.

Such a number is a warning, since a call raises rather than lose anything. It is an error where it may stand in
another argument's place.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.model.errors import Fault, Report
from cwrap.pipeline.invocation import Invocation, Passed
from cwrap.pipeline.plan import Plan

_MARK = re.compile(b"cwrap-prototype\0")
_HEADER = struct.Struct("=II")  # the hash of the wrapper's name, and the count of items
_ITEM = struct.Struct("=BB?BB?")  # the declared type, then C's
_KINDS = {1: "uint", 2: "int", 3: "float"}


class _Number(NamedTuple):
    kind: int
    size: int
    is_char: bool

    def __str__(self) -> str:
        return "char" if self.is_char else f"{_KINDS[self.kind]}{8 * self.size}"


def _hash(text: str) -> int:
    """As hash_index.h has it."""
    value = 2166136261
    for byte in text.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return value


def _notes(binary: bytes) -> Iterator[tuple[int, int, _Number, _Number]]:
    """The wrapper's hash, the position with the result as 0, the declared type and C's."""
    for mark in _MARK.finditer(binary):
        wrapper, count = _HEADER.unpack_from(binary, mark.end())
        start = mark.end() + _HEADER.size
        for position, item in enumerate(_ITEM.iter_unpack(binary[start : start + count * _ITEM.size])):
            if item[1]:
                yield wrapper, position, _Number(*item[:3]), _Number(*item[3:])


def _is_declared_wrongly(passed: Passed, declared: _Number, in_c: _Number) -> bool:
    """Written text has no declared type to correct, and a length is never negative."""
    return passed.binding is not None and (not passed.binding.inferred or in_c.size < declared.size)


def _may_be_misplaced(invocation: Invocation, declared: _Number, in_c: _Number) -> bool:
    """With `alpha` and `n` swapped, C would take `alpha` for a count or a length whenever it is a whole number."""
    bindings = [passed.binding for passed in invocation.arguments if passed.binding]
    has_count = any(binding.integer or binding.array or binding.kind.listed for binding in bindings)
    return has_count and _KINDS[declared.kind] == "float" and _KINDS[in_c.kind] != "float"


def _report(invocation: Invocation, position: int, declared: _Number, in_c: _Number, report: Report) -> None:
    cname = invocation.callee
    hint = "declare the type that C has; until then, a value out of range or a lost fraction raises"
    if position == 0 and invocation.result:
        report.warn(f"the result is declared as {declared}, but {cname} returns {in_c}", invocation.result.at, hint)
    elif (passed := invocation.arguments[position - 1]).binding and _is_declared_wrongly(passed, declared, in_c):
        message = f"'{passed.binding.name}' is declared as {declared}, but argument {position} of {cname} is {in_c}"
        if _may_be_misplaced(invocation, declared, in_c):
            report.error(message, passed.at, "put the arguments in C's order, or declare the type that C has")
        else:
            report.warn(message, passed.at, f"check the order of the arguments, and {hint}")


def conversion_warnings(plan: Plan, binary: bytes) -> list[Fault]:
    notes, report = list(_notes(binary)), Report()
    invocations = {_hash(f"wrap_{each.symbol}"): each.invocation for each in plan.wrappers} if notes else {}
    for wrapper, position, declared, in_c in notes:
        if invocation := invocations.get(wrapper):
            _report(invocation, position, declared, in_c, report)
    report.raise_errors()
    return report.faults
