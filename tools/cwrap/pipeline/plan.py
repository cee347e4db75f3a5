"""The parts of a wrapper's plan, which built-in plugins fill in and targets read."""

from __future__ import annotations

import enum
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cwrap.model.location import Location
from cwrap.model.nodes import Argument
from cwrap.model.scalars import Scalar
from cwrap.model.shapes import Expression, Shape
from cwrap.pipeline.converter import Converter, Default


class Role(enum.Enum):
    """Where an argument's value comes from."""

    INPUT = "the caller"
    SELF = "the method's object"
    INFERRED = "an array's shape"
    COMPUTED = "its `value`"
    OUTPUT = "the kernel"
    WORKSPACE = "scratch memory"


class ArrayType(NamedTuple):
    element: Scalar
    shape: Shape
    layout: str
    writable: bool  # by the kernel
    converts: bool  # other dtypes and layouts are copied in
    copies: bool  # the kernel gets a private copy
    zeroed: bool
    pointer: str  # the C++ type of `arg_x`
    template: str  # the runtime's template arguments: element and rank

    @property
    def summary(self) -> str:
        return f"{self.element.dtype}[{', '.join(self.shape.parts)}]"


@dataclass(slots=True, eq=False)
class Binding:
    """One declared argument."""

    argument: Argument
    name: str  # in Python
    variable: str
    role: Role
    converter: Converter | None  # None for an array, or a computed value of a type that only C++ knows
    array: ArrayType | None
    passed: str  # its text in the call
    view: str = ""
    slot: str = ""  # its entry in the signature, as C++
    object: str | None = None  # C++ for its PyObject*
    nullable: bool = False
    default: Default | None = None
    inferred: bool = False  # it names a dimension of an input array
    expression: Expression | None = None  # its `value`, where that is integer arithmetic
    wraps_by: tuple[Binding, int] | None = None  # for an axis: the array, and what is added to its rank
    attribute: str = ""  # what its declaration starts with

    @property
    def integer(self) -> Scalar | None:
        element = self.converter.element if self.converter else None
        return element if element and element.is_integer else None

    @property
    def is_real(self) -> bool:
        return bool(self.converter and self.converter.element and self.converter.element.kind in ("float", "complex"))

    @property
    def in_place(self) -> bool:
        """Whether the kernel writes to the caller's own array."""
        return self.role is Role.INPUT and self.array is not None and self.array.writable and not self.array.copies


class Parameter(NamedTuple):
    """What Python passes. `binding` is None for `out`."""

    name: str
    binding: Binding | None
    default: str | None  # as Python; "..." where only C++ knows it
    keyword_only: bool
    summary: str
    match: str
    identity: Hashable


class Inference(NamedTuple):
    """A dimension, taken from the first of `sources` that is not None."""

    name: str
    variable: str
    sources: tuple[tuple[Binding, int], ...]  # an array and an axis
    linear: tuple[Expression, Expression] | None = None  # the axis is `factor * name + offset` long


class Passed(NamedTuple):
    """One argument of the C call."""

    text: str
    at: Location
    binding: Binding | None  # None if the declaration wrote the text
    written: str = ""  # that text, as it stands there


class Result(NamedTuple):
    """What the C function returns."""

    cpp: str
    converter: Converter | None
    settings: Mapping[str, Any]
    at: Location


@dataclass(slots=True, eq=False)
class Returned:
    """One value that Python gets back."""

    variable: str
    pack: str  # C++ for a new reference
    converter: Converter | None = None
    array: ArrayType | None = None
    binding: Binding | None = None
    optional: bool = False  # it may be None
    given: bool = False  # it is the very object that the caller passed

    @property
    def summary(self) -> str:
        text = self.array.summary if self.array else self.converter.summary if self.converter else "object"
        return f"{text} | None" if self.optional else text
