"""The call of the C function, as its parts."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVENTION, PASS
from cwrap.analysis.signature import CResult, LaunchSize, Signature
from cwrap.headers.c_names import CNames
from cwrap.model.location import Location, place_of
from cwrap.model.text import split_at_commas


class Passed(NamedTuple):
    """One argument of the call: a variable, or text that the declaration wrote."""

    binding: Binding | None
    at: Location
    written: str = ""
    what: str = ""  # names that text in an error


class Invocation(NamedTuple):
    callee: str  # as it was declared
    arguments: tuple[Passed, ...]
    result: CResult | None
    at: Location
    launch: tuple[LaunchSize, ...] = ()
    needs_nvcc: bool = False  # the wrappers cannot see the callee, so a launcher in a .cu file names it
    convention: str = "c"

    @property
    def is_plain(self) -> bool:
        """Whether the wrapper simply calls the function that C declares."""
        return not self.needs_nvcc and self.convention == "c"


def bare_name(callee: str) -> str:
    """Without its namespace and its template arguments."""
    return re.split(r"[<(]", callee)[0].rpartition("::")[2].strip()


def _is_device_code(callee: str, c_names: CNames) -> bool:
    namespace = callee.lstrip(":").partition("::")[0]
    return bare_name(callee) in c_names.only_for_nvcc or (namespace != "std" and namespace in c_names.only_for_nvcc)


def _written(text: str, at: Location, what: str) -> list[Passed]:
    return [Passed(None, at, each, what) for each in split_at_commas(text.strip())]


def invocation_of(signature: Signature, c_names: CNames) -> Invocation | None:
    """None for a function that is written by hand."""
    if signature.registered:
        return None
    option, arguments = signature.option, []
    for argument in option.arguments:
        if argument.constant:
            arguments += _written(argument.constant, argument.at, "a CONSTANT")
            continue
        binding = signature.bindings[argument.name]
        instead = binding.passing.instead
        if instead is None or (not instead and argument.repeats):
            arguments.append(Passed(binding, argument.at))
        else:
            arguments += _written(instead, binding.argument.where(PASS), binding.name)
    needs_nvcc = signature.runs_on_gpu and (bool(signature.launch) or _is_device_code(option.cname, c_names))
    at, convention = place_of(option.cname, option.at), option.get(CONVENTION, "c")
    return Invocation(option.cname, tuple(arguments), signature.c_result, at, signature.launch, needs_nvcc, convention)
