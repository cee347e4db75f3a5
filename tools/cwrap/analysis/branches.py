"""Lists the calls of C among which a wrapper chooses, for the keys `cases` and `values`.

    cases: [{when: arg_n < 32, cname: small}, {cname: "large<$d>"}]
    arguments: [{arg: int d, values: [64, 128]}, ...]

has three *branches*: `small`, `large<64>` and `large<128>`. A function without those keys has one.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from cwrap.analysis.devices import launch_sizes
from cwrap.analysis.keys import CASES, DEVICE, LAUNCH
from cwrap.analysis.signature import Branch, ValueList
from cwrap.model.errors import Error
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Option
from cwrap.model.placeholders import filled, first_placeholder
from cwrap.model.specialising import with_dtype_names
from cwrap.model.text import bare_code

_ASSIGNMENT = re.compile(r"(?<![=!<>\[])=(?!=)|<<=|>>=")
Case = Mapping[str, Any]


def _place(case: Case, option: Option) -> Location:
    return place_of(next(iter(case), None), option.where(CASES))


def conditions(option: Option) -> tuple[str, ...]:
    """The `when` of each case. The last may have none."""
    cases = option.get(CASES) or ()
    for position, case in enumerate(cases, 1):
        when = case.get("when", "")
        if not when.strip() and position < len(cases):
            raise Error("this case has no `when`, so the later ones are never reached", _place(case, option), "add one")
        if _ASSIGNMENT.search(bare_code(when)):
            raise Error("`when` must not assign", place_of(when, option.at), "to compare, write `==`")
    return tuple(case["when"] for case in cases if case.get("when", "").strip())


def _cases(option: Option) -> list[Case]:
    """Each with the function's own `cname` and `launch`, unless it has others."""
    own = {"cname": option.cname, "launch": option.get(LAUNCH)}
    declared = option.get(CASES) or ()
    cases: list[Case] = [{**own, **case} for case in declared] or [own]
    for case, written in zip(cases, declared, strict=False):
        if not case["launch"] and any(other["launch"] for other in cases):
            hint = "add `launch` to it, or to the function, since all the cases get the same arguments"
            raise Error("this case has no `launch`, but another has", _place(written, option), hint)
    if cases[0]["launch"] and option.get(DEVICE) == "cpu":
        hint = "remove `device: cpu`, or write `device: cuda` beside it"
        raise Error("a launch runs on a GPU", option.where(DEVICE), hint)
    return cases


def _texts(value: Any) -> Iterator[str]:
    """Those of a case's `cname` and `launch`, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _with_constants(value: Any, meanings: Mapping[str, str], option: Option) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_constants(item, meanings, option) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_with_constants(item, meanings, option) for item in value)
    if not isinstance(value, str) or "$" not in value:
        return value
    text = filled(with_dtype_names(value, option, option.at), meanings, option.at)
    if unknown := first_placeholder(text):
        hint = "`$name` needs an argument of that name with `values`, or that name in `dtypes`"
        hint += "; before a letter or a digit, write `${name}`"
        raise Error(f"nothing says what {unknown} stands for", place_of(value, option.at), hint)
    return text


def _used(case: Case, value_lists: tuple[ValueList, ...], option: Option) -> list[ValueList]:
    """The arguments whose constants this case names. Only those multiply its branches."""
    names = [listed.name for listed in value_lists]
    texts = [with_dtype_names(text, option, option.at) for text in _texts((case["cname"], case["launch"]))]
    return [
        listed
        for listed in value_lists
        if any(filled(text, {listed.name: ""}, option.at, others=names) != text for text in texts)
    ]


def branches(option: Option, value_lists: tuple[ValueList, ...]) -> tuple[Branch, ...]:
    found = []
    for position, case in enumerate(_cases(option)):
        used = _used(case, value_lists, option) if value_lists else []
        for constants in itertools.product(*(listed.constants for listed in used)):
            meanings = {listed.name: constant.spelling for listed, constant in zip(used, constants, strict=True)}
            callee = _with_constants(case["cname"], meanings, option)
            launch = launch_sizes(_with_constants(case["launch"], meanings, option), option.at)
            found.append(Branch(callee, launch, position, tuple(zip(used, constants, strict=True))))
    return tuple(found)


def fallback(option: Option) -> tuple[Branch, ...]:
    """What stands for the branches after a fault, so that the passes can go on to find further ones."""
    return (Branch(option.name, (), 0, ()),)
