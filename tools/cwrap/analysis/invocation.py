"""Invocation: the call of the C function, as its parts. A pass of the lowering prints it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVENTION, PASS
from cwrap.analysis.signature import CResult, LaunchSize, Signature
from cwrap.headers.c_names import CNames
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Argument
from cwrap.model.text import split_at_commas


class CallArgument(NamedTuple):
    """One argument of the call. It is either a binding's variable, or C++ from a `CONSTANT` or a `pass`."""

    binding: Binding | None
    at: Location
    user_code: str = ""
    label: str = ""  # what an error calls that C++: the name of its argument, or "a CONSTANT"


class Invocation(NamedTuple):
    callee: str  # as it was declared
    arguments: tuple[CallArgument, ...]
    result: CResult | None
    at: Location
    launch: tuple[LaunchSize, ...] = ()
    needs_nvcc: bool = False  # the wrappers' compiler cannot see the callee, so a launcher in a .cu file calls it
    convention: str = "c"
    fields: tuple[CallArgument, ...] = ()  # what C gets in the members of structs among the arguments

    @property
    def is_plain(self) -> bool:
        """Whether the wrapper simply calls the function that C declares."""
        return not self.needs_nvcc and self.convention == "c"

    @property
    def bindings(self) -> list[Binding]:
        """The arguments whose variables C gets as they are."""
        return [argument.binding for argument in self.arguments if argument.binding]

    @property
    def bindings_with_fields(self) -> list[Binding]:
        """Those, and the ones that it gets as they are in a struct."""
        return [argument.binding for argument in (*self.arguments, *self.fields) if argument.binding]

    @property
    def user_code(self) -> list[str]:
        """The C++ of each argument that is not simply a variable."""
        return [argument.user_code for argument in self.arguments if argument.user_code]


def bare_name(callee: str) -> str:
    """A callee without its namespace and its template arguments."""
    return re.split(r"[<(]", callee)[0].rpartition("::")[2].strip()


def _is_device_code(callee: str, c_names: CNames) -> bool:
    namespace = callee.lstrip(":").partition("::")[0]
    return bare_name(callee) in c_names.only_for_nvcc or (namespace != "std" and namespace in c_names.only_for_nvcc)


def _from_text(text: str, at: Location, label: str) -> list[CallArgument]:
    """One `pass` may give C several arguments, or none."""
    return [CallArgument(None, at, part, label) for part in split_at_commas(text.strip())]


def passed_for(argument: Argument, signature: Signature) -> list[CallArgument]:
    """What C gets for one declared argument, whether in the call or in a struct's member."""
    if argument.constant:
        return _from_text(argument.constant, argument.at, "a CONSTANT")
    binding = signature.bindings[argument.name]
    instead = binding.passing.instead
    if instead is None or (not instead and argument.repeats):  # `argument 0` passes even one with `pass: false`
        return [CallArgument(binding, argument.at)]
    return _from_text(instead, binding.argument.where(PASS), binding.name)


def call_arguments(signature: Signature) -> Iterator[CallArgument]:
    for argument in signature.option.arguments:
        if not argument.parent:
            yield from passed_for(argument, signature)


def field_arguments(signature: Signature) -> Iterator[CallArgument]:
    for argument in signature.option.arguments:
        if argument.parent:
            yield from passed_for(argument, signature)


def invocations_of(signature: Signature, c_names: CNames) -> tuple[Invocation, ...]:
    """One for each of its branches. They differ only in the callee and the launch."""
    if signature.registered:
        return ()
    option, arguments, fields = signature.option, tuple(call_arguments(signature)), tuple(field_arguments(signature))
    return tuple(
        Invocation(
            branch.callee,
            arguments,
            signature.c_result,
            place_of(branch.callee, option.at),
            branch.launch,
            needs_nvcc=signature.runs_on_gpu and (bool(branch.launch) or _is_device_code(branch.callee, c_names)),
            convention=option.get(CONVENTION, "c"),
            fields=fields,
        )
        for branch in signature.branches
    )
