"""Signature: all that the analysis has found out about one overload. It is frozen, and holds no statement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.interface import Parameter, Result, parameter_list, tuple_of
from cwrap.model.ctype import CType
from cwrap.model.devices import Device
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Option
from cwrap.model.shapes import Expression
from cwrap.types.base import PythonClass, ValueType
from cwrap.types.cuda_status import CudaStatusType
from cwrap.types.has_type import HasType

if TYPE_CHECKING:
    from cwrap.analysis.prototype import CPrototype


class Axis(NamedTuple):
    """One dimension of one array's declared shape. A list's own length counts as its axis 0."""

    array: str  # the declared name
    number: int  # after `...` it is negative, and counts from the end
    size: Expression
    at_least: bool = False  # the array may be longer
    of_items: bool = False  # it is an axis of each array in a list


class Inference(NamedTuple):
    """How the wrapper learns a dimension: from the first of `sources` whose array is not None."""

    name: str
    variable: str
    sources: tuple[Axis, ...]
    linear: tuple[Expression, Expression] | None = None  # the axis is `factor * name + offset` long
    in_doubt: bool = False  # the name may be a constant of C's, which only the compiler can tell


class Shapes(NamedTuple):
    """What the input arrays say about the dimensions, and what they must then agree with."""

    # The C++ for each name that a dimension may use: both `n` and `arg_n` give arg_n. For indexing, `sizes[]` gives the
    # view of a list of integers, and `x[:]` that of an array.
    variables: Mapping[str, str]
    inferences: tuple[Inference, ...] = ()
    checks: tuple[Axis, ...] = ()  # the axes whose lengths must be compared with their declared sizes
    batch_source: str | None = None  # the array that gives the shape of `...`
    constants: tuple[str, ...] = ()  # the names in dimensions that the module's `constants` define by an expression


@dataclass(frozen=True, slots=True)
class CResult(HasType):
    """What the C function returns."""

    ctype: CType
    type: ValueType
    at: Location
    by_address: bool = False  # C returns a pointer to a value of that type
    free: str = ""  # what frees it; see types/freeing.py
    nullable: bool | None = None  # these two are None where the declaration does not say
    borrowed: bool | None = None

    @property
    def is_cuda_status(self) -> bool:
        return isinstance(self.type, CudaStatusType)

    @property
    def may_be_status(self) -> bool:
        """Whether it could be a mere status code: an integer, a bool, an enum or CUDA's error."""
        return self.is_cuda_status or self.enum is not None or (self.number is not None and self.number.is_whole)


class Holding(NamedTuple):
    """Which existing objects keep the call's arguments alive afterwards. What a new object keeps is in its Result."""

    by_self: tuple[Binding, ...] = ()
    by_first_handle: tuple[Binding, ...] = ()  # if there is neither `self` nor a new object; never a callback
    callbacks: tuple[Binding, ...] = ()  # stored callbacks that neither `self` nor a new object holds
    first_handle: Binding | None = None  # it holds the last two. Without it, the module holds the callbacks


class LaunchSize(NamedTuple):
    """One entry of the key `launch`, such as `grid: [m, n]`, both parsed and as written."""

    key: str  # grid, block, cluster, shared, cooperative or programmatic
    expressions: tuple[Expression, ...]
    texts: tuple[str, ...]
    at: Location


class Constant(NamedTuple):
    """One of an argument's `values`."""

    cpp: str  # to compare its variable with
    spelling: str  # what `$name` becomes
    shown: str  # for messages, as Python writes it


class ValueList(NamedTuple):
    """The key `values` of one argument."""

    name: str  # as declared
    variable: str
    constants: tuple[Constant, ...]
    at: Location


class Branch(NamedTuple):
    """One call that a wrapper can make: one of its `cases`, with a value for each `$name` in that."""

    callee: str
    launch: tuple[LaunchSize, ...]
    case: int  # its position in `cases`
    constants: tuple[tuple[ValueList, Constant], ...]


class Loop(NamedTuple):
    """The operands of a function with `vectorize`, in the order of their slots."""

    inputs: tuple[Binding, ...]
    outputs: tuple[Binding, ...]  # one for each result that is not the caller's own object


