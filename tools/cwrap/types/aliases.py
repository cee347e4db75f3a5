"""`blasint: int` under `types:`, which says that a C typedef stands for a type that is already known."""

from __future__ import annotations

from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location
from cwrap.model.scalars import LibraryDtype, Scalar
from cwrap.types.base import ValueType
from cwrap.types.library_floats import LibraryFloatType, library_float
from cwrap.types.numbers import NumberType
from cwrap.types.table import Family, TypeTable

ALIAS = Key("alias", on="type", type=Code, doc="The type that this one is a typedef of. `T: int` is short for it.")


def is_c_number(number: Scalar) -> bool:
    """Whether C itself has this number. It has no packed integers, and a library's complex type is not std::complex."""
    return number.tag.replace(" ", "").isidentifier()


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None or entry.get(ALIAS) is None:
        return None
    at = entry.where(ALIAS)
    with located_at(at):
        aliased = types.require(parse_type(entry.get(ALIAS)), at)
    if isinstance(aliased, NumberType) and is_c_number(aliased.number):
        return NumberType(aliased.number._replace(tag=ctype.cpp))  # the wrapper then spells it as the header does
    if isinstance(aliased, NumberType) and aliased.number.is_small_float:
        return library_float(aliased.number, ctype, types.c_names)
    return aliased


def library_dtype(name: str, types: TypeTable, at: Location) -> LibraryDtype | None:
    """What an entry of `dtypes` means if it names an alias, and otherwise None."""
    entry = types.entries.get(name)
    if entry is None or entry.get(ALIAS) is None:
        return None
    found = types.require(entry.ctype, at)
    if found.number is None or not (isinstance(found, LibraryFloatType) or is_c_number(found.number)):
        raise Error(f"'{name}' cannot be a dtype", at, "name an alias of a real number or of one of C's integers")
    dtype = LibraryDtype(found.number.dtype)
    dtype.base, dtype.in_wrapper = entry.ctype.base, found.cpp
    return dtype


FAMILY = Family("Aliases", _resolve, keys=(ALIAS,))
