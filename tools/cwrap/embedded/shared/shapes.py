"""Checks the shapes of a call and computes those of its results, while a framework traces and no kernel runs.

Each overload has a generated shape function (see targets/frameworks/shapes.py), which is written in terms of this file:

    def shapes_matvec(call):
        view_a = call.view("a")
        view_x = call.view("x")
        call.expect(view_x, 0, view_a.shape[1])
        return {"y": [view_a.shape[0]]}

Any length may be a symbol, so every comparison goes through conditions.py. The messages are those of the C++.
"""

from __future__ import annotations

import enum
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from .conditions import TRACER, holds, may_hold
from .dtypes import FLOAT4_PAIRS, dtype_name, packed_bits
from .flattening import flattened, item_names
from .plan import Arguments, Overload, Parameter, Result


def divide(a: Any, b: Any) -> Any:
    """C's division, which rounds towards zero, where Python's rounds down."""
    if not holds(b != 0):
        raise ValueError("a dimension divides by zero")
    if may_hold(a >= 0) and may_hold(a < 0):  # its sign depends on data, and one of these two terms is zero
        return _divide_positive(largest(a, 0), b) - _divide_positive(largest(-a, 0), b)
    return _divide_positive(a, b) if a >= 0 else -_divide_positive(-a, b)


def _divide_positive(a: Any, b: Any) -> Any:
    return a // b if holds(b > 0) else -(a // -b)


def divide_up(a: Any, b: Any) -> Any:
    """`ceil_div`. Tracers simplify `(a + b - 1) // b` better than they do `-(-a // b)`."""
    if not holds(b != 0):
        raise ValueError("a dimension divides by zero")
    return (a + b - 1) // b if holds(b > 0) else (-a - b - 1) // -b


def remainder(a: Any, b: Any) -> Any:
    return a - divide(a, b) * b


def smallest(*lengths: Any) -> Any:
    return functools.reduce(TRACER["min"], lengths)


def largest(*lengths: Any) -> Any:
    return functools.reduce(TRACER["max"], lengths)


def are_equal(shape: Sequence[Any], other: Sequence[Any]) -> bool:
    return len(shape) == len(other) and all(holds(a == b) for a, b in zip(shape, other, strict=True))


class View:
    """An array's shape as C sees it, with the attributes of the C++ `view_x`.

    It counts elements, so for packed numbers and for structs it differs from the shape of the framework's bytes.
    For the operand of a loop, `shape` is that of one element, `leading` has the loop's axes, and `whole_shape` both.
    """

    def __init__(self, parameter: Parameter, array: Any, or_zeros: list[Any] | None = None) -> None:
        self.parameter, self.given = parameter, hasattr(array, "shape")
        self.fixed_rank = len(parameter.shape) - parameter.batched
        self.shape = list(array.shape) if self.given else or_zeros or [0] * self.fixed_rank
        is_packed = self.given and dtype_name(array) in ("uint8", FLOAT4_PAIRS)
        self.bits = packed_bits(parameter.dtype) if is_packed else 0
        if self.given and parameter.dtype == "bytes":
            self.shape = [math.prod(self.shape) * array.dtype.itemsize]
        elif self.given and parameter.record:
            self.shape = self.shape[:-1]
        elif self.bits and self.shape:
            self.shape[-1] = self.shape[-1] * 8 // self.bits
        self.whole_shape, self.leading = self.shape, list[Any]()
        if parameter.looped and len(self.shape) > self.fixed_rank:
            count = len(self.shape) - self.fixed_rank
            self.leading, self.shape = self.shape[:count], self.shape[count:]
        self.ndim = len(self.shape)
        self.batch_shape = self.shape[: self.ndim - self.fixed_rank]
        self.size, self.batch = math.prod(self.shape), math.prod(self.batch_shape)
        if not self.given and or_zeros is None:  # even where its declared shape is only `...`
            self.size = 0


class Listed:
    """A list, with the attributes of its C++ view. Its items are numbers, or Views."""

    def __init__(self, name: str, items: list[Any], given: bool = True) -> None:
        self.name, self.items, self.given = name, items, given
        self.size, self.shape, self.ndim = len(items), [len(items)], 1


