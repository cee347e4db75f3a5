"""The importer's model of a function and of a struct: what its header states, with nothing guessed."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["in", "out", "inout"]


def qualified(name: str, const: bool) -> str:
    return f"const {name}" if const else name


class Form(enum.Enum):
    """The kinds of C type that a declaration must treat differently."""

    VOID = enum.auto()
    VALUE = enum.auto()  # a number, an enum, a plain struct, or whatever an entry of `types` describes
    TEXT = enum.auto()  # a `const char*`, which may also be counted bytes
    POINTER = enum.auto()  # to values or bytes
    HANDLE = enum.auto()
    CALLBACK = enum.auto()
    POINTER_TO_POINTER = enum.auto()  # a pointer to text, handles or pointers
    COMPOSITE = enum.auto()  # a struct that the wrapper fills. Only drafting/composites.py gives this form
    UNKNOWN = enum.auto()


@dataclass(frozen=True)
class PassedType:
    """The C type of a parameter or a result, described by how a declaration would take it."""

    form: Form
    name: str  # the type's name, or for TEXT and POINTER, the element's
    written: str  # as in the header, with an array as a pointer
    synonyms: frozenset[str] = frozenset()  # what a rule's `type` may say, each as `type_key` gives it
    const: bool = False  # what it points to is const
    dimensions: tuple[str | None, ...] = ()  # of an array parameter; None for one that is not stated
    is_declared: bool = True  # False for a handle or a callback that still needs an entry of `types`
    is_integer: bool = False  # it is an integer, or points to integers wider than a byte
    is_struct: bool = False  # it points to a plain struct
    is_narrow: bool = False  # its element is a byte, so it is hardly ever one value
    inner: PassedType | None = None  # what a POINTER_TO_POINTER points to
    has_userdata: bool = False  # a CALLBACK gets a context back
    struct: str | None = None  # the name of the struct that it is or points to, if the headers define that
    by_address: bool = False  # it points to that struct
    descriptor: str | None = None  # the entry of `types` whose `array` makes one of it
    underlying: PassedType | None = None  # what a COMPOSITE would be without the rules for its argument

    @property
    def is_memory(self) -> bool:
        """Whether it points to numbers, structs, bytes or text."""
        return self.form in (Form.TEXT, Form.POINTER)

    @property
    def has_length(self) -> bool:
        """Whether it could point to many things, so that a length may belong to it."""
        return self.is_memory or self.form is Form.POINTER_TO_POINTER

    @property
    def element(self) -> str:
        """The type that it points to, with any `const`."""
        return qualified(self.name, self.const)

    @property
    def is_bytes(self) -> bool:
        return self.is_memory and self.name in ("void", "char")


@dataclass(eq=False)
class Parameter:
    """One parameter. `shape`, `direction` and `nullable` are None unless the header states them."""

    name: str
    passed: PassedType
    is_named: bool = True  # False if the header gives no name, and `name` is made up
    shape: str | None = None
    direction: Direction | None = None
    nullable: bool | None = None
    pointers_beside: Sequence[str] = ()  # the names of its function's pointers

    def __str__(self) -> str:
        return f"{self.passed.written} {self.name}"


@dataclass(eq=False, kw_only=True)
class Member(Parameter):
    """One member of a struct. It is a `Parameter`, so that the same hints find its length."""

    comment: str
    declarator: str | None  # if a plain struct could hold it
    is_pointer: bool
    is_only_numbers: bool  # so zeros are a value of it, as they are not of a pointer or a union
    lengths: Sequence[int]  # of an array
    is_union: bool  # it is a union, or an array of them
    members: Sequence[Member]  # of the struct or the union that it holds, unless that is only numbers


@dataclass(eq=False)
class Struct:
    """A struct that the headers define."""

    names: list[str]  # the ways in which C may name it
    members: list[Member]
    is_system: bool  # it is the C library's, as FILE is
    makers: list[str]  # the functions that return a pointer to it, in any header that is included

    @property
    def name(self) -> str:
        return self.names[0]


@dataclass
class Prototype:
    """One function of the header, or the signature of a callback."""

    name: str  # as a C program writes it
    cname: str  # once macros have renamed it
    doc: str
    result: PassedType
    parameters: list[Parameter]
    is_variadic: bool = False
    doubt: str | None = None  # a question that only a whole list of arguments can answer
    deprecation: str | None = None  # the message of its `deprecated` attribute, which may be empty
    allocates: bool = False  # it has the `malloc` attribute
    deallocator: str | None = None  # the function that this attribute names to free the result
    body_does: dict[str, Direction] = field(default_factory=dict)  # by parameter: what a source seems to do with it
    body_uses_one: set[str] = field(default_factory=set)  # the parameters that a source only ever uses as `*x`

    def __post_init__(self) -> None:
        pointers = [parameter.name for parameter in self.parameters if parameter.passed.has_length]
        for parameter in self.parameters:
            parameter.pointers_beside = pointers

    @property
    def names(self) -> tuple[str, str]:
        """The names by which a rule may select it."""
        return self.name, self.cname
