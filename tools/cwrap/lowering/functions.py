"""Groups the wrappers into Python functions, and gives each a unique C++ name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from cwrap.analysis.signature import Signature
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Report
from cwrap.model.text import unique_name
from cwrap.types.base import PythonClass

_LONGEST_WITH_DTYPES = 44  # of a function's name and its dtypes. A longer symbol would leave no room on its lines
_LIKE_GENERATED_NAME = re.compile(r"\b(?:wrap|signature|op)_(\w+)")


@dataclass(slots=True)
class Function:
    """All the overloads of one Python name."""

    name: str
    full_name: str  # with its class, for a method
    owner: PythonClass | None
    is_constructor: bool
    wrappers: list[WrapperBuilder] = field(default_factory=list)
    symbol: str = ""

    @property
    def signatures(self) -> list[Signature]:
        return [wrapper.signature for wrapper in self.wrappers]


def group(wrappers: list[WrapperBuilder], ctx: Compilation) -> list[Function]:
    by_name: dict[tuple[object, ...], Function] = {}
    for wrapper in wrappers:
        signature = wrapper.signature
        alone = id(wrapper) if signature.registered else 0  # a function that is written by hand has no overloads
        key = (signature.owner, signature.name, signature.is_constructor, alone)
        if key not in by_name:
            by_name[key] = Function(signature.name, signature.full_name, signature.owner, signature.is_constructor)
        by_name[key].wrappers.append(wrapper)
    functions = list(by_name.values())
    user_code = " ".join([ctx.c_names.code, *(name for wrapper in wrappers for name in wrapper.signature.callees)])
    _assign_symbols(functions, taken=set(_LIKE_GENERATED_NAME.findall(user_code)))
    _check_reachable(functions, ctx.report)
    return functions


def _overload_suffix(function: Function, position: int) -> str:
    """Tells an overload from the others by its dtype or its device if that can be done, and else by its position."""
    signatures = function.signatures
    own, devices = signatures[position], [signature.device for signature in signatures]
    longest = len(function.full_name) + max(len(signature.option.dtype_suffix) for signature in signatures)
    if (dtype := own.option.dtype_suffix) and longest <= _LONGEST_WITH_DTYPES:
        return f"{own.device.value}_{dtype}" if own.runs_on_gpu else dtype
    return own.device.value if devices.count(own.device) == 1 and len(set(devices)) > 1 else str(position)


def _assign_symbols(functions: list[Function], taken: set[str]) -> None:
    def claim(wanted: str) -> str:
        name = unique_name(wanted, taken)
        taken.add(name)
        return name

    for function in functions:
        function.symbol = claim(f"{function.name}_new" if function.is_constructor else function.full_name)
    for function in functions:
        if len(function.wrappers) == 1:
            function.wrappers[0].symbol = function.symbol
        else:
            for position, wrapper in enumerate(function.wrappers):
                wrapper.symbol = claim(f"{function.symbol}_{_overload_suffix(function, position)}")


def _shadows(earlier: Signature, later: Signature) -> bool:
    """Whether `earlier` takes every call that `later` would take, and takes it as well."""
    if earlier.condition not in (None, later.condition) or len(earlier.parameters) < len(later.parameters):
        return False
    return all(extra.default is not None for extra in earlier.parameters[len(later.parameters) :]) and all(
        (first.name, first.identity) == (second.name, second.identity)
        and first.keyword_only <= second.keyword_only
        and (first.default is not None or second.default is None)
        for first, second in zip(earlier.parameters, later.parameters, strict=False)
    )


def _check_reachable(functions: list[Function], report: Report) -> None:
    """Reports a function that hides another of its name, and an overload that no call can choose."""
    seen: dict[tuple[str, str | None], Signature] = {}
    for function in functions:
        signatures = function.signatures
        first, has_platforms = signatures[0], function.wrappers[0].ctx.conventions.has_platforms
        is_conditional = function.wrappers[0].declaration.conditional  # as in the two branches of an `#if`
        if not is_conditional and (other := seen.setdefault((function.full_name, first.condition), first)) is not first:
            message = f"this '{function.name}' hides the one at {other.option.at}"
            hint = "a function with `only_register` cannot be overloaded: remove one, or change its `python_name`"
            report.error(message, first.option.at, hint)
        for position, signature in enumerate(signatures):
            before = [other for other in signatures[:position] if other.device is signature.device or not has_platforms]
            if earlier := next((other for other in before if _shadows(other, signature)), None):
                hint = f"the one at {earlier.option.at} takes the same counts, keywords, types and dtypes"
                name = earlier.option.differing_dtype_name(signature.option)
                if earlier.option.at == signature.option.at and name:
                    hint = f"no argument says what {name} is: add `dtype {name}`, or a `python_name` for each dtype"
                if earlier.device is not signature.device:
                    hint += ", and no array chooses the device: give this one its own `python_name`"
                report.warn(f"this overload of '{function.name}' can never be chosen", signature.option.at, hint)
