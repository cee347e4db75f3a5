"""The plan of a function: all that the embedded Python knows of it. targets/frameworks/plans.py prints these calls.

The classes with properties are dataclasses, since torch.compile 2.10 cannot follow a property of a named tuple.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .dtypes import dtype_name

# A backward kernel with `nullable` gradients has this last argument. Each bit stands for a result that nobody needs.
SKIPPED = "_skipped"

# The values of a call, by parameter name. `...` stands for a default that only C++ can compute.
Arguments = dict[str, Any]


class REQUIRED:
    """The default of a parameter that has none. It is a class, since torch.compile 2.10 cannot pass a bare object."""


class _Shaped:
    """What follows from the shape of a parameter or a result."""

    shape: tuple[str, ...]
    record: int

    @property
    def batched(self) -> bool:
        """Whether its shape starts with `...`."""
        return self.shape[:1] == ("...",)

    @property
    def fixed_rank(self) -> int:
        """How many dimensions of the framework's array follow `...`."""
        return len(self.shape) - self.batched + bool(self.record)


@dataclass(frozen=True)
class Parameter(_Shaped):
    name: str
    kind: str  # array, bool, int, float, complex, str, char, enum, dtype or list
    dtype: str  # of a number, of an array's elements or that a `dtype` must be, and otherwise empty
    default: Any = REQUIRED
    keyword_only: bool = False
    nullable: bool = False
    enum: Any = None  # an enum's class
    is_default: bool = False  # for a `dtype`: None chooses this overload
    item: Any = None  # for a list, the Parameter that describes each item

    # For arrays.
    shape: tuple[str, ...] = ()  # as declared, such as ("...", "n"). A list has its length here
    fortran: bool = False  # C expects column-major order
    gaps: str = ""  # "rows", "strided" or "any" if the kernel takes arrays of that layout as they are
    converts: bool = False  # it also takes other dtypes, Python's lists and what is like an array
    rounds: bool = False  # and among those dtypes, ones that its own real or complex type cannot hold exactly
    copies: bool = False  # the kernel works on a private copy
    in_place: bool = False  # the kernel writes to it
    zeros: bool = False  # if it is None, the kernel allocates zeros
    on_gpu: bool = False
    device: str = ""  # on PyTorch, "cpu" or "cuda" if the function has CUDA overloads. Otherwise any device suits
    record: int = 0  # an array of structs travels as bytes. This many make one struct, and form a last dimension
    looped: bool = False  # `vectorize` loops over its `...`, which broadcasts
    promotes: str = ""  # its declared type, such as "real", if it helps to choose among a loop's `dtypes`
    traced: bool = False  # it is a number, which travels as an array of rank 0
    differentiable: bool = True  # False if it is a constant to autograd, whatever the caller passes

    def item_at(self, position: int) -> Parameter:
        item: Parameter = replace(self.item, name=f"{self.name}[{position}]")
        return item

    def is_absent(self, value: Any) -> bool:
        return value is ... or (value is None and self.nullable)

    def member_name(self, value: Any) -> Any:
        """An enum travels as the name of its member, or for flags as names joined by `|`."""
        if not isinstance(value, self.enum):
            return value
        name = value.name or ""
        if name.rpartition("|")[2][:1].isdigit() or (value.value and not name):
            raise ValueError(f"{self.name} has bits that no member of {self.enum.__name__} names")
        return name


@dataclass(frozen=True)
class Result(_Shaped):
    """One result of the kernel. The fields that it shares with Parameter mean the same."""

    name: str
    dtype: str
    shape: tuple[str, ...] = ()  # empty for a scalar
    fortran: bool = False
    on_gpu: bool = False
    record: int = 0
    differentiable: bool = True  # False for a `saved` output too
    skippable: bool = False  # a gradient that the kernel leaves empty if its bit is set in SKIPPED
    is_item: bool = False  # it is an item of a list that is written; see flattening.py
    like: str = ""  # on PyTorch, it has its axes in the order of this parameter's strides
    rows: bool = False  # even so, its last stride is 1
    when: str = ""  # the condition under which a call has it, as it was declared; empty if every call does

    @property
    def placeholder_dtype(self) -> str:
        """Where `when` is false, the kernel gives an array without elements. It is known by this dtype."""
        return "uint8" if self.dtype == "bool" else "bool"

    def placeholder(self) -> Result:
        """That array. It keeps its `...`, so that vmap can still map it."""
        shape = ("...", "0") if self.batched else ("0",)
        return Result(self.name, self.placeholder_dtype, shape, on_gpu=self.on_gpu, when=self.when)

    def is_absent(self, value: Any) -> bool:
        """Whether the kernel has given a placeholder for it."""
        return bool(self.when) and dtype_name(value) == self.placeholder_dtype


