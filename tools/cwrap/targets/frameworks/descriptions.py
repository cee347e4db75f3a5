"""Describes each function to the embedded Python, as calls of the classes in embedded/overloads.py."""

from __future__ import annotations

from typing import Any, NamedTuple

from cwrap.analysis.kind import Kind
from cwrap.analysis.signature import Parameter, Result
from cwrap.model.text import python_literals
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.frameworks.backward import backward_of
from cwrap.targets.frameworks.kernels import form_of, is_array, is_batched, kernel_results, scratch_results
from cwrap.targets.frameworks.shapes import ShapeRule
from cwrap.targets.overloads import is_promoted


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


def _array_keywords(kind: Kind, is_looped: bool) -> tuple[str, dict[str, Any]]:
    """With the dtype. An array of structs is one of bytes."""
    element, array = kind.element, kind.array
    assert element
    parts = array.shape.parts if array else ()
    keywords = {
        "shape": ascii(("...", *parts) if is_looped else parts),
        "fortran": array and array.is_fortran and not is_looped,
        "record": element.is_struct and f"MODULE.{element.dtype}._itemsize",
    }
    return element.stored_dtype if element.is_struct else element.dtype, keywords


def _parameter(parameter: Parameter, names_device: bool) -> str:
    binding = parameter.binding
    assert binding
    keywords = {"default": parameter.default, "keyword_only": parameter.keyword_only, "nullable": binding.nullable}
    dtype, array = parameter.dtype or "", binding.array
    if array or binding.looped:
        dtype, more = _array_keywords(binding.kind, binding.looped)
        converts = (binding.looped and not binding.in_place) or (array and array.converts)
        keywords.update(more, converts=converts and not more["record"], copies=array and array.copies)
        keywords.update(in_place=binding.in_place, looped=binding.looped, promotes=is_promoted(binding))
        keywords.update(zeros=binding.defaults_to_zeros)
        keywords.update(on_gpu=binding.is_on_gpu, device=names_device and ascii(parameter.device or "cpu"))
    elif binding.kind.enum:
        keywords["enum"] = f"MODULE.{binding.kind.enum}"
    return _call("Parameter", parameter.name, form_of(binding), dtype, **keywords)


def _result(result: Result) -> str:
    if is_array(result):
        dtype, keywords = _array_keywords(
            result.kind, bool(result.gathered or (result.binding and result.binding.looped))
        )
        return _call("Result", result.name, dtype, **keywords, on_gpu=result.device == "cuda")
    assert result.kind.element
    return _call("Result", result.name, result.kind.element.dtype)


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
        is_batched(signature, wrapper.ctx.conventions),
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
