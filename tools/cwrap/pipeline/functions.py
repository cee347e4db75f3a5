"""Groups wrappers into Python functions, and names them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cwrap.analysis.kind import Class
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Report
from cwrap.pipeline.wrapper import Wrapper

if TYPE_CHECKING:
    from cwrap.pipeline.context import Context

_LIKE_OURS = re.compile(r"\b(?:wrap|signature|op)_(\w+)")


@dataclass(slots=True)
class Function:
    """All the overloads of one Python name."""

    name: str
    full_name: str
    owner: Class | None
    is_constructor: bool
    wrappers: list[Wrapper] = field(default_factory=list)
    symbol: str = ""

    @property
    def signatures(self) -> list[Signature]:
        return [wrapper.signature for wrapper in self.wrappers]


def group(wrappers: list[Wrapper], ctx: Context) -> list[Function]:
    functions: dict[tuple[object, ...], Function] = {}
    for wrapper in wrappers:
        signature = wrapper.signature
        alone = id(wrapper) if signature.registered else 0  # it parses its own arguments
        key = (signature.owner, signature.name, signature.is_constructor, alone)
        if key not in functions:
            functions[key] = Function(signature.name, signature.full_name, signature.owner, signature.is_constructor)
        functions[key].wrappers.append(wrapper)
    result = list(functions.values())
    users_code = " ".join([ctx.c_names.code, *(each.signature.option.cname for each in wrappers)])
    _name(result, set(_LIKE_OURS.findall(users_code)))
    _check_reachable(result, ctx.report)
    return result


def _name(functions: list[Function], taken: set[str]) -> None:
    def unique(wanted: str) -> str:
        name = wanted = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        count = 1
        while name in taken:
            count += 1
            name = f"{wanted}_{count}"
        taken.add(name)
        return name

    for function in functions:
        function.symbol = unique(f"{function.name}_new" if function.is_constructor else function.full_name)
    for function in functions:
        if len(function.wrappers) == 1:
            function.wrappers[0].symbol = function.symbol
            continue
        devices = [each.device for each in function.signatures]
        for number, wrapper in enumerate(function.wrappers):
            dtype, device = wrapper.signature.option.dtype, wrapper.signature.device
            if dtype:
                suffix = f"{device.value}_{dtype}" if wrapper.signature.runs_on_gpu else dtype
            else:
                suffix = device.value if devices.count(device) == 1 and len(set(devices)) > 1 else str(number)
            wrapper.symbol = unique(f"{function.symbol}_{suffix}")


def _shadows(earlier: Signature, later: Signature) -> bool:
    """Whether `earlier` takes every call that `later` would, and as well."""
    if earlier.condition not in (None, later.condition) or len(earlier.parameters) < len(later.parameters):
        return False
    return all(extra.default is not None for extra in earlier.parameters[len(later.parameters) :]) and all(
        (first.name, first.identity) == (second.name, second.identity)
        and first.keyword_only <= second.keyword_only
        and (first.default is not None or second.default is None)
        for first, second in zip(earlier.parameters, later.parameters, strict=False)
    )


def _check_reachable(functions: list[Function], report: Report) -> None:
    seen: dict[tuple[str, str | None], Signature] = {}
    for function in functions:
        signatures = function.signatures
        first = signatures[0]
        is_conditional = function.wrappers[0].declaration.conditional  # as in the two branches of an `#if`
        if not is_conditional and (other := seen.setdefault((function.full_name, first.condition), first)) is not first:
            message = f"this '{function.name}' hides the one at {other.option.at}"
            hint = "a function with `only_register` cannot be overloaded: remove one, or change its `python_name`"
            report.error(message, first.option.at, hint)
        for number, signature in enumerate(signatures[1:], 1):
            if earlier := next((each for each in signatures[:number] if _shadows(each, signature)), None):
                hint = f"the one at {earlier.option.at} takes the same counts, keywords, types and dtypes"
                report.warn(f"this overload of '{function.name}' can never be chosen", signature.option.at, hint)
