"""`blasint: int` under `types:`, which says that a C typedef stands for a type that is already known."""

from __future__ import annotations

from cwrap.model.ctype import CType, parse_type
from cwrap.model.errors import located_at
from cwrap.model.keys import Code, Key
from cwrap.model.scalars import Scalar
from cwrap.types.base import ValueType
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
    return aliased


FAMILY = Family("Aliases", _resolve, keys=(ALIAS,))
