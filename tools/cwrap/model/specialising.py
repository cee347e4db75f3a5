"""One overload of a function with `dtypes`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping

from cwrap.model.errors import Error
from cwrap.model.location import located, place_of
from cwrap.model.nodes import Argument, Option


def _cname(option: Option, dtype: str) -> str:
    cname = option.get("cname")
    if not isinstance(cname, Mapping):
        return located(re.sub(r"\$dtype|\$\{dtype\}", dtype, option.cname), place_of(option.cname, option.at))
    if dtype not in cname:
        raise Error(f"'cname' has no function for {dtype}", option.where("cname"), f"add `{dtype}: ...`")
    chosen: str = cname[dtype]
    return chosen


def _concrete(argument: Argument, dtype: str) -> Argument:
    ctype = argument.ctype.with_dtype(dtype)
    return argument if ctype is argument.ctype else dataclasses.replace(argument, ctype=ctype, generic=argument.ctype)


def as_declared(argument: Argument) -> Argument:
    """With `real` again."""
    return dataclasses.replace(argument, ctype=argument.generic, generic=None) if argument.generic else argument


def specialised(option: Option, dtype: str) -> Option:
    """With `real`, and the kernel's name, made concrete."""
    arguments = tuple(_concrete(each, dtype) for each in option.arguments)
    return dataclasses.replace(option, dtype=dtype, arguments=arguments, cname=_cname(option, dtype))
