"""Groups wrappers into Python functions, and names them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from cwrap.model.errors import Report
from cwrap.pipeline.converter import Class
from cwrap.pipeline.wrapper import Wrapper

_LIKE_OURS = re.compile(r"\b(?:wrap|signature|op)_(\w+)")


@dataclass(slots=True)
class Function:
    """All the overloads of one Python name."""

    name: str
    owner: Class | None
    is_constructor: bool
    wrappers: list[Wrapper] = field(default_factory=list)
    symbol: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and not self.is_constructor else self.name


def group(wrappers: list[Wrapper], report: Report) -> list[Function]:
    functions: dict[tuple[object, ...], Function] = {}
    for wrapper in wrappers:
        alone = id(wrapper) if wrapper.registered_flags else 0  # it parses its own arguments
        key = (wrapper.owner, wrapper.name, wrapper.is_constructor, alone)
        if key not in functions:
            functions[key] = Function(wrapper.name, wrapper.owner, wrapper.is_constructor)
        functions[key].wrappers.append(wrapper)
    result = list(functions.values())
    users_code = " ".join([*(each.option.cname for each in wrappers), *(each.ctx.header_code for each in wrappers[:1])])
    _name(result, set(_LIKE_OURS.findall(users_code)))
    _warn_of_unreachable(result, report)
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
        for number, wrapper in enumerate(function.wrappers):
            alone = len(function.wrappers) == 1
            wrapper.symbol = function.symbol if alone else unique(f"{function.symbol}_{wrapper.option.dtype or number}")


def _shadows(earlier: Wrapper, later: Wrapper) -> bool:
    """Whether `earlier` takes every call that `later` would, and as well."""
    if earlier.guard not in (None, later.guard) or len(earlier.parameters) < len(later.parameters):
        return False
    return all(extra.default is not None for extra in earlier.parameters[len(later.parameters) :]) and all(
        (first.name, first.identity) == (second.name, second.identity)
        and first.keyword_only <= second.keyword_only
        and (first.default is not None or second.default is None)
        for first, second in zip(earlier.parameters, later.parameters, strict=False)
    )


def _warn_of_unreachable(functions: list[Function], report: Report) -> None:
    seen: dict[tuple[str, str | None], Wrapper] = {}
    for function in functions:
        first = function.wrappers[0]
        if (other := seen.setdefault((function.full_name, first.guard), first)) is not first:
            message = f"this '{function.name}' hides the one at {other.option.at}"
            report.warn(message, first.option.at, "a function with `only_register` cannot be overloaded")
        for number, wrapper in enumerate(function.wrappers[1:], 1):
            if earlier := next((each for each in function.wrappers[:number] if _shadows(each, wrapper)), None):
                hint = f"the one at {earlier.option.at} takes the same counts, keywords, types and dtypes"
                report.warn(f"this overload of '{function.name}' can never be chosen", wrapper.option.at, hint)
