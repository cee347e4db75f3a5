"""The annotations of a function with `vectorize`, whose result has a type that depends on its arguments.

A type checker takes the first overload that fits, so they come in this order:

1. Numbers give a number.
2. Another library's array, such as a pandas Series, gives Any, since the result is of that library too.
3. Anything else that NumPy can convert gives a NumPy array.

`_Operand` and `_OtherArray` are defined in arrays.pyi.j2.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Parameter, Result, tuple_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.targets.stubs import Variant, optional

# An ordinary function's stub uses protocols such as SupportsFloat. Those would not do here, since arrays have them too.
_NUMBERS = {
    "bool": "bool | numpy.bool_",
    "int": "int | numpy.integer[typing.Any]",
    "float": "float | numpy.floating[typing.Any] | numpy.integer[typing.Any]",
    "complex": "complex | numpy.number[typing.Any]",
}


def _single_value(binding: Binding) -> str:
    """The annotation for one number or struct."""
    number = binding.number
    return _NUMBERS[number.python_type] if number else f"{binding.type.annotation} | numpy.void"


def _array_of(binding: Binding) -> str:
    element = binding.element
    assert element
    if binding.type.cpp == "char":
        return "numpy.typing.NDArray[numpy.bytes_]"
    return f"numpy.typing.NDArray[{element.in_stubs}]"


def _numpy_operand(binding: Binding) -> str:
    """The annotation for what is surely no other library's: a NumPy array, a list or a single value."""
    if binding.in_place:
        return _array_of(binding)
    return "_Operand" if binding.array else f"_Operand | {_single_value(binding)}"


def _array_like(binding: Binding) -> str:
    return _numpy_operand(binding) if binding.in_place else f"{_numpy_operand(binding)} | numpy.typing.ArrayLike"


def _anything(binding: Binding) -> str:
    return f"{_array_like(binding)} | _OtherArray"


def _in_numpy_variant(binding: Binding) -> str:
    """ArrayLike also covers other libraries' arrays, so it is used only where an earlier variant has taken those."""
    return _numpy_operand(binding) if binding.default else _array_like(binding)


def _variant(
    wrapper: WrapperBuilder,
    accepted: Callable[[Parameter], str],
    looped: Callable[[Binding], str],
    out: Callable[[Binding], str] | None,
    gathered: Callable[[Result, Binding], str],
) -> Variant:
    """Makes one overload. Each function annotates one kind of thing.

    `accepted` is for a parameter that is not looped, `looped` for one that is, and `gathered` for a result. `out` is
    for each array of `out=`, and is None if this overload takes none.
    """
    signature, annotations = wrapper.signature, []
    for parameter in signature.parameters:
        if binding := parameter.binding:
            annotations.append(optional(looped(binding), binding.nullable) if binding.looped else accepted(parameter))
        elif out:
            outputs = [optional(out(output), len(parameter.outputs) > 1) for output in parameter.outputs]
            annotations.append(f"{tuple_of(outputs)} | None")
        else:
            annotations.append("None")
    results = [gathered(result, result.gathered) if result.gathered else "typing.Any" for result in signature.results]
    return Variant(wrapper, annotations, tuple_of(results))


def _single_result(result: Result, output: Binding) -> str:
    return _array_of(output) if output.array else result.type.result_annotation


def _inputs(wrapper: WrapperBuilder) -> Sequence[Binding]:
    assert wrapper.signature.loop
    return wrapper.signature.loop.inputs


def _untyped(wrapper: WrapperBuilder, accepted: Callable[[Parameter], str], other: Binding | None) -> Variant:
    """An overload that returns Any. It requires the argument `other`, if given, to be another library's array."""

    def looped(binding: Binding) -> str:
        return "_OtherArray" if binding is other else _anything(binding)

    return _variant(wrapper, accepted, looped, lambda _: "typing.Any", lambda *_: "typing.Any")


def _takes_only_numbers(wrapper: WrapperBuilder) -> bool:
    """Whether one element of the loop is a single number or struct, for every looped input."""
    return not any(binding.array for binding in _inputs(wrapper))


def _numpy_variant(wrapper: WrapperBuilder, accepted: Callable[[Parameter], str], has_one_dtype: bool) -> Variant:
    def returned(result: Result, output: Binding) -> str:
        if not output.array and not _takes_only_numbers(wrapper):
            return "typing.Any"  # an input's rank decides between a number and an array, and a checker cannot see it
        # Nor can it work out the dtype that NumPy promotes to.
        return _array_of(output) if has_one_dtype else "numpy.typing.NDArray[typing.Any]"

    return _variant(wrapper, accepted, _in_numpy_variant, _array_of, returned)


def loop_variants(wrappers: list[WrapperBuilder], accepted: Callable[[Parameter], str]) -> Iterator[Variant]:
    """The overloads of these wrappers. `accepted` annotates a parameter that is not looped."""
    for wrapper in filter(_takes_only_numbers, wrappers):
        yield _variant(wrapper, accepted, _single_value, None, _single_result)
    # Each argument gets an overload of its own. A single one for all would also match a call with NumPy's arrays alone.
    for wrapper in wrappers:
        for other in _inputs(wrapper):
            if not other.default:
                yield _untyped(wrapper, accepted, other)
    for wrapper in wrappers:
        yield _numpy_variant(wrapper, accepted, has_one_dtype=len(wrappers) == 1)
    # An argument with a default cannot be required to be another library's array, so its variant comes last.
    for wrapper in wrappers:
        if any(binding.default for binding in _inputs(wrapper)):
            yield _untyped(wrapper, accepted, None)
