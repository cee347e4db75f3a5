"""Binding: what the analysis finds out about one declared argument."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple

from cwrap.analysis.kind import ArrayType, Kind
from cwrap.model.nodes import Argument
from cwrap.model.scalars import Scalar
from cwrap.model.shapes import Expression


class Role(enum.Enum):
    """Where an argument's value comes from."""

    INPUT = "the caller"
    SELF = "the method's object"
    INFERRED = "an array's shape"
    COMPUTED = "its `value`"
    OUTPUT = "the kernel"
    WORKSPACE = "scratch memory"


class Passing(NamedTuple):
    """What C gets for an argument."""

    by_address: bool = False
    instead: str | None = None  # the text of `pass`; empty if C gets nothing


class Default(NamedTuple):
    text: str  # as declared
    literal: str | None  # in Python; None if only C++ can compute it

    @property
    def is_none(self) -> bool:
        return self.literal == "None"


class Binding(NamedTuple):
    """One declared argument."""

    name: str  # in Python
    variable: str  # arg_x
    argument: Argument
    role: Role
    kind: Kind
    passing: Passing
    nullable: bool = False
    default: Default | None = None
    keyword_only: bool = False
    positional_only: bool = False
    inferred: bool = False  # it names a dimension of an input array
    formula: Expression | None = None  # its `value` or default, where that is integer arithmetic
    consumed: bool = False  # C takes it over
    slot: int | None = None  # its position among the parameters, and then among what the wrapper makes
    looped: bool = False  # under `vectorize`, each element has its own
    skippable: bool = False  # a gradient for which C gets a null pointer unless it is needed

    @property
    def stem(self) -> str:
        """The `x` of `arg_x`."""
        return self.argument.stem

    @property
    def view(self) -> str:
        return f"view_{self.argument.stem}" if self.kind.array or self.kind.listed else ""

    @property
    def array(self) -> ArrayType | None:
        return self.kind.array

    @property
    def item(self) -> Kind:
        """The kind of each of a list's items; of anything else, its own."""
        return self.kind.listed.item if self.kind.listed else self.kind

    @property
    def is_on_gpu(self) -> bool:
        return self.item.is_on_gpu

    @property
    def is_traced(self) -> bool:
        """What a loop goes through is an array anyway."""
        return self.kind.is_traced and not self.looped

    @property
    def integer(self) -> Scalar | None:
        number = self.kind.number
        return number if number and number.is_integer else None

    @property
    def is_real(self) -> bool:
        return self.kind.number is not None and self.kind.number.kind in ("float", "complex")

    @property
    def is_given(self) -> bool:
        return self.role is Role.INPUT or self.role is Role.SELF

    @property
    def in_place(self) -> bool:
        """Whether the kernel writes to the caller's own array."""
        array = self.kind.array
        return self.role is Role.INPUT and array is not None and array.writable and not array.copies

    @property
    def items_in_place(self) -> bool:
        """The same, for the arrays of a list."""
        array = self.item.array
        return self.kind.listed is not None and array is not None and array.writable and not array.copies

    @property
    def may_be_in_place(self) -> bool:
        """Also under `copy: if_needed`."""
        array = self.kind.array
        return self.in_place or (array is not None and array.copies_if is not None)

    @property
    def defaults_to_zeros(self) -> bool:
        return self.kind.array is not None and self.kind.array.defaults_to_zeros

    @property
    def may_be_null(self) -> bool:
        """Whether C may get a null pointer for it."""
        return (self.nullable and not self.defaults_to_zeros) or self.skippable

    @property
    def summary(self) -> str:
        """Its type in comments and messages."""
        element = self.kind.element if self.looped else None
        if element is None:
            return self.kind.summary
        return f"{element.dtype}[{', '.join(['...', *(self.array.shape.parts if self.array else ())])}]"

    @property
    def from_out(self) -> bool:
        """Whether `out=` can supply it."""
        return self.role is Role.OUTPUT and (self.kind.array is not None or self.kind.allocates or self.looped)


Bindings = Mapping[str, Binding]  # by declared name, in C's order