class Source(NamedTuple):
    """Where a parameter of a backward function gets its value.

    | origin    | value                                                   |
    | --------- | ------------------------------------------------------- |
    | argument  | the forward call's argument `name`                      |
    | result    | its result `name`                                       |
    | gradient  | the gradient of its result `name`                       |
    | dimension | the dimension `name`, which its shape function returns  |
    | default   | the parameter's own default                             |
    | dtype     | the dtype `name`, which chooses this very overload      |
    | skipped   | the mask for SKIPPED                                    |
    """

    origin: str
    name: str


class Gradient(NamedTuple):
    """What a result of a backward function means."""

    input: str  # the forward function's parameter that it is the gradient for
    padded: bool = False  # that input may be longer than its `[>= n]`, and the rest of its gradient is zeros
    summed: bool = False  # that input may have been broadcast, so its gradient is a sum over the loop


class Backward(NamedTuple):
    """How to differentiate an overload. analysis/gradients.py works it out."""

    symbol: str  # of the overload that computes the gradients
    sources: dict[str, Source]  # for each of that overload's parameters, in order
    gradients: dict[str, Gradient]  # for each of its results, in order
    guarded: tuple[str, ...] = ()  # the outputs without a gradient through which a second derivative must be refused


@dataclass(frozen=True)
class Overload:
    symbol: str  # unique in the module, and the key of its kernel in KERNELS
    text: str  # its signature, for messages
    parameters: list[Parameter]
    results: list[Result]  # of the kernel
    returns: list[str]  # the names of the results and arguments that the Python function returns
    shapes: Callable[[Any], dict[str, Any]]  # see shapes.py
    listing: str | None = None  # what an error lists in place of `text`; empty if an earlier overload's includes it
    batched: bool = False  # vmap may pass all its rows to one call
    on_gpu: bool = False
    stateful: bool = False
    autocast: str | None = None  # a dtype
    scratch: tuple[Result, ...] = ()  # further results of the kernel, which it uses as workspaces
    backward: Backward | None = None
    is_flat: bool = False  # each item of a list is a parameter of its own; see flattening.py

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]

    @property
    def arrays(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind == "array"]

    @property
    def lists(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind == "list"]

    @property
    def written_lists(self) -> list[Parameter]:
        return [parameter for parameter in self.lists if parameter.item.in_place]

    @property
    def has_loop(self) -> bool:
        return any([parameter.looped for parameter in self.parameters])

    @property
    def has_optional_results(self) -> bool:
        return any([result.when for result in self.results])

    @property
    def is_constant(self) -> bool:
        """Whether it returns or writes something, but nothing that could have a gradient."""
        written = [parameter.item or parameter for parameter in self.parameters]
        flags = [array.differentiable for array in written if array.in_place]
        flags += [result.differentiable for result in self.results]
        return bool(flags) and not any(flags)

    def skips(self, position: int, arguments: Arguments) -> bool:
        """Whether this call leaves the result at `position` empty."""
        return self.results[position].skippable and bool(arguments[SKIPPED] >> position & 1)

    def bind(self, args: Sequence[Any], kwargs: Arguments) -> Arguments | None:
        """A value for every parameter. None if the call has too many arguments, too few, or an unknown keyword."""
        positional = [parameter.name for parameter in self.parameters if not parameter.keyword_only]
        given = dict(zip(positional, args, strict=False))
        if len(args) > len(positional) or any([name in given for name in kwargs]):
            return None
        given.update(kwargs)
        bound = {parameter.name: given.pop(parameter.name, parameter.default) for parameter in self.parameters}
        return None if given or any([value is REQUIRED for value in bound.values()]) else bound

    def returned(self, arguments: Arguments, results: Sequence[Any]) -> Any:
        """What the Python function returns. On JAX, the lists that were written follow the kernel's own `results`."""
        names = [result.name for result in self.results] + [parameter.name for parameter in self.written_lists]
        values = {**arguments, **dict(zip(names, results, strict=False))}
        for result in self.results:
            if result.is_absent(values[result.name]):
                values[result.name] = None
        return as_returned([values[name] for name in self.returns])


def as_returned(results: list[Any]) -> Any:
    """A function or an op returns None, one result, or a tuple."""
    return results[0] if len(results) == 1 else tuple(results) or None


def is_list(value: Any) -> bool:
    """Whether a parameter with `list` takes it."""
    return isinstance(value, (list, tuple))
