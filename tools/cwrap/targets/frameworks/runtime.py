"""Run time, in a generated module: what is known of each function, overloads and shapes.

This file is copied into every jax and torch module, less its imports from cwrap.
"""

from __future__ import annotations

import enum
import functools
import linecache
import math
import numbers
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

REQUIRED = object()
NO_MATCH, OUT_OF_RANGE, PROMOTED, EXACT = range(4)
KINDS = ("bool", "uint", "int", "float", "complex")
Arguments = dict[str, Any]  # by name; `...` stands for a default that only C++ knows


def kind_and_bits(dtype: str) -> tuple[str, int]:
    kind = dtype.rstrip("0123456789")
    return kind.replace("bfloat", "float"), int(dtype[len(kind) :] or 8)


def packed_bits(dtype: str) -> int:
    kind, bits = kind_and_bits(dtype)
    return bits if bits < 8 and kind in ("int", "uint") else 0


def stored_dtype(dtype: str) -> str:
    return "uint8" if dtype == "bytes" or packed_bits(dtype) else dtype


def limits(dtype: str) -> tuple[int, int]:
    kind, bits = kind_and_bits(dtype)
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if kind == "int" else (0, 2**bits - 1)


def casts_safely(source: str, target: str) -> bool:
    """As in cast.h, where the copy is made."""
    (kind, bits), (to_kind, to_bits) = kind_and_bits(source), kind_and_bits(target)
    if kind not in KINDS or to_kind not in KINDS:
        return False
    if packed_bits(target) or kind == "bool":
        return KINDS.index(kind) <= 2
    room = to_bits // 2 if to_kind == "complex" and kind != "complex" else to_bits
    fits = room > bits or (room == bits and kind != to_kind and (kind == "float" or (room == 64 and to_kind != "int")))
    return KINDS.index(kind) <= KINDS.index(to_kind) and fits


