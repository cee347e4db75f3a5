"""Prints each function's plan: calls of the classes in embedded/shared/plan.py, which explains every field.

A plan holds all that the embedded Python knows of a function. Whatever follows from the declaration is worked out
before it is printed, so that the Python never has to read meaning out of a name.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.gradients import Pairing
from cwrap.analysis.interface import Parameter, Result
from cwrap.analysis.offers import has_gradient
from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import python_literals
from cwrap.targets import signatures
from cwrap.targets.frameworks.kernels import (
    SKIPPED,
    can_skip,
    form_of,
    is_array,
    is_batched,
    kernel_results,
    pairing_of,
    scratch_results,
)
from cwrap.targets.frameworks.shapes import ShapeRule
from cwrap.targets.overload_lists import listed
from cwrap.targets.overloads import is_promoted
from cwrap.types.arrays import ArrayType
from cwrap.types.has_type import HasType

# In these three classes, which functions.py.j2 prints, a list of strings is Python source with one item for each line.


class BackwardPlan(NamedTuple):
    symbol: str
    sources: list[str]
    gradients: list[str]
    guarded: tuple[str, ...]


class OverloadPlan(NamedTuple):
    symbol: str
    text: list[str]
    listing: list[str] | None  # None if it is the same as `text`
    parameters: list[str]
    results: list[str]
    returns: list[str]
    shapes: str  # the name of its shape function
    keywords: list[str]
    scratch: list[str]
    backward: BackwardPlan | None


class FunctionPlan(NamedTuple):
    name: str
    symbol: str
    doc: list[str]
    parameters: str  # of the function that users call
    arguments: str  # with which that function passes them on
    shapes: dict[str, list[str]]  # the body of each shape function, by its name
    overloads: list[OverloadPlan]


def function_plan(function: Function, wrappers: Sequence[WrapperBuilder]) -> FunctionPlan:
    """`wrappers` are all those of the module, among which are the backward functions."""
    # An op without CUDA overloads takes any device's tensors while tracing, since its user may register more kernels.
    is_torch = function.wrappers[0].ctx.target == "torch"
    names_devices = is_torch and any(signature.runs_on_gpu for signature in function.signatures)

    shape_functions: dict[tuple[str, ...], str] = {}  # overloads with the same rule share one
    overloads = []
    for wrapper, listing in zip(function.wrappers, listed(function.signatures), strict=True):
        pairing = pairing_of(wrapper, wrappers)
        new_name = f"shapes_{wrapper.symbol if shape_functions else function.symbol}"
        shapes = shape_functions.setdefault(tuple(ShapeRule(wrapper, pairing).lines), new_name)
        backward = _backward(wrapper.signature, pairing, wrappers) if pairing else None
        overloads.append(_overload(wrapper, listing, shapes, backward, names_devices))

    arguments = parameters = signatures.common_parameters(function)
    if parameters != signatures.ANY_PARAMETERS:
        arguments = ", ".join(
            f"{parameter.name}={parameter.name}" if parameter.keyword_only else parameter.name
            for parameter in function.wrappers[0].signature.parameters
        )
    doc = "\n\n".join(signatures.docs(function))
    return FunctionPlan(
        name=function.name,
        symbol=function.symbol,
        doc=python_literals(doc) if doc else [],
        parameters=parameters,
        arguments=arguments,
        shapes={name: list(lines) for lines, name in shape_functions.items()},
        overloads=overloads,
    )


def _overload(
    wrapper: WrapperBuilder, listing: str, shapes: str, backward: BackwardPlan | None, names_devices: bool
) -> OverloadPlan:
    signature, conventions = wrapper.signature, wrapper.ctx.conventions
    parameters = [_parameter(parameter, names_devices) for parameter in signature.parameters]
    if can_skip(signature):
        parameters.append(_call("Parameter", SKIPPED, "int", "int64", default="0", keyword_only=True))
    keywords = {
        "batched": is_batched(signature, conventions),
        "on_gpu": signature.runs_on_gpu,
        "stateful": signature.stateful,
        "autocast": signature.autocast,
    }
    return OverloadPlan(
        symbol=wrapper.symbol,
        text=python_literals(str(signature)),
        listing=None if listing == str(signature) else python_literals(listing) or ["''"],
        parameters=parameters,
        results=[_result(result, signature) for result in kernel_results(signature, conventions)],
        returns=[result.name for result in signature.results],
        shapes=shapes,
        keywords=[f"{name}={value!a}" for name, value in keywords.items() if value],
        scratch=[_result(Result(array.type, array), signature) for array in scratch_results(signature, conventions)],
        backward=backward,
    )


def _backward(forward: Signature, pairing: Pairing, wrappers: Sequence[WrapperBuilder]) -> BackwardPlan:
    sources = [
        f"{name!a}: {_call('Source', source.origin.value, source.name)}" for name, source in pairing.sources.items()
    ]
    if can_skip(pairing.backward):
        sources.append(f"{SKIPPED!a}: {_call('Source', 'skipped', '')}")
    gradients = []
    for name, binding in pairing.gradients.items():
        may_be_longer = binding.array is not None and not binding.array.shape.is_exact
        gradient = _call("Gradient", binding.name, padded=may_be_longer, summed=forward.loop is not None)
        gradients.append(f"{name!a}: {gradient}")
    symbol = next(wrapper.symbol for wrapper in wrappers if wrapper.signature is pairing.backward)
    return BackwardPlan(symbol, sources, gradients, pairing.guarded)


def _parameter(parameter: Parameter, names_device: bool) -> str:
    binding = parameter.binding
    assert binding  # only `out` has no binding, and a framework's function has no `out`
    item = binding.item  # of a list; anything else is its own item
    dtype, details = _dtype_and_details(item, names_device)
    if not binding.differentiable and form_of(item) == "array":
        details["differentiable"] = "False"
    if binding.listed:
        item_plan = _call("Parameter", parameter.name, form_of(item), dtype, **details)
        details = {"shape": ascii((binding.listed.length_text,)), "item": item_plan}
    passing = {"default": parameter.default, "keyword_only": parameter.keyword_only, "nullable": binding.nullable}
    return _call("Parameter", parameter.name, form_of(binding), dtype, **passing, **details)


def _dtype_and_details(binding: Binding, names_device: bool) -> tuple[str, dict[str, Any]]:
    """The dtype of a parameter that is no list, and the keywords of `Parameter` that describe its type."""
    if binding.chooser:
        return binding.chooser.dtype, {"is_default": binding.chooser.is_default}
    array = binding.array
    number_dtype = Parameter(binding.name, binding).dtype or ""
    if form_of(binding) != "array":
        return number_dtype, {"enum": binding.enum and f"MODULE.{binding.enum.name}"}
    place = {"on_gpu": binding.is_on_gpu, "device": names_device and ascii("cuda" if binding.is_on_gpu else "cpu")}
    if binding.is_traced:
        return number_dtype, {"traced": True, **place}
    dtype, storage = _dtype_and_storage(binding, binding.looped)
    converts = (binding.looped and not binding.in_place) or (array and array.casts)
    generic = binding.argument.generic
    return dtype, {
        **storage,
        "gaps": array and not binding.looped and _gaps(array),
        "converts": converts and not storage["record"],
        "rounds": array and array.rounds,
        "copies": array and array.copies,
        "in_place": binding.in_place,
        "looped": binding.looped,
        "promotes": is_promoted(binding) and generic and ascii(generic.base),
        "zeros": binding.defaults_to_zeros,
        **place,
    }


def _gaps(array: ArrayType) -> str:
    """Autograd and vmap need not make such an array dense. With `align` they do, since a slice may start anywhere."""
    if array.element.is_struct:
        return ""
    if array.converts and not array.casts:  # the kernel makes its own copy
        return ascii("any")
    has_gaps = array.layout in ("rows", "strided", "any") and array.alignment == 1
    return ascii(array.layout) if has_gaps else ""


def _dtype_and_storage(value: HasType, is_looped: bool) -> tuple[str, dict[str, Any]]:
    """An array's dtype, and the keywords that say how it lies in memory. An array of structs is one of bytes."""
    element, array = value.element, value.array
    assert element
    dimensions = array.shape.parts if array else ()
    storage = {
        "shape": ascii(("...", *dimensions) if is_looped else dimensions),
        "fortran": array and array.is_fortran and not is_looped,
        "record": element.is_struct and f"MODULE.{element.dtype}._itemsize",
    }
    return element.stored_dtype if element.is_struct else element.dtype, storage


def _result(result: Result, signature: Signature) -> str:
    binding = result.binding
    common = {
        "differentiable": None if has_gradient(result, signature) else "False",
        "when": result.when and ascii(result.when.text),
    }
    if not is_array(result):
        assert result.element
        return _call("Result", result.name, result.element.dtype, **common)
    dtype, storage = _dtype_and_storage(result, bool(result.gathered or (binding and binding.looped)))
    is_skippable = binding and binding.skippable
    if result.array and result.array.like:
        storage |= {"like": ascii(signature.bindings[result.array.like].name), "rows": result.array.layout == "rows"}
    return _call(
        "Result", result.name, dtype, **storage, on_gpu=result.device == "cuda", skippable=is_skippable, **common
    )


def _call(function: str, *arguments: object, **keywords: object) -> str:
    """The source of a call. `arguments` are values, and `keywords` are source; a false one keeps its default."""
    texts = [*map(ascii, arguments), *(f"{name}={value}" for name, value in keywords.items() if value)]
    return f"{function}({', '.join(texts)})"
