"""Describes each function to the embedded Python, as calls of the classes in embedded/overloads.py."""

from __future__ import annotations

from typing import Any, NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Parameter, Result
from cwrap.analysis.kind import Kind
from cwrap.model.text import python_literals
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.frameworks.backward import backward_of, dimensions_taken
from cwrap.targets.frameworks.kernels import (
    SKIPPED,
    can_skip,
    form_of,
    is_array,
    is_batched,
    kernel_results,
    scratch_results,
)
from cwrap.targets.frameworks.shapes import shape_rule
from cwrap.targets.overloads import is_promoted


class DescribedOverload(NamedTuple):
    symbol: str
    text: list[str]  # these three hold Python, an item a line
    parameters: list[str]
    results: list[str]
    returns: list[str]
    shapes: str
    keywords: list[str]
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


def _value_keywords(binding: Binding, names_device: bool) -> tuple[str, dict[str, Any]]:
    """With the dtype. For a list, `binding` has the kind of an item."""
    kind, array = binding.kind, binding.array
    dtype = Parameter(binding.name, binding).dtype or ""
    if form_of(binding) != "array":
        return dtype, {"enum": kind.enum and f"MODULE.{kind.enum}"}
    keywords: dict[str, Any] = {"traced": True}
    if not binding.is_traced:
        dtype, keywords = _array_keywords(kind, binding.looped)
        converts = (binding.looped and not binding.in_place) or (array and array.converts)
        keywords.update(converts=converts and not keywords["record"], copies=array and array.copies)
        keywords.update(in_place=binding.in_place, looped=binding.looped, promotes=is_promoted(binding))
        keywords.update(zeros=binding.defaults_to_zeros)
    keywords.update(on_gpu=binding.is_on_gpu, device=names_device and ascii("cuda" if binding.is_on_gpu else "cpu"))
    return dtype, keywords


def _parameter(parameter: Parameter, names_device: bool) -> str:
    binding = parameter.binding
    assert binding
    keywords = {"default": parameter.default, "keyword_only": parameter.keyword_only, "nullable": binding.nullable}
    item = binding._replace(kind=binding.item)
    dtype, more = _value_keywords(item, names_device)
    if binding.kind.listed:
        described = _call("Parameter", parameter.name, form_of(item), dtype, **more)
        more = {"shape": ascii((binding.kind.listed.text,)), "item": described}
    return _call("Parameter", parameter.name, form_of(binding), dtype, **keywords, **more)


def _result(result: Result, is_saved: bool = False) -> str:
    binding = result.binding
    if is_array(result):
        dtype, keywords = _array_keywords(result.kind, bool(result.gathered or (binding and binding.looped)))
        keywords.update(on_gpu=result.device == "cuda", skippable=binding and binding.skippable)
        return _call("Result", result.name, dtype, **keywords, saved=is_saved)
    assert result.kind.element
    return _call("Result", result.name, result.kind.element.dtype, saved=is_saved)


def _overload(wrapper: Wrapper, shapes: str, names_devices: bool, plan: Plan) -> DescribedOverload:
    signature, conventions = wrapper.signature, wrapper.ctx.conventions
    backward = backward_of(signature, plan.wrappers)
    parameters = [_parameter(each, names_devices) for each in signature.parameters]
    if can_skip(signature):
        parameters.append(_call("Parameter", SKIPPED, "int", "int64", default="0", keyword_only=True))
    dimensions = dimensions_taken(signature, backward.signature) if backward else []
    keywords = {
        "batched": is_batched(signature, conventions),
        "backward": backward and backward.symbol,
        "dimensions": tuple(each.name for each in dimensions),
        "on_gpu": signature.runs_on_gpu,
        "stateful": signature.stateful,
        "autocast": signature.autocast,
    }
    return DescribedOverload(
        wrapper.symbol,
        python_literals(str(signature)),
        parameters,
        [_result(each, each in signature.saved) for each in kernel_results(signature, conventions)],
        [each.name for each in signature.results],
        shapes,
        [f"{name}={value!a}" for name, value in keywords.items() if value],
        [_result(Result(each.kind, each)) for each in scratch_results(signature, conventions)],
    )


def describe(function: Function, plan: Plan) -> Described:
    shapes: dict[str, list[str]] = {}
    overloads = []
    # An op without CUDA overloads takes any device's tensors while tracing, since its user may register more kernels.
    names_devices = function.wrappers[0].ctx.target == "torch" and any(each.runs_on_gpu for each in function.signatures)
    for wrapper in function.wrappers:
        lines = shape_rule(wrapper, plan.wrappers).lines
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