def dtype_name(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def divide(a: Any, b: Any) -> Any:
    if b == 0:
        raise ValueError("a dimension divides by zero")
    return a // b if (a >= 0) == (b > 0) else -(-a // b)


def remainder(a: Any, b: Any) -> Any:
    return a - divide(a, b) * b


EXTREMES: dict[str, Any] = {}  # each framework's min and max of two lengths that may be symbolic


def smallest(*lengths: Any) -> Any:
    return functools.reduce(EXTREMES["min"], lengths)


def largest(*lengths: Any) -> Any:
    return functools.reduce(EXTREMES["max"], lengths)


class Parameter(NamedTuple):
    name: str
    kind: str  # array, bool, int, float, complex, str, char or enum
    dtype: str
    default: Any = REQUIRED
    keyword_only: bool = False
    nullable: bool = False
    enum: Any = None
    shape: tuple[str, ...] = ()
    fortran: bool = False
    converts: bool = False
    copies: bool = False
    in_place: bool = False

    @property
    def batched(self) -> bool:
        return self.shape[:1] == ("...",)

    def match(self, value: Any) -> int:
        if value is ... or (value is None and self.nullable):
            return EXACT
        if self.kind == "array":
            return self._match_array(value)
        if self.kind == "enum":
            return EXACT if isinstance(value, self.enum) else PROMOTED if isinstance(value, str) else NO_MATCH
        if self.kind in ("str", "char"):
            return EXACT if isinstance(value, str) and (self.kind == "str" or len(value) == 1) else NO_MATCH
        return self._match_number(value)

    def _match_array(self, value: Any) -> int:
        if isinstance(value, (list, tuple)) or not hasattr(value, "dtype"):
            return PROMOTED if self.converts and isinstance(value, (list, tuple)) else NO_MATCH
        if self.dtype == "bytes" or dtype_name(value) in (self.dtype, stored_dtype(self.dtype)):
            return EXACT
        return PROMOTED if self.converts and casts_safely(dtype_name(value), self.dtype) else NO_MATCH

    def _match_number(self, value: Any) -> int:
        own = number_dtype(value)
        kind = kind_and_bits(own)[0].replace("uint", "int")
        if getattr(value, "requires_grad", False):  # as a plain number it would lose its gradient
            return NO_MATCH
        if kind not in KINDS or KINDS.index(kind) > KINDS.index(self.kind):
            return NO_MATCH
        if self.kind == "int" and isinstance(value, numbers.Integral):
            whole: Any = value  # not int(), which would make torch.compile specialise on it
            low, high = limits(self.dtype)
            if not low <= whole <= high:
                return OUT_OF_RANGE
        return EXACT if own in (self.dtype, self.kind) else PROMOTED

    def member_name(self, value: Any) -> Any:
        """An enum travels as its name."""
        if not isinstance(value, self.enum):
            return value
        name = value.name or ""
        if name.rpartition("|")[2][:1].isdigit() or (value.value and not name):
            raise ValueError(f"{self.name} has bits that no member of {self.enum.__name__} names")
        return name


def number_dtype(value: Any) -> str:
    """A Python int is just "int", since it matches every integer type that holds it."""
    names = {"bool": "bool", "int": "int", "float": "float64", "complex": "complex128", "SymInt": "int"}
    if name := {**names, "SymFloat": "float64", "SymBool": "bool"}.get(type(value).__name__):
        return name
    if hasattr(value, "dtype"):
        return dtype_name(value) if value.shape == () else "array"
    return "int" if hasattr(value, "__index__") else "float64" if isinstance(value, float) else "object"


class Result(NamedTuple):
    name: str
    dtype: str
    shape: tuple[str, ...] = ()  # empty for a scalar
    fortran: bool = False


class Overload(NamedTuple):
    symbol: str
    text: str
    parameters: list[Parameter]
    results: list[Result]  # of the kernel
    returns: list[str]  # what the Python function gives: results and arguments, by name
    shapes: Callable[[Shapes], dict[str, list[Any]]]
    batched: bool
    backward: str | None

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]

    @property
    def arrays(self) -> list[Parameter]:
        return [each for each in self.parameters if each.kind == "array"]

    def bind(self, args: Sequence[Any], kwargs: Arguments) -> Arguments | None:
        positional = [each.name for each in self.parameters if not each.keyword_only]
        given = dict(zip(positional, args, strict=False))
        if len(args) > len(positional) or any(name in given for name in kwargs):
            return None
        given.update(kwargs)
        bound = {each.name: given.pop(each.name, each.default) for each in self.parameters}
        return None if given or any(value is REQUIRED for value in bound.values()) else bound

    def returned(self, arguments: Arguments, results: Sequence[Any]) -> Any:
        known = {**arguments, **dict(zip([each.name for each in self.results], results, strict=False))}
        values = tuple(known[name] for name in self.returns)
        return values[0] if len(values) == 1 else values or None

    def result_shapes(self, arguments: Arguments) -> list[tuple[Any, ...]]:
        """Checks the arrays against each other; gives the shape of each result, as it is stored."""
        call = Shapes(self, arguments)
        computed = self.shapes(call)
        return [call.stored_shape(each, computed.get(each.name)) for each in self.results]


