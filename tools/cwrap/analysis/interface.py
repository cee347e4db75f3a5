"""What Python sees of an overload: its parameters and results, and how they are written."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.kind import Kind
from cwrap.model.location import Location
from cwrap.model.shapes import Expression


class Trim(NamedTuple):
    text: str
    formula: Expression | None
    at: Location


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
