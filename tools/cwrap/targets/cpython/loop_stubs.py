"""The annotations of a function with `vectorize`: numbers give a number, and arrays an array."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Parameter, Result, tuple_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.targets.stubs import Variant, optional

# Not the protocols of an ordinary function's stub, which arrays have too.
_NUMBERS = {
    "bool": "bool | numpy.bool_",
    "int": "int | numpy.integer[typing.Any]",
    "float": "float | numpy.floating[typing.Any] | numpy.integer[typing.Any]",
    "complex": "complex | numpy.number[typing.Any]",
}


def _one(binding: Binding) -> str:
    number = binding.number
    return _NUMBERS[number.python_type] if number else f"{binding.type.annotation} | numpy.void"


def _array_of(binding: Binding) -> str:
    element = binding.element
    assert element
    if binding.type.cpp == "char":
        return "numpy.typing.NDArray[numpy.bytes_]"
    return f"numpy.typing.NDArray[{element.in_stubs}]"


def _numpys_own(binding: Binding) -> str:
    if binding.in_place:
        return _array_of(binding)
    anything = "_Operand"
    return anything if binding.array else f"{anything} | {_one(binding)}"


def _array_like(binding: Binding) -> str:
    return _numpys_own(binding) if binding.in_place else f"{_numpys_own(binding)} | numpy.typing.ArrayLike"


def _anything(binding: Binding) -> str:
    return f"{_array_like(binding)} | _OtherArray"


def _for_numpy(binding: Binding) -> str:
    """ArrayLike also covers other libraries' arrays, so it is used only where an earlier variant has taken those."""
    return _numpys_own(binding) if binding.default else _array_like(binding)


def _variant(
    wrapper: WrapperBuilder,
    accepted: Callable[[Parameter], str],
    looped: Callable[[Binding], str],
    out: Callable[[Binding], str] | None,
    gathered: Callable[[Result, Binding], str],
) -> Variant:
    signature, annotations = wrapper.signature, []
    for parameter in signature.parameters:
        if binding := parameter.binding:
            annotations.append(optional(looped(binding), binding.nullable) if binding.looped else accepted(parameter))
        elif out:
            outputs = [optional(out(each), len(parameter.outputs) > 1) for each in parameter.outputs]
            annotations.append(f"{tuple_of(outputs)} | None")
        else:
            annotations.append("None")
    results = [gathered(each, each.gathered) if each.gathered else "typing.Any" for each in signature.results]
    return Variant(wrapper, annotations, tuple_of(results))


def _single(result: Result, output: Binding) -> str:
    return _array_of(output) if output.array else result.type.result_annotation


def _inputs(wrapper: WrapperBuilder) -> Sequence[Binding]:
    assert wrapper.signature.loop
    return wrapper.signature.loop.inputs


def _untyped(wrapper: WrapperBuilder, accepted: Callable[[Parameter], str], other: Binding | None) -> Variant:
    """A variant with a result of any type, where `other` is another library's array."""

    def looped(binding: Binding) -> str:
        return "_OtherArray" if binding is other else _anything(binding)

    return _variant(wrapper, accepted, looped, lambda _: "typing.Any", lambda *_: "typing.Any")


def loop_variants(wrappers: list[WrapperBuilder], accepted: Callable[[Parameter], str]) -> Iterator[Variant]:
    """A type checker takes the first that fits. Other libraries' arrays come back in their own types."""
    scalar = [each for each in wrappers if not any(binding.array for binding in _inputs(each))]
    for wrapper in scalar:
        yield _variant(wrapper, accepted, _one, None, _single)
    # One for each argument, since a variant that took NumPy's arrays alone too would make a checker give up on those.
    for wrapper in wrappers:
        for other in _inputs(wrapper):
            if not other.default:
                yield _untyped(wrapper, accepted, other)
    # The dtype that NumPy promotes to is beyond a type checker, and so is the rank that decides a number or an array.
    has_one_dtype = len(wrappers) == 1
    for wrapper in wrappers:
        is_certain = wrapper in scalar

        def returned(result: Result, output: Binding, is_certain: bool = is_certain) -> str:
            if not (is_certain or output.array):
                return "typing.Any"
            return _array_of(output) if has_one_dtype else "numpy.typing.NDArray[typing.Any]"

        yield _variant(wrapper, accepted, _for_numpy, _array_of, returned)
    # An argument with a default cannot be required to be another library's array, so its variant comes last.
    for wrapper in wrappers:
        if any(binding.default for binding in _inputs(wrapper)):
            yield _untyped(wrapper, accepted, None)
