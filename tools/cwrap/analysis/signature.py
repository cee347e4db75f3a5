"""Signature: the frozen facts of one overload. It holds no statement of the wrapper."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.interface import Parameter, Result, combined, parameter_list
from cwrap.analysis.kind import Class, Device, Kind
from cwrap.model.ctype import CType
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Option
from cwrap.model.shapes import Expression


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

    # What a name in a dimension stands for. `size[]` has the view of a list of integers, and `x[:]` that of an array.
    variables: Mapping[str, str]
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