class Shapes:
    """The `call` of a generated shape function. The methods that start with `expect` raise if a shape is wrong."""

    def __init__(self, overload: Overload, arguments: Arguments, forced: str = "") -> None:
        """The output named `forced` gets its whole shape, even if its `when` is false."""
        self.forced, self.absent = forced, set[str]()
        self.overload, self.arguments = flattened(overload, arguments)
        self.parameters = {parameter.name: parameter for parameter in self.overload.parameters}

    def fail(self, message: str) -> ValueError:
        return ValueError(f"{self.overload.name}(): {message}")

    def wrong_shape(self, view: View, axis: int = 0, length: Any = None, remark: str = "") -> ValueError:
        expected = list(view.parameter.shape)
        if view.parameter.looped:  # its shape starts with the loop's `...`
            axis += 1
        if length is not None and not expected[axis].isdigit():
            expected[axis] += f"={length}"
        text = f"{expected[0]}," if len(expected) == 1 else ", ".join(expected)
        return self.fail(f"{view.parameter.name} has shape {tuple(view.whole_shape)}, expected ({text}){remark}")

    def view(self, name: str, or_zeros: list[Any] | None = None) -> View:
        """`or_zeros` is the shape of an array that is allocated when it is left out."""
        view = View(self.parameters[name], self.arguments[name], or_zeros)
        size = view.parameter.record
        if view.given and size and not are_equal(self.arguments[name].shape[-1:], [size]):
            shape = tuple(self.arguments[name].shape)
            raise self.fail(f"{name} must have a last dimension of {size}, the bytes of a struct, got shape {shape}")
        if view.ndim < view.fixed_rank or (view.ndim > view.fixed_rank and not view.parameter.batched):
            raise self.wrong_shape(view)
        if view.given and len(view.whole_shape) > 1:
            self.packed_length(name, view.parameter.dtype, view.whole_shape)
        return view

    def number(self, name: str) -> Any:
        """A scalar's value as C has it."""
        parameter, value = self.parameters[name], self.arguments[name]
        if parameter.enum:
            members = parameter.enum.__members__
            # A member whose name is one of Python's keywords has a trailing underscore.
            words = [word if word in members else f"{word}_" for word in value.split("|") if word]
            if not all(word in members for word in words):
                raise self.fail(f"{name} must be one of {list(members)}, got {value!r}")
            # Flags arrive as "A|B". The set drops a repeated one, so that the sum is their OR.
            return sum({members[word].value for word in words})
        if parameter.kind == "char":
            return ord(value)
        if getattr(value, "ndim", 0):  # as JAX gets an integer of 2**63 or more
            value = value[0]
        return int(value) if hasattr(value, "dtype") else value

    def listed(self, name: str) -> Listed:
        read = self.view if self.parameters[name].item.kind == "array" else self.number
        return Listed(name, [read(item) for item in item_names(name, self.arguments)], self.arguments[name] is not None)

    def made_list(self, name: str, items: list[Any]) -> Listed:
        """A list that Python does not pass, such as the lengths of another list's arrays."""
        return Listed(name, items)

    def expect_items(self, listed: Listed, count: Any) -> None:
        if listed.given and not holds(listed.size == count):
            declared = self.parameters[listed.name].shape[0] if listed.name in self.parameters else "0"
            expected = count if declared.isdigit() else f"{declared}={count}"
            raise self.fail(f"{listed.name} has {listed.size} item{'s' * (listed.size != 1)}, expected {expected}")

    def for_items(self, visit: Callable[..., Any], *lists: Listed) -> list[Any]:
        """Calls `visit` with the first item of each list, then with the second, and so on."""
        if not all(listed.given for listed in lists):
            return []
        for other in lists[1:]:
            self.expect_items(lists[0], other.size)
        return [visit(*items) for items in zip(*(listed.items for listed in lists), strict=True)]

    def item_of(self, listed: Listed, position: Any) -> Any:
        if not 0 <= position < listed.size:
            raise IndexError(f"{self.overload.name}(): {listed.name} has no item {position}")
        return listed.items[position]

    def makes(self, name: str, condition: Any) -> bool:
        """Whether the call has this output or scratch array, whose `when` is `condition`."""
        if condition or name == self.forced:
            return True
        self.absent.add(name)
        return False

    def constant(self, value: Any) -> Any:
        return value.value if isinstance(value, enum.Enum) else value

    def length_of(self, view: View, axis: Any) -> Any:
        if not 0 <= axis < view.ndim:
            raise IndexError(f"{self.overload.name}(): {view.parameter.name} has no axis {axis}")
        return view.shape[axis]

    def solve(self, view: View, axis: int, factor: Any, offset: Any) -> Any:
        """The `n` of an axis that is declared as `factor * n + offset`."""
        value = (view.shape[axis] - offset) // factor if may_hold(factor != 0) else 0
        if not holds(value >= 0):
            raise self.wrong_shape(view)
        return value

    def expect(self, view: View, axis: int, length: Any) -> None:
        actual = view.shape[axis]
        if view.bits and view.ndim == 1:  # the last byte may have bits to spare
            if not holds((actual * view.bits + 7) // 8 == (length * view.bits + 7) // 8):
                raise self.wrong_shape(view, axis, length, f", counted in {view.bits}-bit elements")
        elif view.given and not holds(actual == length):
            raise self.wrong_shape(view, axis, length)

    def expect_at_least(self, view: View, axis: int, length: Any) -> None:
        if view.given and not holds(view.shape[axis] >= length):
            along = f" along axis {axis}" if view.ndim > 1 else ""
            raise self.wrong_shape(view, remark=f", so at least {length}{along}")

    def expect_batch(self, view: View, like: View) -> None:
        if view.given and not are_equal(view.batch_shape, like.batch_shape):
            raise self.wrong_shape(view, remark=f" where ... is {tuple(like.batch_shape)}, as in {like.parameter.name}")

    def broadcast(self) -> list[Any]:
        """The shape that a loop goes through, by NumPy's rule. It is empty for a function without `vectorize`."""
        views = [self.view(parameter.name) for parameter in self.overload.parameters if parameter.looped]
        shape: list[Any] = []
        for axis in range(-max([len(view.leading) for view in views], default=0), 0):
            spanning = [view for view in views if len(view.leading) >= -axis and may_hold(view.leading[axis] != 1)]
            for other in spanning[1:]:
                if not holds(other.leading[axis] == spanning[0].leading[axis]):
                    both = (
                        f"{view.parameter.name} of shape {tuple(view.whole_shape)}" for view in (spanning[0], other)
                    )
                    raise self.fail(f"{' and '.join(both)} do not broadcast")
            shape.append(spanning[0].leading[axis] if spanning else 1)
        for view in views:
            if view.given and view.parameter.in_place and not are_equal(view.leading, shape):
                problem = f"its shape must start with the broadcast shape {tuple(shape)}, got {tuple(view.whole_shape)}"
                raise self.fail(f"{view.parameter.name} is written in place, so {problem}")
        return shape

    def packed_length(self, name: str, dtype: str, shape: Sequence[Any]) -> Any:
        """The length of the last axis as it is stored, which for packed numbers is in bytes."""
        bits = packed_bits(dtype)
        if bits and len(shape) > 1 and not holds(shape[-1] * bits % 8 == 0):
            raise self.fail(f"a row of {name} must fill whole bytes, got {shape[-1]} elements of {bits} bits")
        return (shape[-1] * bits + 7) // 8 if bits else shape[-1]

    def stored_shape(self, result: Result, shape: list[Any] | None, leading: list[Any]) -> tuple[Any, ...]:
        """The shape of the framework's array for a result, from the `shape` that C sees and the loop's `leading`."""
        is_gathered = self.overload.has_loop and result.batched
        if shape is None:  # the shape function gives none for a scalar, or for an argument that comes back
            is_scalar = len(result.shape) == (1 if is_gathered else 0)
            shape = [] if is_scalar else self.view(result.name).shape
        shape = [*(leading if is_gathered else ()), *shape, *([result.record] if result.record else ())]
        for length in shape:
            if not holds(length >= 0):
                raise self.fail(f"a dimension of {result.name} must not be negative, got {length}")
        return (*shape[:-1], self.packed_length(result.name, result.dtype, shape)) if shape else ()


def planned_results(overload: Overload, arguments: Arguments, forced: str = "") -> list[tuple[Result, tuple[Any, ...]]]:
    """Checks the arguments' shapes. Returns each result, and then each scratch array, with the shape to allocate.

    One whose `when` is false is replaced by its placeholder, unless its name is `forced`.
    """
    call = Shapes(overload, arguments, forced)
    computed = overload.shapes(call)
    leading = call.broadcast()
    planned = []
    for position, result in enumerate((*overload.results, *overload.scratch)):
        if result.name in call.absent:
            planned.append((result.placeholder(), tuple(computed.get(result.name, [0]))))
            continue
        shape = call.stored_shape(result, computed.get(result.name), leading)
        if result.skippable and overload.skips(position, arguments):  # it keeps its `...`, so that vmap can map it
            shape = (*shape[: len(shape) - result.fixed_rank], 0)
        planned.append((result, shape))
    return planned
