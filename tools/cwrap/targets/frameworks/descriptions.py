"""Describes each function to the embedded Python, as calls of the classes in embedded/overloads.py."""

from __future__ import annotations

from typing import Any, NamedTuple

from cwrap.analysis.kind import ArrayType
from cwrap.analysis.signature import Parameter, Result
from cwrap.model.text import python_literals
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.frameworks.backward import backward_of
from cwrap.targets.frameworks.kernels import kernel_results, scratch_results, travel_of
from cwrap.targets.frameworks.shapes import ShapeRule


class DescribedOverload(NamedTuple):
    symbol: str
    text: list[str]  # these three hold Python, an item a line
    parameters: list[str]
    results: list[str]
    returns: list[str]
    shapes: str
    batched: bool
    backward: str | None
    runs_on_gpu: bool
    scratch: list[str]


class Described(NamedTuple):
    name: str
    symbol: str
    doc: list[str]
    parameters: str
    arguments: str
    shapes: dict[str, list[str]]
    overloads: list[DescribedOverload]


def _call(function: str, *arguments: object, **keywords: object) -> str:
    """Keywords that are false are left to their defaults."""
    texts = [*map(ascii, arguments), *(f"{name}={value}" for name, value in keywords.items() if value)]
    return f"{function}({', '.join(texts)})"


def _array_keywords(array: ArrayType) -> dict[str, Any]:
    return {"shape": ascii(array.shape.parts), "fortran": array.is_fortran}


def _parameter(parameter: Parameter, names_device: bool) -> str:
    binding = parameter.binding
    assert binding
    keywords = {"default": parameter.default, "keyword_only": parameter.keyword_only, "nullable": binding.nullable}
    if array := binding.array:
        keywords.update(_array_keywords(array), converts=array.converts, copies=array.copies, in_place=binding.in_place)
        keywords["device"] = names_device and ascii(parameter.device)
    elif binding.kind.enum:
        keywords["enum"] = f"MODULE.{binding.kind.enum}"
    return _call("Parameter", parameter.name, travel_of(binding.kind).form, parameter.dtype or "", **keywords)


def _result(result: Result) -> str:
    scalar, array = travel_of(result.kind).scalar, result.kind.array
    assert scalar
    if array:
        return _call("Result", result.name, scalar.dtype, **_array_keywords(array), on_gpu=result.device == "cuda")
    return _call("Result", result.name, f"{scalar.kind}8" if scalar.is_packed else scalar.dtype)


def _overload(wrapper: Wrapper, shapes: str, names_devices: bool, plan: Plan) -> DescribedOverload:
    signature = wrapper.signature
    backward = backward_of(signature, plan.wrappers)
    return DescribedOverload(
        wrapper.symbol,
        python_literals(str(signature)),
        [_parameter(each, names_devices) for each in signature.parameters],
        [_result(each) for each in kernel_results(signature, wrapper.ctx.conventions)],
        [each.name for each in signature.results],
        shapes,
        signature.batched,
        backward.symbol if backward else None,
        signature.runs_on_gpu,
        [_result(Result(each.kind, each)) for each in scratch_results(signature, wrapper.ctx.conventions)],
    )


def describe(function: Function, plan: Plan) -> Described:
    shapes: dict[str, list[str]] = {}
    overloads = []
    # An op without CUDA overloads takes any device's tensors while tracing, since its user may register more kernels.
    names_devices = function.wrappers[0].ctx.target == "torch" and any(each.runs_on_gpu for each in function.signatures)
    for wrapper in function.wrappers:
        lines = ShapeRule(wrapper).lines
        name = next((name for name, known in shapes.items() if known == lines), None)
        name = name or f"shapes_{wrapper.symbol if shapes else function.symbol}"
        shapes[name] = lines
        overloads.append(_overload(wrapper, name, names_devices, plan))
    arguments = parameters = signatures.common_parameters(function)
    if parameters != signatures.ANY_PARAMETERS:
        first = function.wrappers[0].signature.parameters
        arguments = ", ".join(f"{each.name}={each.name}" if each.keyword_only else each.name for each in first)
    doc = "\n\n".join(signatures.docs(function))
    return Described(
        function.name, function.symbol, python_literals(doc) if doc else [], parameters, arguments, shapes, overloads
    )
