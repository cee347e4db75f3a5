"""Makes one overload of a function with `dtypes`, by putting a concrete type in place of `real`.

For float32, `real x[n]` becomes `float x[n]`, and `cname: axpy_$dtype` becomes `axpy_float32`.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping

from cwrap.model.errors import Error
from cwrap.model.location import located, place_of
from cwrap.model.nodes import Argument, Option


def _cname(option: Option, dtype: str) -> str:
    """The C function for this dtype. `cname` is either a mapping by dtype, or text that may have `$dtype`."""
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
    """Undoes the specialisation of one argument, so that its type has `real` again."""
    return dataclasses.replace(argument, ctype=argument.generic, generic=None) if argument.generic else argument


def specialised(option: Option, dtype: str) -> Option:
    """The overload for one dtype."""
    arguments = tuple(_concrete(argument, dtype) for argument in option.arguments)
    return dataclasses.replace(option, dtype=dtype, arguments=arguments, cname=_cname(option, dtype))
