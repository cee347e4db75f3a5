"""What a statement does to the dimensions.

JAX and PyTorch must know the shapes of the results before a kernel runs, and so cannot ask its C++. Each statement that
infers, checks or changes a dimension carries one of these steps. targets/frameworks prints them as Python, in the same
order as the C++.
"""

from __future__ import annotations

from dataclasses import dataclass

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Axis, Inference
from cwrap.model.shapes import Expression


@dataclass(frozen=True, slots=True)
class Infer:
    """Takes a dimension from the shape of an input."""

    inference: Inference


@dataclass(frozen=True, slots=True)
class ExpectBatch:
    """Checks that two arrays, or the arrays of two lists, have the same `...`."""

    array: Binding
    like: Binding


@dataclass(frozen=True, slots=True)
class ExpectAxis:
    """Checks the length of an axis."""

    axis: Axis


@dataclass(frozen=True, slots=True)
class Require:
    """Raises unless a condition holds. It comes from a plugin's `wrapper.check`."""

    condition: Expression
    error: str
    texts: tuple[str, ...]  # the message, with a value between each two
    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Compute:
    """Gives an argument with `value` its first value."""

    binding: Binding


@dataclass(frozen=True, slots=True)
class Assign:
    """Changes a number. It comes from a plugin's `wrapper.assign`."""

    binding: Binding
    expression: Expression


@dataclass(frozen=True, slots=True)
class Decide:
    """Evaluates the `when` of an output or a workspace."""

    binding: Binding


@dataclass(frozen=True, slots=True)
class Allocate:
    """Makes an output or a workspace of its declared shape."""

    array: Binding


Step = Infer | ExpectBatch | ExpectAxis | Require | Compute | Assign | Decide | Allocate
