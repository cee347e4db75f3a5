"""Signature: the frozen facts of one overload. It holds no statement of the wrapper."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cwrap.analysis.kind import ArrayType, Class, Device, Kind
from cwrap.model.ctype import CType
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Argument, Option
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
        return f"view_{self.stem}" if self.kind.array or self.kind.listed else ""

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


class Axis(NamedTuple):
    array: str  # its declared name
    number: int  # after `...`, counted from the end
    size: Expression
    at_least: bool = False  # it may be longer
    of_items: bool = False  # it is that of each array in a list. A list's own length is its axis 0


class Inference(NamedTuple):
    """A dimension, taken from the first of `sources` that is not None."""

    name: str
    variable: str
    sources: tuple[Axis, ...]
    linear: tuple[Expression, Expression] | None = None  # the axis is `factor * name + offset` long
    in_doubt: bool = False  # only the compiler can tell it from a constant


class Shapes(NamedTuple):
    """What the input arrays say about the dimensions, and what they must then agree with."""

    variables: Mapping[str, str]  # what a name in a dimension stands for; `size[]` has the view of a list of integers
    inferences: tuple[Inference, ...] = ()
    checks: tuple[Axis, ...] = ()
    batch_source: str | None = None  # the array that gives `...`
    constants: tuple[str, ...] = ()  # those that `constants` computes and a dimension names


class CResult(NamedTuple):
    """What the C function returns."""

    ctype: CType
    kind: Kind
    at: Location
    by_address: bool = False  # it points to a value of its kind
    free: str = ""
    nullable: bool | None = None  # these two are None where the declaration does not say
    borrowed: bool | None = None


class Trim(NamedTuple):
    text: str
    formula: Expression | None
    at: Location


class LaunchSize(NamedTuple):
    key: str  # grid, block, cluster or shared
    expressions: tuple[Expression, ...]
    texts: tuple[str, ...]
    at: Location


class Loop(NamedTuple):
    """What `vectorize` goes through. Both are in the order of their slots."""

    inputs: tuple[Binding, ...]
    outputs: tuple[Binding, ...]  # one for each result that is not the caller's own object


class Registered(NamedTuple):
    """A function that is written by hand."""

    flags: str
    are_all: bool  # else they are added to METH_VARARGS


class _Described:
    """The public side of a parameter or a result."""

    __slots__ = ()

    def _kind(self) -> Kind | None:
        raise NotImplementedError

    @property
    def dtype(self) -> str | None:
        """Of a number or an array's elements, such as "float32"."""
        kind = self._kind()
        if kind is None or kind.enum or kind.travel is None or kind.travel.scalar is None:
            return None
        return kind.travel.scalar.dtype

    @property
    def shape(self) -> tuple[str, ...] | None:
        """An array's dimensions as they were declared, such as ("...", "n")."""
        kind = self._kind()
        return kind.array.shape.parts if kind and kind.array else None

    @property
    def device(self) -> str | None:
        """Where an array's memory is: "cpu" or "cuda"."""
        kind = self._kind()
        return kind.array.device.value if kind and kind.array else None


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Parameter(_Described):
    """What Python passes. Public: `name`, `dtype`, `shape`, `device`, `default`, the two `_only` and `str()`."""

    name: str
    binding: Binding | None  # None for `out`
    outputs: tuple[Binding, ...] = ()  # what `out` supplies

    def _kind(self) -> Kind | None:
        if self.binding:
            return self.binding.kind
        return self.outputs[0].kind if len(self.outputs) == 1 else None

    @property
    def default(self) -> str | None:
        """As Python source, which is "..." where only C++ knows the value. None if it is required."""
        if self.binding is None:
            return "None"
        default = self.binding.default
        if default is None:
            return None
        return default.literal or "..."

    @property
    def keyword_only(self) -> bool:
        return self.binding is None or self.binding.keyword_only

    @property
    def positional_only(self) -> bool:
        return self.binding is not None and self.binding.positional_only

    @property
    def summary(self) -> str:
        if self.binding is None:
            return f"{combined([each.summary for each in self.outputs])} | None"
        return f"{self.binding.summary} | None" if self.binding.nullable else self.binding.summary

    @property
    def identity(self) -> Hashable:
        """Equal for parameters that accept the same objects equally well."""
        if self.binding is None:
            return tuple((each.array.element.stored_dtype, each.array.device) for each in self.outputs if each.array)
        return self.binding.kind.identity, self.binding.nullable, self.binding.looped

    def annotated(self, annotation: str) -> str:
        default = self.default
        return f"{self.name}: {annotation}" if default is None else f"{self.name}: {annotation} = {default}"

    def __str__(self) -> str:
        return self.annotated(self.summary)

    def __repr__(self) -> str:
        return f"<Parameter {self}>"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Result(_Described):
    """One value that Python gets back. Public: `name`, `dtype`, `shape`, `device`, `default` and `str()`."""

    kind: Kind
    binding: Binding | None = None  # None for C's own result
    optional: bool = False  # it may be None
    given: bool = False  # it is the very object that the caller passed
    trim: Trim | None = None
    borrowed: bool = False  # it stays C's to free
    keeps: tuple[Binding, ...] = ()  # the arguments that it holds
    gathered: Binding | None = None  # under `vectorize`, the output that has it for each element

    def _kind(self) -> Kind:
        return self.kind

    @property
    def name(self) -> str:
        return self.binding.name if self.binding else "result"

    @property
    def variable(self) -> str:
        return self.binding.variable if self.binding else "result"

    @property
    def default(self) -> None:
        return None

    def __str__(self) -> str:
        summary = self.gathered.summary if self.gathered else self.kind.summary
        return f"{summary} | None" if self.optional else summary

    def __repr__(self) -> str:
        return f"<Result {self.name}: {self}>"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Signature:
    """Public: `name`, `full_name`, `doc`, `parameters`, `results`, `arguments`, `option` and `str()`."""

    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[Result, ...]
    option: Option
    condition: str | None = None  # for the preprocessor
    registered: Registered | None = None
    bindings: Bindings = field(default_factory=lambda: NO_VALUES)
    arrays: tuple[Binding, ...] = ()
    lists: tuple[Binding, ...] = ()
    shapes: Shapes = Shapes(NO_VALUES)  # noqa: RUF009 (a tuple)
    c_result: CResult | None = None
    has_result: bool = False  # hooks may name `result`, which under `return: argument N` has no declared type
    owner: Class | None = None
    is_constructor: bool = False
    held_by_self: tuple[Binding, ...] = ()
    held_by_first: tuple[Binding, ...] = ()  # other than callbacks, where there is no `self` and no such result
    first_handle: Binding | None = None  # it holds those and `stored_callbacks`, which without it the module holds
    stored_callbacks: tuple[Binding, ...] = ()  # those that neither `self` nor a result holds
    backward: str | None = None  # the function that computes its gradients
    batched: bool = False
    saved: tuple[Result, ...] = ()  # what a framework keeps for that function, and Python does not get
    stateful: bool = False
    autocast: str | None = None
    device: Device = Device.CPU
    launch: tuple[LaunchSize, ...] = ()  # not empty if it calls a __global__ function
    loop: Loop | None = None

    @property
    def runs_on_gpu(self) -> bool:
        return self.device is Device.CUDA

    @property
    def doc(self) -> str:
        doc: str = self.option.get("doc", "")
        return doc.strip()

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and not self.is_constructor else self.name

    @property
    def arguments(self) -> Mapping[str, Parameter]:
        """Every declared argument, those that Python does not see too, by its declared name."""
        return {name: Parameter(binding.name, binding) for name, binding in self.bindings.items()}

    @property
    def hidden(self) -> list[Binding]:
        """What the wrapper makes and has a slot for: outputs, then workspaces."""
        made = [each for each in self.bindings.values() if each.slot is not None and each.role is not Role.INPUT]
        if self.loop:
            made = [*self.loop.outputs, *(each for each in made if each.role is Role.WORKSPACE)]
        return sorted(made, key=lambda each: each.slot or 0)

    @property
    def batch_source(self) -> Binding | None:
        return self.bindings[self.shapes.batch_source] if self.shapes.batch_source else None

    def place_of(self, result: Result) -> Location:
        return result.binding.argument.at if result.binding else self.option.where("return")

    def __str__(self) -> str:
        """`axpy(alpha: float, x: float64[n], y: float64[n]) -> None`"""
        if self.registered:
            return f"{self.name}(*args, **kwargs)"
        parameters = ", ".join(parameter_list(self.parameters, str))
        return f"{self.full_name}({parameters}) -> {combined([str(each) for each in self.results])}"

    def __repr__(self) -> str:
        return f"<Signature {self}>"


def parameter_list(parameters: Iterable[Parameter], show: Callable[[Parameter], str]) -> list[str]:
    """Each parameter as `show` gives it, with `/` after the positional-only ones, and `*` before the keyword-only."""
    shown: list[str] = []
    starred = False
    for parameter in parameters:
        if parameter.positional_only:
            shown[-1:] = [show(parameter), "/"]
            continue
        if parameter.keyword_only and not starred:
            shown.append("*")
            starred = True
        shown.append(show(parameter))
    return shown


def after_self(own: str, shown: list[str]) -> list[str]:
    """A method's or a module's own object is positional-only."""
    return [own, *shown] if "/" in shown else [f"{own}, /", *shown]


def combined(types: Sequence[str]) -> str:
    """The type of none, one or several values."""
    if len(types) > 1:
        return f"tuple[{', '.join(types)}]"
    return types[0] if types else "None"
