"""What is known of each function, and the choice among its overloads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .dtypes import dtype_name, packed_bits, stored_dtype
from .lists import LISTS, checked_list, item_dtype, leaves
from .numbers import is_pythons_own, match_number, number_dtype, number_kind
from .promotion import rate_operands
from .ratings import (
    ARRAYS,
    AS_ARRAY_LIKE,
    CONVERTED_ARRAYS,
    EXACT,
    ITEMS,
    NARROWED,
    NO_MATCH,
    NUMBERS_AS_ARRAYS,
    OTHER_DEVICE,
    PROMOTED,
    Rating,
    is_better,
    rating_of,
)

SKIPPED = "_skipped"  # the argument with a bit for each `skippable` result that nobody needs
Arguments = dict[str, Any]  # by name; `...` stands for a default that only C++ knows


class REQUIRED:
    """In place of a default. torch.compile 2.10 cannot pass a bare object around."""


def is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))


@dataclass(frozen=True)  # torch.compile 2.10 cannot follow a property of a named tuple
class Parameter:
    name: str
    kind: str  # array, bool, int, float, complex, str, char, enum or list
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
    zeros: bool = False  # it is allocated when it is None
    device: str = ""  # of a tensor, where the function has overloads for a GPU
    on_gpu: bool = False
    record: int = 0  # for structs: the bytes of one, which make a further, last dimension
    looped: bool = False  # its `...` broadcasts
    promotes: bool = False  # it is looped, and has a say among `dtypes`
    traced: bool = False  # it is a number, which travels as an array
    item: Any = None  # of a list, the Parameter for each item

    def item_at(self, position: int) -> Parameter:
        item: Parameter = replace(self.item, name=f"{self.name}[{position}]")
        return item

    @property
    def batched(self) -> bool:
        return self.shape[:1] == ("...",)

    @property
    def fixed(self) -> int:
        """How many of a framework's dimensions follow `...`."""
        return len(self.shape) - self.batched + bool(self.record)

    def match(self, value: Any) -> int:
        if self.is_absent(value):
            return EXACT
        if self.kind == "list":
            return min([self.item.match(each) for each in value], default=EXACT) if is_list(value) else NO_MATCH
        if self.traced:
            match = match_number(value, self.dtype, may_need_gradient=True)
            is_placed = not is_pythons_own(value) and hasattr(getattr(value, "device", None), "type")
            return OTHER_DEVICE if match != NO_MATCH and is_placed and not self.suits_device(value) else match
        if self.kind == "array":
            match = self._match_array(value)
            return OTHER_DEVICE if match != NO_MATCH and not self.suits_device(value) else match
        if self.kind == "enum":
            if isinstance(value, self.enum):
                return EXACT
            return PROMOTED if isinstance(value, str) else NO_MATCH
        if self.kind in ("str", "char"):
            return EXACT if isinstance(value, str) and (self.kind == "str" or len(value) == 1) else NO_MATCH
        return match_number(value, self.dtype)

    def is_absent(self, value: Any) -> bool:
        return value is ... or (value is None and self.nullable)

    def suits_device(self, value: Any) -> bool:
        if not self.device or isinstance(value, LISTS) or not hasattr(getattr(value, "device", None), "type"):
            return self.device != "cuda"
        return value.device.type in (self.device, "meta")

    def _match_array(self, value: Any) -> int:
        if self.looped and self.converts and not packed_bits(self.dtype):
            return rate_operands([value], self.dtype)[0]
        if isinstance(value, LISTS) and self.converts and self.device != "cuda":
            dtype = item_dtype(self.dtype)
            return min([match_number(item, dtype, ITEMS) for item in leaves(value)], default=PROMOTED)
        if is_pythons_own(value) or not hasattr(value, "dtype"):
            if not self.converts or self.on_gpu or self.dtype == "bytes":
                return NO_MATCH
            match = NUMBERS_AS_ARRAYS[self.dtype].get(number_dtype(value), NO_MATCH)
            return AS_ARRAY_LIKE.get(match, match)
        if self.dtype in ("bytes", dtype_name(value)):  # any buffer; or for jnp.int4, bytes that XLA has packed
            return EXACT
        match = (CONVERTED_ARRAYS if self.converts else ARRAYS)[self.dtype].get(dtype_name(value), NO_MATCH)
        return NO_MATCH if self.on_gpu and match in NARROWED else match  # only the CPU can check each value

    def listed(self, function: str, value: Any) -> tuple[list[Any], list[int]]:
        """The items of a list, checked, and its shape."""
        return checked_list(f"{function}(): {self.name}", self.dtype, len(self.shape) - self.batched, value)

    def member_name(self, value: Any) -> Any:
        """An enum travels as its name."""
        if not isinstance(value, self.enum):
            return value
        name = value.name or ""
        if name.rpartition("|")[2][:1].isdigit() or (value.value and not name):
            raise ValueError(f"{self.name} has bits that no member of {self.enum.__name__} names")
        return name


class Result(NamedTuple):
    name: str
    dtype: str
    shape: tuple[str, ...] = ()  # empty for a scalar
    fortran: bool = False
    on_gpu: bool = False
    record: int = 0
    saved: bool = False  # it is only for `backward`, and has no gradient
    skippable: bool = False

    @property
    def fixed(self) -> int:
        return len(self.shape) - (self.shape[:1] == ("...",)) + bool(self.record)