def choose(overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> tuple[Overload, Arguments]:
    """The first exact match, else the first that needs only promotion."""
    best, best_match = None, NO_MATCH
    bound = [(each, arguments) for each in overloads if (arguments := each.bind(args, kwargs)) is not None]
    for overload, arguments in bound:
        match = min([each.match(arguments[each.name]) for each in overload.parameters], default=EXACT)
        if match > best_match:
            best, best_match = (overload, arguments), match
    if best:
        return best
    name = overloads[0].name
    if len(bound) == 1:
        overload, arguments = bound[0]
        wrong = next(each for each in overload.parameters if each.match(arguments[each.name]) == NO_MATCH)
        expected = (
            f"an array of {wrong.dtype}" if wrong.kind == "array" else wrong.enum.__name__ if wrong.enum else wrong.kind
        )
        raise TypeError(f"{name}(): {wrong.name} must be {expected}, got {_describe(arguments[wrong.name])}")
    given = ", ".join([*map(_describe, args), *(f"{key}={_describe(value)}" for key, value in kwargs.items())])
    choices = "".join(f"\n  {each.text}" for each in overloads)
    raise TypeError(f"{name}(): no overload takes ({given}); expected one of:{choices}")


def _describe(value: Any) -> str:
    return f"an array of {dtype_name(value)}" if getattr(value, "ndim", 0) else type(value).__name__


class View:
    """An array's shape in elements, which for packed bytes is not the shape that it has."""

    def __init__(self, parameter: Parameter, array: Any) -> None:
        self.parameter, self.given = parameter, array is not None
        self.fixed = len(parameter.shape) - parameter.batched
        self.shape = list(array.shape) if self.given else [0] * self.fixed
        self.bits = packed_bits(parameter.dtype) if self.given and dtype_name(array) == "uint8" else 0
        if self.given and parameter.dtype == "bytes":
            self.shape = [math.prod(self.shape) * array.dtype.itemsize]
        elif self.bits and self.shape:
            self.shape[-1] = self.shape[-1] * 8 // self.bits
        self.ndim = len(self.shape)
        self.batch_shape = self.shape[: self.ndim - self.fixed]
        self.size, self.batch = math.prod(self.shape), math.prod(self.batch_shape)


class Shapes:
    """`call` in a generated shape function. Lengths may be symbolic."""

    def __init__(self, overload: Overload, arguments: Arguments) -> None:
        self.overload, self.arguments = overload, arguments
        self.parameters = {each.name: each for each in overload.parameters}

    def fail(self, message: str) -> ValueError:
        return ValueError(f"{self.overload.name}(): {message}")

    def wrong_shape(self, view: View, axis: int = 0, length: Any = None, remark: str = "") -> ValueError:
        expected = list(view.parameter.shape)
        if length is not None and not expected[axis].isdigit():
            expected[axis] += f"={length}"
        text = ", ".join(expected) + "," * (len(expected) == 1)
        return self.fail(f"{view.parameter.name} has shape {tuple(view.shape)}, expected ({text}){remark}")

    def view(self, name: str) -> View:
        view = View(self.parameters[name], self.arguments[name])
        if view.ndim < view.fixed or (view.ndim > view.fixed and not view.parameter.batched):
            raise self.wrong_shape(view)
        if view.given and view.ndim > 1:
            self.packed_length(name, view.parameter.dtype, view.shape)
        return view

    def number(self, name: str) -> Any:
        parameter, value = self.parameters[name], self.arguments[name]
        if parameter.enum:
            names = [each if each in parameter.enum.__members__ else f"{each}_" for each in value.split("|") if each]
            if not all(each in parameter.enum.__members__ for each in names):
                raise self.fail(f"{name} must be one of {list(parameter.enum.__members__)}, got {value!r}")
            return sum({parameter.enum[each].value for each in names})
        return ord(value) if isinstance(value, str) else int(value) if hasattr(value, "dtype") else value

    def constant(self, value: Any) -> Any:
        return value.value if isinstance(value, enum.Enum) else value

    def axis(self, name: str, rank: int) -> Any:
        if not -rank <= (axis := self.number(name)) < rank:
            raise IndexError(f"{self.overload.name}(): {name} must be an axis from {-rank} to {rank - 1}, got {axis}")
        return axis % rank

    def solve(self, view: View, axis: int, factor: Any, offset: Any) -> Any:
        value = (view.shape[axis] - offset) // factor if factor != 0 else 0
        if value < 0:
            raise self.wrong_shape(view)
        return value

    def expect(self, view: View, axis: int, length: Any) -> None:
        actual = view.shape[axis]
        if view.bits and view.ndim == 1:  # the last byte may have bits to spare
            if (actual * view.bits + 7) // 8 != (length * view.bits + 7) // 8:
                raise self.wrong_shape(view, axis, length, f", counted in {view.bits}-bit elements")
        elif view.given and actual != length:
            raise self.wrong_shape(view, axis, length)

    def expect_batch(self, view: View, like: View) -> None:
        if view.given and view.batch_shape != like.batch_shape:
            raise self.wrong_shape(view, remark=f" where ... is {tuple(like.batch_shape)}, as in {like.parameter.name}")

    def packed_length(self, name: str, dtype: str, shape: Sequence[Any]) -> Any:
        bits = packed_bits(dtype)
        if bits and len(shape) > 1 and shape[-1] * bits % 8 != 0:
            raise self.fail(f"a row of {name} must fill whole bytes, got {shape[-1]} elements of {bits} bits")
        return (shape[-1] * bits + 7) // 8 if bits else shape[-1]

    def stored_shape(self, result: Result, shape: list[Any] | None) -> tuple[Any, ...]:
        if shape is None:  # a scalar, or an argument that comes back
            shape = self.view(result.name).shape if result.shape else []
        for length in shape:
            if length < 0:
                raise self.fail(f"a dimension of {result.name} must not be negative, got {length}")
        return (*shape[:-1], self.packed_length(result.name, result.dtype, shape)) if shape else ()


class BaseRegistry:
    """The functions of one module. `half` holds the globals of its Python half."""

    def __init__(self, module: ModuleType, namespace: str, kernels: dict[str, Any], half: dict[str, Any]) -> None:
        self.module, self.namespace, self.kernels, self.half = module, namespace, kernels, half
        self.overloads: dict[str, Overload] = {}
        file = f"cwrap:{module.__name__}"
        linecache.cache[file] = (0, None, half["SOURCE"].splitlines(keepends=True), file)  # for tracebacks

    def compiled(self, overloads: list[Overload]) -> list[Overload]:
        """Those that the preprocessor has kept."""
        kept = [each for each in overloads if each.symbol in self.kernels]
        self.overloads.update({each.symbol: each for each in kept})
        return kept

    def export(self, name: str, doc: str | None) -> Callable[[Any], Any]:
        def publish(function: Any) -> Any:
            function.__name__ = function.__qualname__ = name
            function.__module__, function.__doc__ = self.module.__name__, doc
            if any(each.name == name for each in self.overloads.values()):
                setattr(self.module, name, function)
            return function

        return publish

    def gradients(
        self,
        forward: Overload,
        known: Arguments,
        wanted: Sequence[str],
        call: Callable[[Overload, Arguments], Sequence[Any]],
    ) -> Arguments:
        """Runs `backward`. `known` has the arguments, the results, and `grad_<result>` where that is not None."""
        backward = self.backward_of(forward, wanted)
        taken = {each.name for each in backward.parameters}
        for result in forward.results:
            if f"grad_{result.name}" not in taken and known.get(f"grad_{result.name}") is not None:
                raise NotImplementedError(f"{backward.name}() takes no grad_{result.name}, so it would be dropped")
        arguments = {}
        for parameter in backward.parameters:
            value = known.get(parameter.name, parameter.default)
            if parameter.name.startswith("grad_") and parameter.name in known and value is None:
                value = self.zeros_like(known[parameter.name[5:]])
            if parameter.kind == "array" and value is not None and not value.ndim and not parameter.batched:
                value = value.reshape(1)
            arguments[parameter.name] = value
        results = zip(backward.results, call(backward, arguments), strict=False)
        return {each.name[5:]: value for each, value in results if each.name[5:] in wanted}

    def backward_of(self, forward: Overload, wanted: Sequence[str]) -> Overload:
        backward = self.overloads.get(forward.backward or "")
        if backward is None:
            raise NotImplementedError(f"{forward.name}() cannot be differentiated: its declaration has no `backward`")
        for name in wanted:
            if not any(each.name == f"grad_{name}" for each in backward.results):
                raise NotImplementedError(
                    f"{forward.name}() has no gradient for {name}: {backward.name}() gives no grad_{name}"
                )
        return backward

    def zeros_like(self, array: Any) -> Any:
        raise NotImplementedError