class Registered(NamedTuple):
    """How to register a function that is written by hand, for `only_register`."""

    flags: str
    is_complete: bool  # if not, `flags` are added to METH_VARARGS


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Signature:
    """One analysed overload.

    Plugins may use `name`, `full_name`, `doc`, `parameters`, `results`, `arguments`, `option`, `c_prototype` and
    `str()`. The rest is cwrap's own.
    """

    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[Result, ...]
    option: Option
    condition: str | None = None  # for the preprocessor; the function exists only where it holds
    registered: Registered | None = None  # set if the function is written by hand, and so has no wrapper
    bindings: Bindings = field(default_factory=lambda: NO_VALUES)
    arrays: tuple[Binding, ...] = ()
    lists: tuple[Binding, ...] = ()
    shapes: Shapes = Shapes(NO_VALUES)  # noqa: RUF009 (a tuple)
    c_result: CResult | None = None
    has_result: bool = False  # hooks may name `result`. Under `return: argument N` it exists without a `c_result`
    owner: PythonClass | None = None  # the class whose method or constructor this is
    is_constructor: bool = False
    holding: Holding = Holding()  # noqa: RUF009 (a tuple)
    backward: str | None = None  # the name of the function that computes its gradients
    batched: bool = False  # the rows along `...` are independent of each other
    saved: tuple[Result, ...] = ()  # outputs that a framework keeps for `backward`, and that Python does not get
    stateful: bool = False  # a framework may not merge, drop or reorder its calls
    autocast: str | None = None  # the dtype of its floating inputs inside `torch.autocast`
    device: Device = Device.CPU
    value_lists: tuple[ValueList, ...] = ()
    conditions: tuple[str, ...] = ()  # the `when` of each of its `cases`
    branches: tuple[Branch, ...] = ()  # there is one, unless it has `cases` or `values`, or is written by hand
    loop: Loop | None = None  # set if `vectorize` has something to loop over

    @property
    def runs_on_gpu(self) -> bool:
        return self.device is Device.CUDA

    @property
    def launch(self) -> tuple[LaunchSize, ...]:
        """The sizes of all its launches. There are some if the callee is a __global__ function."""
        return tuple(size for branch in self.branches for size in branch.launch)

    @property
    def callees(self) -> list[str]:
        """The C++ for each function that it may call."""
        return [branch.callee for branch in self.branches] or [self.option.cname]

    @property
    def doc(self) -> str:
        doc: str = self.option.get("doc", "")
        return doc.strip()

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and not self.is_constructor else self.name

    @property
    def arguments(self) -> Mapping[str, Parameter]:
        """Describes every declared argument by its declared name, also those that Python does not see."""
        return {name: Parameter(binding.name, binding) for name, binding in self.bindings.items()}

    @property
    def c_prototype(self) -> CPrototype | None:
        """The C function as the wrapper calls it. None for a function with `only_register`, which calls nothing."""
        from cwrap.analysis.prototype import prototype_of  # which imports this module

        return None if self.registered else prototype_of(self)

    @property
    def allocated(self) -> list[Binding]:
        """The outputs and then the workspaces that have slots, which follow those of the parameters and parts."""
        made = [binding for binding in self.bindings.values() if binding.role in (Role.OUTPUT, Role.WORKSPACE)]
        if self.loop:
            made = [*self.loop.outputs, *(binding for binding in made if binding.role is Role.WORKSPACE)]
        return sorted((binding for binding in made if binding.slot is not None), key=lambda binding: binding.slot or 0)

    @property
    def parts(self) -> list[Binding]:
        """The parts of all its composites that have slots, which follow those of the parameters."""
        parts = (binding for binding in self.bindings.values() if binding.argument.part_of)
        given = (part for part in parts if part.role in (Role.INPUT, Role.INFERRED))
        return sorted(given, key=lambda part: part.slot or 0)

    @property
    def batch_source(self) -> Binding | None:
        return self.bindings[self.shapes.batch_source] if self.shapes.batch_source else None

    def binding_of(self, variable: str) -> Binding | None:
        """The argument whose variable this is, if any."""
        return next((binding for binding in self.bindings.values() if binding.variable == variable), None)

    def place_of(self, result: Result) -> Location:
        return result.binding.argument.at if result.binding else self.option.where("return")

    def __str__(self) -> str:
        """As in `axpy(alpha: float, x: float64[n], y: float64[n]) -> None`."""
        if self.registered:
            return f"{self.name}(*args, **kwargs)"
        parameters = ", ".join(parameter_list(self.parameters, str))
        return f"{self.full_name}({parameters}) -> {tuple_of([str(result) for result in self.results])}"

    def __repr__(self) -> str:
        return f"<Signature {self}>"
