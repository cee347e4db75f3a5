"""What a header states of a function, with nothing guessed."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["in", "out", "inout"]


def qualified(name: str, const: bool) -> str:
    return f"const {name}" if const else name


class Form(enum.Enum):
    VOID = enum.auto()
    VALUE = enum.auto()  # a number, an enum, a plain struct, or whatever an entry of `types` describes
    TEXT = enum.auto()  # a `const char*`, which may also be counted bytes
    POINTER = enum.auto()  # to values or bytes
    HANDLE = enum.auto()
    CALLBACK = enum.auto()
    TABLE = enum.auto()  # a pointer to text, handles or pointers
    UNKNOWN = enum.auto()


@dataclass(frozen=True)
class Passed:
    """A C type, as a declaration would take it."""

    form: Form
    name: str  # of the type, or for TEXT and POINTER, of the element
    written: str  # as in the header, with an array as a pointer
    synonyms: frozenset[str] = frozenset()  # what a rule's `type` may say, each as `type_key` gives it
    const: bool = False  # what it points to
    dimensions: tuple[str | None, ...] = ()  # of an array parameter; None for one that is not stated
    is_declared: bool = True  # else it lacks its entry of `types`
    is_integer: bool = False  # it, or its element
    is_struct: bool = False
    is_narrow: bool = False  # its element is a byte, so it is hardly ever one value
    inner: Passed | None = None  # of a TABLE
    has_userdata: bool = False  # a CALLBACK gets a context back

    @property
    def is_memory(self) -> bool:
        return self.form in (Form.TEXT, Form.POINTER)

    @property
    def has_length(self) -> bool:
        return self.is_memory or self.form is Form.TABLE

    @property
    def element(self) -> str:
        return qualified(self.name, self.const)

    @property
    def is_bytes(self) -> bool:
        return self.is_memory and self.name in ("void", "char")


@dataclass(eq=False)
class Parameter:
    name: str
    passed: Passed
    is_named: bool = True
    shape: str | None = None
    direction: Direction | None = None
    nullable: bool | None = None
    pointers_beside: Sequence[str] = ()  # the names of its function's pointers

    def __str__(self) -> str:
        return f"{self.passed.written} {self.name}"


@dataclass
class Prototype:
    name: str  # as a C program writes it
    cname: str  # once macros have renamed it
    doc: str
    result: Passed
    parameters: list[Parameter]
    is_variadic: bool = False
    doubt: str | None = None  # a question that only a whole list of arguments can answer
    deprecation: str | None = None  # the message, which may be empty
    allocates: bool = False
    deallocator: str | None = None
    body_does: dict[str, Direction] = field(default_factory=dict)  # by parameter: what a source seems to do with it
    body_uses_one: set[str] = field(default_factory=set)  # those that it only ever writes as `*x`

    def __post_init__(self) -> None:
        pointers = [parameter.name for parameter in self.parameters if parameter.passed.has_length]
        for parameter in self.parameters:
            parameter.pointers_beside = pointers

    @property
    def names(self) -> tuple[str, str]:
        return self.name, self.cname
