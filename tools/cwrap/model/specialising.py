"""Makes one overload of a function with `dtypes`, by putting a concrete type in place of each name.

A list of `dtypes` has one name, `real`. For float32, `real x[n]` becomes `float x[n]`, and `cname: axpy_$dtype` becomes
`axpy_float32`. A mapping has names of its own, such as `in_t` and `out_t`, which work in the same way.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType

from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Option
from cwrap.model.placeholders import filled
from cwrap.model.scalars import NamedDtypes, with_parts


def with_dtype_names(text: str, option: Option, at: Location) -> str:
    """Replaces `$dtype` and `$in_t` by the names of dtypes."""
    if "$" not in text or not option.named_dtypes:
        return text
    meanings = {**with_parts(option.named_dtypes), "dtype": option.dtype_suffix}
    return filled(text, meanings, at, others=[argument.name for argument in option.arguments if argument.get("values")])


def _entry_for(option: Option, key: str) -> str:
    """What a mapping by dtype has for this overload."""
    entries: Mapping[str, str] = option.get(key)
    suffix = option.dtype_suffix
    if suffix not in entries:
        raise Error(f"'{key}' has no function for {suffix}", option.where(key), f"add `{suffix}: ...`")
    return entries[suffix]


def _concrete(argument: Argument, named_dtypes: NamedDtypes) -> Argument:
    ctype = argument.ctype.with_dtypes(named_dtypes)
    return argument if ctype is argument.ctype else dataclasses.replace(argument, ctype=ctype, generic=argument.ctype)


def as_declared(argument: Argument) -> Argument:
    """Undoes the specialisation of one argument, so that its type has `real` again."""
    return dataclasses.replace(argument, ctype=argument.generic, generic=None) if argument.generic else argument


def specialised(option: Option, named_dtypes: NamedDtypes) -> Option:
    """The overload for one combination of dtypes."""
    arguments = tuple(_concrete(argument, named_dtypes) for argument in option.arguments)
    option = dataclasses.replace(option, named_dtypes=MappingProxyType(named_dtypes), arguments=arguments)
    if isinstance(option.get("python_name"), Mapping):
        _entry_for(option, "python_name")
    if isinstance(option.get("cname"), Mapping):
        option = dataclasses.replace(option, cname=_entry_for(option, "cname"))
    cname = with_dtype_names(option.cname, option, option.at)
    return option if cname is option.cname else dataclasses.replace(option, cname=cname)