@dataclass(frozen=True)
class Overload:
    symbol: str
    text: str
    parameters: list[Parameter]
    results: list[Result]  # of the kernel
    returns: list[str]  # what the Python function gives: results and arguments, by name
    shapes: Callable[[Any], dict[str, Any]]
    batched: bool = False
    backward: str | None = None
    dimensions: tuple[str, ...] = ()  # those that `backward` takes, and `shapes` also gives
    on_gpu: bool = False
    stateful: bool = False
    autocast: str | None = None
    scratch: tuple[Result, ...] = ()  # more results of the kernel, which nobody gets
    is_flat: bool = False  # see flattening.py

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]

    @property
    def arrays(self) -> list[Parameter]:
        return [each for each in self.parameters if each.kind == "array"]

    @property
    def lists(self) -> list[Parameter]:
        return [each for each in self.parameters if each.kind == "list"]

    @property
    def written_lists(self) -> list[Parameter]:
        return [each for each in self.lists if each.item.in_place]

    def skips(self, position: int, arguments: Arguments) -> bool:
        return self.results[position].skippable and bool(arguments[SKIPPED] >> position & 1)

    @property
    def has_loop(self) -> bool:
        return any([each.looped for each in self.parameters])  # noqa: C419 (torch.compile traces this)

    def rate(self, arguments: Arguments) -> Rating:
        matches = [each.match(arguments[each.name]) for each in self.parameters if not each.promotes]
        promoted = [each for each in self.parameters if each.promotes]
        if not promoted:
            return rating_of(matches)
        values = [arguments[each.name] for each in promoted if not each.is_absent(arguments[each.name])]
        match, cost = rate_operands(values, promoted[0].dtype)
        return rating_of([*matches, match], cost)

    def bind(self, args: Sequence[Any], kwargs: Arguments) -> Arguments | None:
        positional = [each.name for each in self.parameters if not each.keyword_only]
        given = dict(zip(positional, args, strict=False))
        if len(args) > len(positional) or any(name in given for name in kwargs):
            return None
        given.update(kwargs)
        bound = {each.name: given.pop(each.name, each.default) for each in self.parameters}
        return None if given or any(value is REQUIRED for value in bound.values()) else bound

    def returned(self, arguments: Arguments, results: Sequence[Any]) -> Any:
        """Where arrays cannot change, the lists that are written follow the kernel's own `results`."""
        names = [each.name for each in self.results] + [each.name for each in self.written_lists]
        known = {**arguments, **dict(zip(names, results, strict=False))}
        return as_returned([known[name] for name in self.returns])


def as_returned(results: list[Any]) -> Any:
    """A function or an op returns None, one result, or a tuple."""
    return results[0] if len(results) == 1 else tuple(results) or None


def choose(overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> tuple[Overload, Arguments]:
    """The first of those whose worst argument suits best, as Choice in match.h has it."""
    best, best_rating = None, rating_of([NO_MATCH])
    bound = []
    for overload in overloads:  # torch.compile traces this, and cannot follow `:=` in a comprehension
        arguments = overload.bind(args, kwargs)
        if arguments is not None:
            bound.append((overload, arguments))
    for overload, arguments in bound:
        rating = overload.rate(arguments)
        if is_better(rating, best_rating):
            best, best_rating = (overload, arguments), rating
    if best:
        return best
    name = overloads[0].name
    if len(bound) == 1:
        overload, arguments = bound[0]
        wrong = min(overload.parameters, key=lambda each: each.match(arguments[each.name]))
        raise _mismatch(name, wrong, arguments[wrong.name])
    known = [parameter.name for overload in overloads for parameter in overload.parameters]
    for keyword in kwargs:
        if keyword not in known:
            raise TypeError(f"{name}(): got an unexpected keyword argument {keyword!r}")
    given = ", ".join([*map(_describe, args), *(f"{key}={_describe(value)}" for key, value in kwargs.items())])
    choices = "".join(f"\n  {each.text}" for each in overloads)
    raise TypeError(f"{name}(): no overload takes ({given}); expected one of:{choices}")


def _mismatch(function: str, wrong: Parameter, value: Any) -> TypeError:
    if wrong.item and is_list(value):
        position = [wrong.item.match(each) for each in value].index(NO_MATCH)
        return _mismatch(function, wrong.item_at(position), value[position])
    if wrong.converts and isinstance(value, LISTS):
        wrong.listed(function, value)  # raises, and names the item
    expected = wrong.enum.__name__ if wrong.enum else "a list or a tuple" if wrong.item else wrong.kind
    if wrong.traced:
        expected = f"one {number_kind(wrong.dtype)}"
        if not is_pythons_own(value) and hasattr(value, "dtype"):
            got = f"an array of {dtype_name(value)} with shape {tuple(value.shape)}"
            return TypeError(f"{function}(): {wrong.name} must be {expected}, got {got}")
    elif wrong.kind == "array":
        expected = f"an array of {stored_dtype(wrong.dtype)}{' on a GPU' if wrong.device == 'cuda' else ''}"
    return TypeError(f"{function}(): {wrong.name} must be {expected}, got {_describe(value)}")


def _describe(value: Any) -> str:
    if is_list(value) and value and all([getattr(each, "ndim", 0) for each in value]):  # noqa: C419 (torch.compile)
        return f"a list of {', '.join([dtype_name(each) for each in value[:8]])}{', ...' * (len(value) > 8)}"
    return f"an array of {dtype_name(value)}" if getattr(value, "ndim", 0) else type(value).__name__
