"""Kind: all that cwrap knows of one kind of argument, such as a number, text, an array or a handle."""

from __future__ import annotations

import abc
import enum
from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal, NamedTuple

from cwrap.model.location import is_quoted
from cwrap.model.scalars import DTYPES, Scalar
from cwrap.model.shapes import Expression, Shape

if TYPE_CHECKING:
    from cwrap.analysis.binding import Binding
    from cwrap.analysis.interface import Result
    from cwrap.analysis.signature import Signature

NULL_WORDS = ("NULL", "nullptr", "None", "null", "~")


def is_null_word(text: str) -> bool:
    return text in NULL_WORDS and not is_quoted(text)


class Spellings(NamedTuple):
    """A default in both languages."""

    cpp: str
    python: str | None = None  # a literal; None if only C++ can compute it


class Class(NamedTuple):
    """A Python class that can have methods."""

    name: str
    is_handle: bool  # else pybind11 has bound it
    cpp_class: str = ""  # for pybind11


class Device(enum.Enum):
    """Where a function runs, or where an array's memory is."""

    CPU = "cpu"
    CUDA = "cuda"


class Travel(NamedTuple):
    """How a value crosses into a framework's kernel, where there are no Python objects."""

    form: Literal["array", "bool", "int", "float", "complex", "str", "char", "enum"]
    scalar: Scalar | None = None  # its number, or an array's element


class ArrayType(NamedTuple):
    element: Scalar
    shape: Shape
    writable: bool  # by the kernel
    layout: str = "C"
    converts: bool = False  # other dtypes and layouts are copied in
    copies: bool = False  # the kernel gets a private copy
    zeroed: bool = True
    device: Device = Device.CPU
    copies_if: str | None = None  # C++; where it is false, an array that fits is written in place
    defaults_to_zeros: bool = False
    alignment: int = 1

    @property
    def is_fortran(self) -> bool:
        return self.layout in ("F", "F_padded")


class ListType(NamedTuple):
    item: Kind
    length: Expression
    text: str  # the length, as declared


class Kind(abc.ABC):
    """Analysis reads the attributes and calls `default`; plugins and targets call the rest."""

    cpp: str  # the type of its variable
    number: Scalar | None = None  # set for a number, which arrays can also hold
    record: Scalar | None = None  # set for a struct that arrays can hold
    array: ArrayType | None = None
    listed: ListType | None = None
    enum: str | None = None  # the name of its Python class
    owner: Class | None = None
    travel: Travel | None = None  # None: it exists only as a Python object
    free: str | None = None  # the C function that frees one
    written = ""  # C++ of the user's that its code to read holds
    also_written = ""  # any other that may reach a wrapper
    headers: tuple[str, ...] = ()
    allocates = False  # as an output it is a Python object that `out=` may supply
    by_address = False  # `T*` means a T whose address is passed
    can_be_null = False
    holds_gil = False  # a kernel that takes it may rely on the GIL
    may_be_number = False  # C may convert it, and change its value
    points_to_host = False  # its value is, or has in it, an address in the host's memory
    calls_python = False  # C may run Python code through it
    is_traced = False  # a framework passes this number as an array of rank 0
    is_on_gpu = False  # C gets an address there
    needs_cuda = False  # as a result it is CUDA's status, which Python never gets

    @property
    def can_be_kept(self) -> bool:
        """Whether what C gets stays valid for as long as the Python object lives."""
        return self.can_be_null or self.owner is not None

    @property
    def element(self) -> Scalar | None:
        """What an array holds in which each element has one of these."""
        scalar = self.record or (self.travel.scalar if self.travel else None)
        return DTYPES[f"{scalar.kind}8"] if scalar and scalar.is_packed and not self.array else scalar

    def with_storage(self) -> Kind | None:
        """For a pointer, the kind of an output whose pointee the wrapper allocates."""
        return None

    def is_borrowed(self, has_free: bool) -> bool:
        """Whether a result stays C's, where the declaration does not say."""
        return False

    # Describing.

    @property
    def annotation(self) -> str:
        """What a stub accepts."""
        return "typing.Any"

    @property
    def result_annotation(self) -> str:
        return self.annotation

    @property
    def summary(self) -> str:
        """The type in comments and messages."""
        return self.result_annotation

    @property
    def identity(self) -> Hashable:
        """Equal for kinds that accept the same objects equally well."""
        return self.cpp

    # Matching and reading. A `slot` is the C++ for a position in `call`.

    @abc.abstractmethod
    def match(self, slot: str) -> str:
        """A cwrap::Match that says how well the argument suits, for choosing among overloads."""

    @abc.abstractmethod
    def default(self, text: str) -> Spellings: ...

    @abc.abstractmethod
    def read(self, slot: str) -> str:
        """An expression for the argument's value."""

    @abc.abstractmethod
    def unpack(self, binding: Binding, default: str | None) -> str:
        """The statements that declare an input's variable. `default` is C++."""

    @abc.abstractmethod
    def narrowed(self, value: str, name: str) -> str:
        """An expression that somebody wrote as this kind, checked if it may not fit. `name` is for the error."""

    @abc.abstractmethod
    def computed(self, binding: Binding, value: str) -> str:
        """The statement that declares the variable of an argument with `value`."""

    @abc.abstractmethod
    def object(self, binding: Binding) -> str | None:
        """The argument's PyObject*, if it has one."""

    @abc.abstractmethod
    def passed(self, binding: Binding) -> str:
        """Its text in the call."""

    @abc.abstractmethod
    def respelled(self, binding: Binding) -> str:
        """The same, for a parameter that may spell the type in another way."""

    # Returning.

    @abc.abstractmethod
    def received(self, is_returned: bool) -> str:
        """The function that makes this type of what C returns; empty if it needs none."""

    @abc.abstractmethod
    def pack(self, value: str) -> str:
        """A new reference for a C++ value."""

    @abc.abstractmethod
    def pack_result(self, result: Result, signature: Signature) -> str:
        """A new reference for one of a function's results."""

    @abc.abstractmethod
    def travelling(self, value: str) -> str:
        """A C++ value as the number that it travels as."""

    @abc.abstractmethod
    def pack_travelled(self, number: str) -> str:
        """A new reference for the value that travels as `number`. Empty if that is the number itself."""
