"""What Python sees of an overload: its parameters and its results. Plugins get both classes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Condition
from cwrap.model.location import Location
from cwrap.model.shapes import Expression
from cwrap.types.arrays import ArrayType
from cwrap.types.base import ValueType
from cwrap.types.enums import EnumType
from cwrap.types.has_type import HasType


class Trim(NamedTuple):
    """The key `trim`: the length to which an output is cut after the call."""

    text: str
    formula: Expression | None  # the text as a tree, if it is integer arithmetic
    at: Location


class _Described:
    """The public attributes that a parameter and a result share."""

    __slots__ = ()

    def _described_type(self) -> ValueType | None:
        raise NotImplementedError

    @property
    def dtype(self) -> str | None:
        """The dtype of a number or of an array's elements, such as "float32"."""
        described = self._described_type()
        form = described.framework_form if described and not isinstance(described, EnumType) else None
        return form.scalar.dtype if form and form.scalar else None

    @property
    def shape(self) -> tuple[str, ...] | None:
        """An array's dimensions as they were declared, such as ("...", "n")."""
        described = self._described_type()
        return described.shape.parts if isinstance(described, ArrayType) else None

    @property
    def device(self) -> str | None:
        """Where an array's memory is: "cpu" or "cuda"."""
        described = self._described_type()
        return described.device.value if isinstance(described, ArrayType) else None


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Parameter(_Described):
    """One value that Python passes.

    Plugins may use `name`, `dtype`, `shape`, `device`, `default`, `keyword_only`, `positional_only` and `str()`.
    """

    name: str
    binding: Binding | None  # None for the parameter `out`
    outputs: tuple[Binding, ...] = ()  # the outputs that `out` supplies

    def _described_type(self) -> ValueType | None:
        if self.binding:
            return self.binding.type
        return self.outputs[0].type if len(self.outputs) == 1 else None

    @property
    def default(self) -> str | None:
        """The default as Python source: "..." if only C++ knows the value, and None if the parameter is required."""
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
        """Its type, for comments and messages."""
        if self.binding is None:
            return f"{tuple_of([output.summary for output in self.outputs])} | None"
        return f"{self.binding.summary} | None" if self.binding.nullable else self.binding.summary

    @property
    def identity(self) -> Hashable:
        """Equal for two parameters that accept the same objects equally well."""
        if self.binding is None:
            arrays = filter(None, (output.array for output in self.outputs))
            return tuple((array.element.stored_dtype, array.device) for array in arrays)
        return self.binding.accepted.identity, self.binding.looped

    def annotated(self, annotation: str) -> str:
        """The parameter as a `def` writes it, such as `alpha: float = 1.0`."""
        default = self.default
        return f"{self.name}: {annotation}" if default is None else f"{self.name}: {annotation} = {default}"

    def __str__(self) -> str:
        return self.annotated(self.summary)

    def __repr__(self) -> str:
        return f"<Parameter {self}>"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Result(_Described, HasType):
    """One value that Python gets back. Plugins may use `name`, `dtype`, `shape`, `device`, `default` and `str()`."""

    type: ValueType
    binding: Binding | None = None  # None for C's own result
    optional: bool = False  # C, or the caller, may give a null pointer for it
    given: bool = False  # it is the very object that the caller passed
    trim: Trim | None = None
    borrowed: bool = False  # it is an object that stays C's to free
    keeps: tuple[Binding, ...] = ()  # the arguments that this new object keeps alive
    gathered: Binding | None = None  # under `vectorize`, the output array that collects it from each element

    def _described_type(self) -> ValueType:
        return self.supplied_array or self.type

    @property
    def name(self) -> str:
        return self.binding.name if self.binding else "result"

    @property
    def variable(self) -> str:
        return self.binding.variable if self.binding else "result"

    @property
    def when(self) -> Condition | None:
        return self.binding.when if self.binding else None

    @property
    def may_be_none(self) -> bool:
        return self.optional or self.when is not None

    @property
    def default(self) -> None:
        return None

    def __str__(self) -> str:
        summary = self.gathered.summary if self.gathered else self.type.summary
        return f"{summary} | None" if self.may_be_none else summary

    def __repr__(self) -> str:
        return f"<Result {self.name}: {self}>"


def parameter_list(parameters: Iterable[Parameter], show: Callable[[Parameter], str]) -> list[str]:
    """Each parameter as `show` gives it, with `/` after the positional-only ones, and `*` before the keyword-only."""
    shown: list[str] = []
    for parameter in parameters:
        if parameter.positional_only:
            if shown:
                shown.pop()  # the `/` after the previous parameter, which was positional-only too
            shown += [show(parameter), "/"]
            continue
        if parameter.keyword_only and "*" not in shown:
            shown.append("*")
        shown.append(show(parameter))
    return shown


def after_self(own: str, shown: list[str]) -> list[str]:
    """Puts a method's or a module's own object, which is positional-only, before a `parameter_list`."""
    return [own, *shown] if "/" in shown else [f"{own}, /", *shown]


def tuple_of(types: Sequence[str]) -> str:
    """The annotation for none, one or several values that are returned together."""
    if len(types) > 1:
        return f"tuple[{', '.join(types)}]"
    return types[0] if types else "None"
