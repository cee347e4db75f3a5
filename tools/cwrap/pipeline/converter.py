"""What the pipeline asks of a type. Built-in types subclass this; `Type` is the public way in."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from cwrap.model.errors import Error
from cwrap.model.location import is_quoted
from cwrap.model.scalars import Scalar

NULL_WORDS = ("NULL", "nullptr", "None", "null", "~")


class Default(NamedTuple):
    cpp: str
    python: str | None = None  # a literal; None if only C++ can compute it


NULL_DEFAULT = Default("nullptr", "None")


def is_null_word(text: str) -> bool:
    return text in NULL_WORDS and not is_quoted(text)


class Class(NamedTuple):
    """A Python class that can have methods."""

    name: str
    object: str  # C++ for its PyObject*, valid once `init` has run
    descriptor: str | None = None  # the runtime's record of a class that cwrap makes


class Converter:
    """Writes the C++ that carries one type across. A `slot` is the C++ for a position in `call`."""

    cpp: str  # the type of its variable
    annotation = "typing.Any"
    headers: tuple[str, ...] = ()
    travels_as: Scalar | Literal["string", "char"] | None = None  # None: as a Python object only
    element: Scalar | None = None  # set for a number that arrays can hold
    owner: Class | None = None
    enum: str | None = None  # the name of its Python class, if it is an enum
    allocate: str | None = None
    holds_gil = False  # a kernel that takes it may rely on the GIL
    can_be_null = False
    by_address = False  # `T*` means a T whose address is passed

    @property
    def can_be_kept(self) -> bool:
        """Whether what C gets stays valid for as long as the Python object lives."""
        return self.can_be_null or self.owner is not None

    @property
    def result_annotation(self) -> str:
        return self.annotation

    @property
    def summary(self) -> str:
        """The type in comments and messages."""
        return self.result_annotation

    @property
    def identity(self) -> Hashable:
        """Equal for types that accept the same objects equally well."""
        return self.cpp

    def read(self, slot: str) -> str:
        raise Error(f"'{self.cpp}' cannot be an argument", hint="give its type an `unpack`, or give it a `value`")

    def match(self, slot: str) -> str:
        """A cwrap::Match that says how well the argument suits, for choosing among overloads."""
        return "cwrap::Match::exact"

    def pack(self, value: str) -> str:
        """A new reference for the C++ value."""
        raise Error(f"'{self.cpp}' cannot be returned", hint="give its type a `pack`")

    def travelling(self, value: str) -> str:
        """The C++ value as the scalar that it travels as."""
        return value

    def default(self, text: str) -> Default:
        return NULL_DEFAULT if self.can_be_null and is_null_word(text) else Default(text)

    def declare(self, variable: str, slot: str, default: Default | None, nullable: bool) -> str:
        """The statements that unpack an argument into `variable`."""
        value = self.read(slot)
        if nullable:
            value = (
                f"call.is_none({slot}) ? {'nullptr' if self.can_be_null else f'cwrap::Value<{self.cpp}>()'} : {value}"
            )
        if default is not None and default is not NULL_DEFAULT:
            value = f"call.given({slot}) ? {f'({value})' if nullable else value} : {default.cpp}"
        return f"{self.cpp} {variable} = {value};"
