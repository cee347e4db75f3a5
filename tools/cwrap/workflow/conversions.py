"""Reports numbers whose declared type differs from the one in C's prototype, or in the member that they fill.

Only the compiler knows the prototype. calls/prototype.h makes it leave a note of each difference in the module's data,
and this file reads those notes. A difference is normally a warning, since a call raises an exception rather than lose a
value. It is an error if it suggests that two arguments were swapped.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.composites import member_in_cpp, member_of
from cwrap.analysis.invocation import CallArgument, Invocation, bare_name, passed_for
from cwrap.model.errors import Fault, Report
from cwrap.model.nodes import Argument
from cwrap.pipeline.plan import Plan

_MARK = re.compile(b"cwrap-prototype\0")
_HEADER = struct.Struct("=II")  # the hash of the wrapper's name, and the count of items
_ITEM = struct.Struct("=BB?BB?")  # the declared type, then C's
_KINDS = {1: "uint", 2: "int", 3: "float"}
_HINT = "declare the type that C has; until then, a value out of range or a lost fraction raises"


class _Number(NamedTuple):
    """A numeric type as a note describes it. `kind` is a key of _KINDS, and `size` is in bytes."""

    kind: int
    size: int
    is_char: bool

    def __str__(self) -> str:
        return "char" if self.is_char else f"{_KINDS[self.kind]}{8 * self.size}"


def _fnv1a(text: str) -> int:
    """The hash that core/hash_index.h computes."""
    value = 2166136261
    for byte in text.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return value


def _read_notes(binary: bytes) -> Iterator[tuple[int, int, _Number, _Number]]:
    """Yields each difference: the hash of the wrapper's name, the position, the declared type and C's type.

    Position 0 is the result, and the arguments count from 1.
    """
    for mark in _MARK.finditer(binary):
        wrapper_hash, count = _HEADER.unpack_from(binary, mark.end())
        start = mark.end() + _HEADER.size
        for position, item in enumerate(_ITEM.iter_unpack(binary[start : start + count * _ITEM.size])):
            declared, in_c = _Number(*item[:3]), _Number(*item[3:])
            if declared.size:  # the item is empty if the conversion is safe
                yield wrapper_hash, position, declared, in_c


def _is_declared_wrongly(passed: CallArgument, declared: _Number, in_c: _Number) -> bool:
    """Whether the user could correct a difference.

    An argument given as C++ text has no declared type. An inferred length is never negative, so for it only a narrower
    type in C matters.
    """
    return passed.binding is not None and (not passed.binding.inferred or in_c.size < declared.size)


def _may_be_misplaced(invocation: Invocation, declared: _Number, in_c: _Number) -> bool:
    """Whether a real number is passed for an integer, in a function that has counts or lengths.

    With `alpha` and `n` swapped, C would take `alpha` for a length whenever it is a whole number.
    """
    bindings = [passed.binding for passed in invocation.arguments if passed.binding]
    has_count = any(binding.integer or binding.array or binding.listed for binding in bindings)
    return has_count and _KINDS[declared.kind] == "float" and _KINDS[in_c.kind] != "float"


def _report_difference(
    invocations: tuple[Invocation, ...], position: int, declared: _Number, in_c: _Number, report: Report
) -> None:
    """A note names its wrapper, but not the branch. Among several kernels, one for narrower integers is no mistake."""
    invocation = invocations[0]
    cname = invocation.callee if len(invocations) == 1 else bare_name(invocation.callee)
    if len({bare_name(other.callee) for other in invocations}) > 1:
        if "float" not in (_KINDS[declared.kind], _KINDS[in_c.kind]):
            return
        cname = "one of the kernels"
    if position == 0 and invocation.result:
        report.warn(f"the result is declared as {declared}, but {cname} returns {in_c}", invocation.result.at, _HINT)
    elif (passed := invocation.arguments[position - 1]).binding and _is_declared_wrongly(passed, declared, in_c):
        message = f"'{passed.binding.name}' is declared as {declared}, but argument {position} of {cname} is {in_c}"
        if _may_be_misplaced(invocation, declared, in_c):
            report.error(message, passed.at, "put the arguments in C's order, or declare the type that C has")
        else:
            report.warn(message, passed.at, f"check the order of the arguments, and {_HINT}")


def _fields(plan: Plan) -> Iterator[tuple[int, tuple[Argument, CallArgument]]]:
    """Each field, with the hash under which calls/members.h leaves its note."""
    for wrapper in plan.wrappers:
        signature = wrapper.signature
        for field in (argument for argument in signature.option.arguments if argument.parent):
            for passed in passed_for(field, signature):
                yield (
                    _fnv1a(f"wrap_{wrapper.symbol}") ^ _fnv1a(member_in_cpp(field, signature.bindings)),
                    (field, passed),
                )


def _report_member(field: Argument, passed: CallArgument, declared: _Number, in_c: _Number, report: Report) -> None:
    if _is_declared_wrongly(passed, declared, in_c):
        name = field.name.rpartition(".")[2]
        report.warn(f"'{name}' is declared as {declared}, but the member {member_of(field)} is {in_c}", field.at, _HINT)


def conversion_warnings(plan: Plan, binary: bytes) -> list[Fault]:
    """Returns the warnings for a linked module, or raises if any difference is an error."""
    notes, report = list(_read_notes(binary)), Report()
    by_hash = {_fnv1a(f"wrap_{wrapper.symbol}"): wrapper.invocations for wrapper in plan.wrappers} if notes else {}
    fields = dict(_fields(plan)) if notes else {}
    for wrapper_hash, position, declared, in_c in notes:
        if wrapper_hash in fields:
            _report_member(*fields[wrapper_hash], declared, in_c, report)
        if invocations := by_hash.get(wrapper_hash):
            _report_difference(invocations, position, declared, in_c, report)
    report.raise_errors()
    return report.faults
