"""Prints a function's signature in the three forms that targets need.

For `axpy`, they are:

    axpy($module, /, alpha, x, y)                                 `docstring`, for `inspect.signature`
    {"axpy", "alpha, x[n], y[n]"}                                 `runtime_signature`, for keywords and errors
    // axpy(alpha: float, x: float64[n], y: float64[n]) -> None   `heading`, for a reader of the C++
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Parameter, after_self, parameter_list, tuple_of
from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH, long_string_literal, string_literal, wrapped
from cwrap.targets.overload_lists import listed

ANY_PARAMETERS = "*args, **kwargs"


def _unannotated(parameter: Parameter) -> str:
    default = parameter.default
    return parameter.name if default is None else f"{parameter.name}={default}"


def docs(function: Function) -> list[str]:
    """The distinct docstrings of a function's overloads."""
    return list(dict.fromkeys(signature.doc for signature in function.signatures if signature.doc))


def _common_list(function: Function) -> list[str]:
    """The parameters that all the overloads have, or `*args, **kwargs` if they differ."""
    first, *others = (parameter_list(signature.parameters, _unannotated) for signature in function.signatures)
    return first if all(other == first for other in others) else [ANY_PARAMETERS]


def common_parameters(function: Function) -> str:
    return ", ".join(_common_list(function))


def docstring(function: Function) -> str:
    """A function's docstring, headed by the line from which CPython makes its `__text_signature__`."""
    signatures, paragraphs = function.signatures, docs(function)
    if signatures[0].registered:
        return "\n\n".join(paragraphs)
    parameters = _common_list(function)
    if not function.is_constructor:
        parameters = after_self("$self" if function.owner else "$module", parameters)
    if len(signatures) > 1:
        paragraphs.append("\n".join(filter(None, listed(signatures))))
    return f"{function.name}({', '.join(parameters)})\n--\n\n" + "\n\n".join(paragraphs)


def _name_and_shape(binding: Binding) -> str:
    name = binding.name.replace("[", "{").replace("]", "}")  # the path of a part, whose brackets are no shape
    name = f"{name}[*]" if binding.looped else name
    return f"{name}{binding.item.array.shape}" if binding.item.array else name


def _parameter_entry(parameter: Parameter) -> str:
    text = _name_and_shape(parameter.binding) if parameter.binding else parameter.name
    return text if parameter.default is None else f"{text}="


def runtime_signature(wrapper: WrapperBuilder, unheld_slots: range = range(0)) -> str:
    """The definition of the wrapper's cwrap::Signature. core/signature.h explains its text and its unheld slots."""
    signature = wrapper.signature
    text = ", ".join(parameter_list(signature.parameters, _parameter_entry))
    if parts := signature.parts:
        text += f" | {', '.join(map(_name_and_shape, parts))}"
    allocated = signature.allocated
    for mark, role in ((" ->", Role.OUTPUT), (";", Role.WORKSPACE)):
        if made := [_name_and_shape(binding) for binding in allocated if binding.role is role]:
            text += f"{mark} {', '.join(made)}"
    start = f'static cwrap::Signature signature_{wrapper.symbol}{{"{signature.name}",'
    end = f", /* unheld slots */ {{{unheld_slots[0]}, {unheld_slots[-1]}}}}};" if unheld_slots else "};"
    if len(start) + len(text) + len(end) < LINE_WIDTH:
        return f"{start} {string_literal(text)}{end}"
    return f"{start}\n    {long_string_literal(text, 4)}{end}"


def heading(signature: Signature) -> str:
    """The comment above a wrapper. It names the file but no line, which would change with every edit above it."""
    source = f"    {signature.option.at.source.name}"
    if len(one_line := f"// {signature}{source}") <= LINE_WIDTH or signature.registered:
        return one_line
    start, results = f"{signature.full_name}(", tuple_of([str(result) for result in signature.results])
    lines = wrapped(start, parameter_list(signature.parameters, str), ")", margin=3).split("\n")
    ending = f"-> {results}{source}"
    if len(lines[-1] + ending) + 4 <= LINE_WIDTH:
        lines[-1] += f" {ending}"
    else:
        lines.append(f"    {ending}")
    return "\n".join(f"// {line}" for line in lines)
