"""The annotations of a cpython module."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.pipeline.plan import ArrayType, Binding, Parameter, Returned, Role
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.signatures import combined
from cwrap.targets.stubs import Stubs, Variant, optional


def _element(array: ArrayType) -> str:
    dtype = array.element.stored_dtype
    return (
        "typing.Any"
        if dtype == "bfloat16" or array.element.kind == "bytes"
        else f"numpy.{'bool_' if dtype == 'bool' else dtype}"
    )


def _accepted(binding: Binding) -> str:
    if binding.array is None:
        return binding.converter.annotation if binding.converter else "typing.Any"
    return "numpy.typing.ArrayLike | _Foreign" if binding.array.converts else f"_Array[{_element(binding.array)}]"


def _is_new_array(returned: Returned) -> bool:
    return bool(returned.array and returned.binding and not returned.given and returned.array.element.kind != "bytes")


def _result(returned: Returned, as_tensor: bool) -> str:
    if returned.array is None:
        return returned.converter.result_annotation if returned.converter else "typing.Any"
    if as_tensor and _is_new_array(returned):
        return "_TensorT"
    if returned.array.element.kind == "bytes":
        return "typing.Any" if returned.given else "bytes"
    return f"numpy.typing.NDArray[{_element(returned.array)}]"


class CPythonStubs(Stubs):
    helpers = "cpython/arrays.pyi.j2"

    def variants(self, wrappers: list[Wrapper]) -> Iterator[Variant]:
        for wrapper in wrappers:  # a tensor in gives tensors out
            if any(map(_is_new_array, wrapper.returns)):
                first = next((each for each in wrapper.parameters if each.binding and each.binding.array), None)
                if first and first.default is None:
                    yield self._variant(wrapper, first)
        for wrapper in wrappers:
            yield self._variant(wrapper, None)

    def _variant(self, wrapper: Wrapper, tensor: Parameter | None) -> Variant:
        annotations = []
        for parameter in wrapper.parameters:
            if parameter is tensor:
                annotations.append("_TensorT")
            elif parameter.binding:
                annotations.append(optional(_accepted(parameter.binding), parameter.binding.nullable))
            else:
                outputs = [each for each in wrapper.hidden if each.role is Role.OUTPUT]
                annotations.append(
                    f"{combined([optional(_accepted(each), len(outputs) > 1) for each in outputs])} | None"
                )
        results = [optional(_result(each, tensor is not None), each.optional) for each in wrapper.returns]
        return Variant(wrapper.parameters, annotations, combined(results))
