"""Describes each function to the Python half, as calls of the classes in half/overloads.py."""

from __future__ import annotations

from typing import Any, NamedTuple

from cwrap.model.scalars import Scalar
from cwrap.pipeline.driver import Plan
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import ArrayType, Binding, Parameter, Returned
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.frameworks.shapes import ShapeWriter


class Described(NamedTuple):
    name: str
    symbol: str
    doc: str
    parameters: str
    arguments: str
    shapes: dict[str, list[str]]
    overloads: list[str]


def name_of(returned: Returned) -> str:
    return returned.binding.name if returned.binding else "result"


def returned(wrapper: Wrapper, with_written: bool) -> list[Returned]:
    """What the Python function returns; `with_written` adds the arrays written in place, in C order."""
    listed = {each.binding for each in wrapper.returns}
    written = [each for each in wrapper.arrays if with_written and each.in_place and each not in listed]
    if not written:
        return wrapper.returns
    added = [Returned(each.variable, "", None, each.array, each, each.nullable, True) for each in written]
    order: list[Binding | None] = [None, *wrapper.bindings.values()]
    named = wrapper.result is not None and wrapper.result.cpp == "auto"  # `return: argument N` fixes the order
    return (
        wrapper.returns + added
        if named
        else sorted(wrapper.returns + added, key=lambda each: order.index(each.binding))
    )


def made(wrapper: Wrapper, with_written: bool) -> list[Returned]:
    """The results of the kernel."""
    return [
        each
        for each in returned(wrapper, with_written)
        if not each.given or (with_written and each.binding and each.binding.in_place)
    ]


def kind_of(binding: Binding) -> str:
    """How the argument travels: array, bool, int, float, complex, str, char or enum."""
    if binding.converter is None:
        return "array"
    travels = binding.converter.travels_as
    return (
        "enum"
        if binding.converter.enum
        else travels.python_type
        if isinstance(travels, Scalar)
        else "char"
        if travels == "char"
        else "str"
    )


def _call(function: str, *arguments: object, **keywords: object) -> str:
    """Keywords that are false are left to their defaults."""
    texts = [*map(ascii, arguments), *(f"{name}={value}" for name, value in keywords.items() if value)]
    return f"{function}({', '.join(texts)})"


def _array_keywords(array: ArrayType) -> dict[str, Any]:
    return {"shape": ascii(array.shape.parts), "fortran": array.layout[0] == "F"}


def _parameter(parameter: Parameter) -> str:
    binding = parameter.binding
    assert binding
    keywords: dict[str, Any] = {
        "default": parameter.default,
        "keyword_only": parameter.keyword_only,
        "nullable": binding.nullable,
    }
    if array := binding.array:
        keywords |= {
            **_array_keywords(array),
            "converts": array.converts,
            "copies": array.copies,
            "in_place": binding.in_place,
        }
        return _call("Parameter", parameter.name, "array", array.element.dtype, **keywords)
    assert binding.converter
    travels, enum = binding.converter.travels_as, binding.converter.enum
    dtype = travels.dtype if isinstance(travels, Scalar) and not enum else ""
    return _call("Parameter", parameter.name, kind_of(binding), dtype, **keywords, enum=enum and f"MODULE.{enum}")


def _result(result: Returned) -> str:
    if result.array:
        return _call("Result", name_of(result), result.array.element.dtype, **_array_keywords(result.array))
    travels = result.converter and result.converter.travels_as
    assert isinstance(travels, Scalar)
    return _call("Result", name_of(result), f"{travels.kind}8" if travels.is_packed else travels.dtype)


def offered_to_backward(forward: Wrapper) -> dict[str, Scalar | None]:
    """What a backward function may take, by name: for an array its element, for a scalar None."""
    offered: dict[str, Scalar | None] = {}
    for result in made(forward, False):
        element = result.array.element if result.array else result.converter and result.converter.travels_as
        assert isinstance(element, Scalar)
        offered[name_of(result)] = offered[f"grad_{name_of(result)}"] = element
    return offered | {
        p.name: p.binding.array.element if p.binding and p.binding.array else None for p in forward.parameters
    }


def backward_of(forward: Wrapper, wrappers: list[Wrapper]) -> Wrapper | None:
    """Of the overloads of `backward` with the same element types, the one whose names match best."""
    if not forward.backward:
        return None
    offered = offered_to_backward(forward)

    def agrees(backward: Wrapper) -> bool:
        pairs = [(offered.get(each.name), each.array.element) for each in backward.arrays if each.array]
        return all(element is None or element.dtype == own.dtype for element, own in pairs)

    def fit(backward: Wrapper) -> tuple[bool, int]:
        complete = all(each.name in offered or each.default is not None for each in backward.parameters)
        return complete, sum(each.name in offered for each in backward.parameters)

    named = [each for each in wrappers if forward.backward in (each.option.name, each.name)]
    return max(filter(agrees, named), key=fit, default=None)


def describe(function: Function, plan: Plan, with_written: bool) -> Described:
    shapes: dict[str, list[str]] = {}
    overloads = []
    for wrapper in function.wrappers:
        lines = ShapeWriter(wrapper).lines()
        shape_name = next((name for name, known in shapes.items() if known == lines), f"shapes_{wrapper.symbol}")
        shapes[shape_name] = lines
        backward = backward_of(wrapper, plan.wrappers)
        fields = [
            ascii(wrapper.symbol),
            ascii(signatures.summary(wrapper)),
            f"[{', '.join(map(_parameter, wrapper.parameters))}]",
            f"[{', '.join(map(_result, made(wrapper, with_written)))}]",
            ascii([name_of(each) for each in returned(wrapper, with_written)]),
            shape_name,
            f"batched={wrapper.batched}, backward={backward and backward.symbol!a}",
        ]
        overloads.append("Overload(\n" + "".join(f"        {field},\n" for field in fields) + "    )")
    parameters = signatures.common_parameters(function)
    passed = [
        f"{each.name}={each.name}" if each.keyword_only else each.name for each in function.wrappers[0].parameters
    ]
    arguments = parameters if parameters == signatures.ANY_PARAMETERS else ", ".join(passed)
    doc = ascii("\n\n".join(signatures.docs(function)) or None)
    return Described(function.name, function.symbol, doc, parameters, arguments, shapes, overloads)
