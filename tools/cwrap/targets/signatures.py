"""A function's signature in the forms that all targets print."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from cwrap.model.text import string_literal
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Binding, Parameter, Role
from cwrap.pipeline.wrapper import Wrapper

ANY_PARAMETERS = "*args, **kwargs"


def parameter_list(parameters: Iterable[Parameter], show: Callable[[Parameter], str]) -> list[str]:
    """Each parameter as `show` gives it, with `*` before the keyword-only ones."""
    shown, starred = [], False
    for parameter in parameters:
        if parameter.keyword_only and not starred:
            shown.append("*")
            starred = True
        shown.append(show(parameter))
    return shown


def plain(parameter: Parameter) -> str:
    return parameter.name if parameter.default is None else f"{parameter.name}={parameter.default}"


def annotated(parameter: Parameter, annotation: str = "") -> str:
    text = f"{parameter.name}: {annotation or parameter.summary}"
    return text if parameter.default is None else f"{text} = {parameter.default}"


def combined(results: list[str]) -> str:
    return results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]" if results else "None"


def summary(wrapper: Wrapper) -> str:
    """`axpy(alpha: float, x: float64[n], y: float64[n]) -> None`"""
    name = f"{wrapper.owner.name}.{wrapper.name}" if wrapper.owner and not wrapper.is_constructor else wrapper.name
    parameters = ", ".join(parameter_list(wrapper.parameters, annotated))
    return f"{name}({parameters}) -> {combined([returned.summary for returned in wrapper.returns])}"


def docs(function: Function) -> list[str]:
    return [doc for doc in dict.fromkeys(each.option.get("doc", "").strip() for each in function.wrappers) if doc]


def common_parameters(function: Function) -> str:
    lists = {", ".join(parameter_list(wrapper.parameters, plain)) for wrapper in function.wrappers}
    return lists.pop() if len(lists) == 1 else ANY_PARAMETERS


def docstring(function: Function) -> str:
    """With the first line that `inspect.signature` reads."""
    if function.wrappers[0].registered_flags:
        return "\n\n".join(docs(function))
    parameters = common_parameters(function)
    own = "" if function.is_constructor else "$self, /" if function.owner else "$module, /"
    overloads = ["\n".join(map(summary, function.wrappers))] if len(function.wrappers) > 1 else []
    return f"{function.name}({', '.join(filter(None, (own, parameters)))})\n--\n\n" + "\n\n".join(
        docs(function) + overloads
    )


def _entry(name: str, binding: Binding | None) -> str:
    return f"{name}{binding.array.shape}" if binding and binding.array else name


def runtime_signature(wrapper: Wrapper, last_read: str = "") -> str:
    """The definition of the wrapper's cwrap::Signature; signature.h describes the text."""
    entries = parameter_list(wrapper.parameters, lambda p: _entry(p.name, p.binding) + "=" * (p.default is not None))
    text = ", ".join(entries)
    for mark, role in ((" ->", Role.OUTPUT), (";", Role.WORKSPACE)) if wrapper.hidden else ():
        if made := [_entry(binding.name, binding) for binding in wrapper.hidden if binding.role is role]:
            text += f"{mark} {', '.join(made)}"
    fields = f'"{wrapper.name}", {string_literal(text)}' + (f", /* last_read */ {last_read}" if last_read else "")
    return f"static cwrap::Signature signature_{wrapper.symbol}{{{fields}}};"


def origin(wrapper: Wrapper) -> str:
    """The comment above a wrapper. It names no line, which would change with every edit above it."""
    return f"// {summary(wrapper)}    {wrapper.option.at.source.name}"
