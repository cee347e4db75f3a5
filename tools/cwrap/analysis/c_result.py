"""What the C function returns, as the key `return` declares it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cwrap.analysis.devices import launches
from cwrap.analysis.keys import RETURN
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import CResult
from cwrap.model.ctype import CType, parse_unnamed
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Option
from cwrap.model.shapes import Shape
from cwrap.types.base import InstanceType, ValueType
from cwrap.types.c_arrays import c_array_type
from cwrap.types.structs import StructType
from cwrap.types.table import TypeTable

_ARGUMENTS = re.compile(r"arguments?\s+(\d{1,9}(?:\s*,\s*\d{1,9})*)")


def declared_return(option: Option) -> tuple[str, Mapping[str, Any]]:
    """The text of `return`, and its further settings if it is a mapping."""
    declared = option.get(RETURN, "void")
    if declared == "cudaError_t" and launches(option):  # a kernel returns nothing, and its launch is checked anyway
        declared = "void"
    return (declared.strip(), NO_VALUES) if isinstance(declared, str) else (declared["type"].strip(), declared)


def names_arguments(text: str) -> bool:
    """Whether the text of `return` is `self` or `argument 0, 1`, and so hands back arguments."""
    return text == "self" or (text.startswith("argument") and _ARGUMENTS.fullmatch(text) is not None)


def has_result(option: Option) -> bool:
    return declared_return(option)[0] != "void"


def _result_type(
    ctype: CType, shape: Shape | None, strides: Sequence[str], at: Location, types: TypeTable
) -> tuple[ValueType, bool]:
    """The type, and whether C returns the address of such a value."""
    if shape:
        if shape.batched:
            raise Error("a returned array has a fixed rank", at, "write `double[arg_n]`")
        return c_array_type(ctype, shape, at, types, strides=strides), False
    if strides:
        raise Error(f"'{ctype}' has no shape, so it has no `strides`", at, "remove them")
    if ctype.pointers and not types.find(ctype, at) and (pointee := types.find(ctype.pointee, at)):
        if not isinstance(pointee, StructType):
            raise Error(f"how many values does the returned '{ctype}' point to?", at, f"write `{ctype.base}[n]`")
        return pointee, True
    return types.require(ctype, at), False


def declared_result(option: Option, scope: Scope) -> CResult | None:
    """None if C returns nothing, or if the wrapper hands back arguments in place of C's result."""
    text, settings = declared_return(option)
    if text == "void" or names_arguments(text):
        return None
    at = option.where(RETURN)
    with located_at(at):
        ctype, name, shape = parse_unnamed(text)
        if name:
            raise Error(f"'{text}' is not a type", at, "write a C type, `self` or `argument 0`")
        ctype = ctype.with_dtypes(option.named_dtypes)
        result_type, by_address = _result_type(ctype, shape, settings.get("strides", ()), at, scope.types)
    free, nullable, borrowed = settings.get("free", ""), settings.get("nullable"), settings.get("borrowed")
    has_arrays = result_type.parts is not None  # a struct that points to memory, even if C returns it by value
    if (nullable or ((free or borrowed) and not has_arrays)) and not (result_type.can_be_null or by_address):
        raise Error(f"'{ctype}' is not a pointer", at, "`free`, `nullable` and `borrowed` are for pointers")
    if free and borrowed and not isinstance(result_type, InstanceType):
        raise Error("a borrowed result is not ours to free", at, "remove `free` or `borrowed`")
    return CResult(ctype, result_type, at, by_address, free, nullable, borrowed)
