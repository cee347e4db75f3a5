"""What a statement does to the dimensions, so that a framework can do the same in Python while it traces."""

from __future__ import annotations

from dataclasses import dataclass

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Axis, Inference
from cwrap.model.shapes import Expression


@dataclass(frozen=True, slots=True)
class Infer:
    inference: Inference


@dataclass(frozen=True, slots=True)
class ExpectBatch:
    array: Binding
    like: Binding  # these are two arrays, or two lists of them


@dataclass(frozen=True, slots=True)
class ExpectAxis:
    axis: Axis


@dataclass(frozen=True, slots=True)
class Require:
    """A plugin's check."""

    condition: Expression
    error: str
    texts: tuple[str, ...]  # the message, with a value between each two
    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Compute:
    """The first value of an argument with `value`."""

    binding: Binding


@dataclass(frozen=True, slots=True)
class Assign:
    binding: Binding
    expression: Expression


@dataclass(frozen=True, slots=True)
class Allocate:
    array: Binding


Step = Infer | ExpectBatch | ExpectAxis | Require | Compute | Assign | Allocate
