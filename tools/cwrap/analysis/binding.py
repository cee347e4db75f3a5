"""Binding: what the analysis finds out about one declared argument.

An `Argument` has what the file says, such as `int n`. Its Binding adds what follows from the whole declaration: that
the variable is `arg_n`, and that an array's shape gives its value. Each step of the analysis returns revised copies.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from cwrap.model.location import Location
from cwrap.model.nodes import Argument
from cwrap.model.shapes import Expression
from cwrap.types.arrays import ArrayType
from cwrap.types.base import ValueType, ViewedType
from cwrap.types.compounds import ListType, OptionalType
from cwrap.types.descriptors import Descriptor
from cwrap.types.has_type import HasType
from cwrap.types.traced import GpuNumberType, TracedType


class Role(enum.Enum):
    """Where an argument's value comes from. Error messages quote the values."""

    INPUT = "the caller"
    SELF = "the method's object"
    INFERRED = "an array's shape"
    COMPUTED = "its `value`"
    OUTPUT = "the kernel"
    WORKSPACE = "scratch memory"
    FILLED = "its fields"


class Passing(NamedTuple):
    """What C is called with for an argument. By default, that is its variable."""

    by_address: bool = False
    instead: str | None = None  # the C++ of the key `pass`; empty if C gets nothing


class Default(NamedTuple):
    """The key `default` of one argument."""

    text: str  # as it was declared
    literal: str | None  # as a Python literal, or None if only C++ can compute it
    inits: tuple[str, ...] = ()  # if there is no such key: the `init` functions that have set the member in `text`

    @property
    def is_none(self) -> bool:
        return self.literal == "None"


class Condition(NamedTuple):
    """The key `when` of an output or a workspace. See optional_outputs.py."""

    text: str  # as it was declared
    expression: Expression
    at: Location

    def is_same_as(self, other: Condition | None) -> bool:
        return other is not None and other.expression == self.expression


@dataclass(frozen=True, slots=True)
class Binding(HasType):
    """One declared argument, bound to a type, a role and a variable of the wrapper."""

    name: str  # in Python
    variable: str  # in C++, such as arg_x
    argument: Argument
    role: Role
    type: ValueType
    passing: Passing
    nullable: bool = False  # Python may pass None
    default: Default | None = None
    keyword_only: bool = False
    positional_only: bool = False
    inferred: bool = False  # the shape of an input array gives its first value
    formula: Expression | None = None  # its `value` or default as a tree, if that is integer arithmetic
    slot: int | None = None  # its position in `call`: parameters first, then parts, then what the wrapper allocates
    looped: bool = False  # under `vectorize`, each element of the loop has its own
    skippable: bool = False  # it is a gradient, and C gets a null pointer unless somebody needs it
    when: Condition | None = None  # where this is false, C gets a null pointer and Python gets None
    differentiable: bool = True  # False if the declaration says that it takes no part in differentiation

    @property
    def stem(self) -> str:
        """The `x` of `arg_x`."""
        return self.argument.stem

    @property
    def view(self) -> str:
        """The variable with the lengths of an array or a list, such as view_x. Empty for any other argument."""
        return f"view_{self.argument.stem}" if isinstance(self.type, ViewedType) else ""

    @property
    def when_variable(self) -> str:
        """The variable that says whether its `when` holds, such as when_x. Empty if it has no such key."""
        return f"when_{self.argument.stem}" if self.when else ""

    @property
    def given_flag(self) -> str:
        """For an array or a list: the name that stands, in a condition's tree, for whether it is not None."""
        return f"{self.view}?"

    @property
    def slot_in_cpp(self) -> str:
        return "cwrap::self" if self.role is Role.SELF else str(self.slot)

    @property
    def accepted(self) -> ValueType:
        """The type of what Python may pass."""
        return OptionalType(self.type) if self.nullable and not self.type.reads_none else self.type

    @property
    def item(self) -> Binding:
        """For a list, this binding as if it were one of the items. Any other argument is its own item."""
        return replace(self, type=self.type.item) if isinstance(self.type, ListType) else self

    @property
    def is_given(self) -> bool:
        """Whether the caller gives it."""
        return self.role is Role.INPUT or self.role is Role.SELF

    @property
    def is_parameter(self) -> bool:
        """Whether the caller gives it on its own, and not as `self` or as a part of another argument."""
        return self.role is Role.INPUT and not self.argument.part_of

    @property
    def descriptor(self) -> Descriptor | None:
        """What C gets in place of the array, or of each array in the list."""
        array = self.listed.item if self.listed else self.type
        return array.descriptor if isinstance(array, ArrayType) else None

    @property
    def consumed(self) -> bool:
        """Whether it is a handle that C takes over."""
        return self.handle is not None and self.handle.is_consumed

    @property
    def is_on_gpu(self) -> bool:
        """Whether C gets an address in a GPU's memory for it, or for each of its items."""
        item = self.item.type
        return isinstance(item, GpuNumberType) or (isinstance(item, ArrayType) and item.is_on_gpu)

    @property
    def is_traced(self) -> bool:
        """Whether it is a number that a framework passes as an array of rank 0. In a loop it is any array anyway."""
        return isinstance(self.type, TracedType | GpuNumberType) and self.type.arrives_as_array and not self.looped

    @property
    def in_place(self) -> bool:
        """Whether the kernel writes to the caller's own array."""
        array = self.array
        return self.role is Role.INPUT and array is not None and array.writable and not array.copies

    @property
    def items_in_place(self) -> bool:
        """Whether the kernel writes to the caller's own arrays in a list."""
        return self.listed is not None and self.item.in_place

    @property
    def may_be_in_place(self) -> bool:
        """Like `in_place`, but also true for an array that is copied only on a condition."""
        return self.in_place or (self.array is not None and self.array.copies_if is not None)

    @property
    def defaults_to_zeros(self) -> bool:
        return self.array is not None and self.array.defaults_to_zeros

    @property
    def may_be_null(self) -> bool:
        """Whether C may get a null pointer for it."""
        return (self.nullable and not self.defaults_to_zeros) or self.skippable or self.when is not None

    @property
    def from_out(self) -> bool:
        """Whether it is an output that the caller can supply with `out=`."""
        return self.role is Role.OUTPUT and (self.looped or self.type.can_be_supplied)

    @property
    def summary(self) -> str:
        """Its type, for comments and messages. In a loop, the caller passes an array of such values."""
        element = self.element if self.looped else None
        if element is None:
            return self.type.summary
        return f"{element.dtype}[{', '.join(['...', *(self.array.shape.parts if self.array else ())])}]"


Bindings = Mapping[str, Binding]  # by the declared name, in C's order
