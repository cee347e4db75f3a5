"""What the C function returns, as `return` declares it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from cwrap.analysis.binding import Role
from cwrap.analysis.keys import LAUNCH, RETURN
from cwrap.analysis.kind import Device, Kind
from cwrap.analysis.signature import CResult
from cwrap.analysis.surroundings import Surroundings
from cwrap.model.ctype import CType, parse_unnamed
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Argument, Option
from cwrap.model.shapes import Shape

_ARGUMENTS = re.compile(r"arguments?\s+(\d{1,9}(?:\s*,\s*\d{1,9})*)")


def declared_return(option: Option) -> tuple[str, Mapping[str, Any]]:
    """The text of `return`, and its other settings."""
    spec = option.get(RETURN, "void")
    if spec == "cudaError_t" and option.get(LAUNCH):  # a kernel returns nothing, and its launch is checked anyway
        spec = "void"
    return (spec.strip(), NO_VALUES) if isinstance(spec, str) else (spec["type"].strip(), spec)


def names_arguments(text: str) -> bool:
    return text == "self" or (text.startswith("argument") and _ARGUMENTS.fullmatch(text) is not None)


def has_result(option: Option) -> bool:
    return declared_return(option)[0] != "void"


def _result_kind(ctype: CType, shape: Shape | None, at: Location, around: Surroundings) -> tuple[Kind, bool]:
    """With whether C returns the address of one."""
    array = Argument(at, NO_VALUES, {}, "result", ctype, shape) if shape else None
    if array and shape and (kind := around.declared_kind(array, Role.INPUT, Device.CPU)):
        if kind.array and kind.array.element.is_struct:
            raise Error("C cannot return an array of structs", at, "let it fill one with `output: true`")
        if shape.batched:
            raise Error("a returned array has a fixed rank", at, "write `double[arg_n]`")
        return kind, False
    if ctype.pointers and not around.find_kind(ctype, at) and (inner := around.find_kind(ctype.pointee, at)):
        if not inner.by_address:
            raise Error(f"how many values does the returned '{ctype}' point to?", at, f"write `{ctype.base}[n]`")
        return inner, True
    return around.kind(ctype, at), False


def declared_result(option: Option, around: Surroundings) -> CResult | None:
    text, settings = declared_return(option)
    if text == "void" or names_arguments(text):
        return None
    at = option.where(RETURN)
    with located_at(at):
        ctype, name, shape = parse_unnamed(text)
        if name:
            raise Error(f"'{text}' is not a type", at, "write a C type, `self` or `argument 0`")
        ctype = ctype.with_dtype(option.dtype)
        kind, by_address = _result_kind(ctype, shape, at, around)
    free, nullable, borrowed = settings.get("free", ""), settings.get("nullable"), settings.get("borrowed")
    if (free or nullable or borrowed) and not (kind.can_be_null or by_address):
        raise Error(f"'{ctype}' is not a pointer", at, "`free`, `nullable` and `borrowed` are for pointers")
    if free and borrowed and not kind.owner:
        raise Error("a borrowed result is not ours to free", at, "remove `free` or `borrowed`")
    return CResult(ctype, kind, at, by_address, free, nullable, borrowed)


def is_status(c_result: CResult | None) -> bool:
    """Whether C's result is of a type that may say no more than that a call failed."""
    if c_result is None:
        return False
    number = c_result.kind.number
    return c_result.kind.needs_cuda or c_result.kind.enum is not None or (number is not None and number.is_whole)
