"""A function's signature in the forms that all targets print."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Parameter, after_self, parameter_list, tuple_of
from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH, long_string_literal, string_literal, wrapped

ANY_PARAMETERS = "*args, **kwargs"


def plain(parameter: Parameter) -> str:
    default = parameter.default
    return parameter.name if default is None else f"{parameter.name}={default}"


def docs(function: Function) -> list[str]:
    return [doc for doc in dict.fromkeys(each.doc for each in function.signatures) if doc]


def _common_list(function: Function) -> list[str]:
    lists = [parameter_list(signature.parameters, plain) for signature in function.signatures]
    return lists[0] if lists.count(lists[0]) == len(lists) else [ANY_PARAMETERS]


def common_parameters(function: Function) -> str:
    return ", ".join(_common_list(function))


def docstring(function: Function) -> str:
    """With the first line that `inspect.signature` reads."""
    signatures, paragraphs = function.signatures, docs(function)
    if signatures[0].registered:
        return "\n\n".join(paragraphs)
    parameters = _common_list(function)
    if not function.is_constructor:
        parameters = after_self("$self" if function.owner else "$module", parameters)
    if len(signatures) > 1:
        paragraphs.append("\n".join(map(str, signatures)))
    return f"{function.name}({', '.join(parameters)})\n--\n\n" + "\n\n".join(paragraphs)


def _entry(binding: Binding) -> str:
    name = f"{binding.name}[*]" if binding.looped else binding.name
    return f"{name}{binding.item.array.shape}" if binding.item.array else name


def _parameter_entry(parameter: Parameter) -> str:
    text = _entry(parameter.binding) if parameter.binding else parameter.name
    return text if parameter.default is None else f"{text}="


def runtime_signature(wrapper: WrapperBuilder, quiet: range = range(0)) -> str:
    """The definition of the wrapper's cwrap::Signature; signature.h describes the text."""
    signature = wrapper.signature
    text, hidden = ", ".join(parameter_list(signature.parameters, _parameter_entry)), signature.allocated
    for mark, role in ((" ->", Role.OUTPUT), (";", Role.WORKSPACE)):
        if made := [_entry(binding) for binding in hidden if binding.role is role]:
            text += f"{mark} {', '.join(made)}"
    start = f'static cwrap::Signature signature_{wrapper.symbol}{{"{signature.name}",'
    end = f", /* quiet slots */ {{{quiet[0]}, {quiet[-1]}}}}};" if quiet else "};"
    if len(start) + len(text) + len(end) < LINE_WIDTH:
        return f"{start} {string_literal(text)}{end}"
    return f"{start}\n    {long_string_literal(text, 4)}{end}"


def heading(signature: Signature) -> str:
    """The comment above a wrapper. It names no line, which would change with every edit above it."""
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
