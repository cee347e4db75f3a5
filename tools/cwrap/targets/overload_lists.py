"""Lists a function's overloads for people: in its docstring, and in the error for a call that none takes.

Each overload has a line. But several names in `dtypes` make dozens of overloads that are alike, so those share one:

    quantise(x: in_t[n], out_t: dtype = int8) -> out_t[n]
        with (in_t, out_t) as (float16, int8), (float16, uint8), (float32, int8) or (float32, uint8)
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from cwrap.analysis.binding import Binding
from cwrap.analysis.c_result import declared_return
from cwrap.analysis.interface import Parameter, parameter_list, tuple_of
from cwrap.analysis.signature import Signature
from cwrap.model.nodes import Option
from cwrap.model.scalars import with_parts
from cwrap.model.text import IDENTIFIER, LINE_WIDTH, one_of


def _with_return_name(text: str, option: Option) -> str:
    """Puts the name in `return` in place of the dtype of an array that C returns, or that gathers its results."""
    names = with_parts(option.named_dtypes)
    name = next((word for word in IDENTIFIER.findall(declared_return(option)[0]) if word in names), None)
    return text.replace(f"{names[name]}[", f"{name}[", 1) if name else text


def _as_declared(text: str, binding: Binding | None, option: Option) -> str:
    """Puts the declared name in place of an array's dtype."""
    if binding is None or binding.variable == "result":
        return _with_return_name(text, option)
    element = binding.item.element
    if not binding.argument.generic or not element:
        return text
    return text.replace(f"{element.dtype}[", f"{binding.argument.generic.base}[", 1)


def _parameter(parameter: Parameter, option: Option) -> str:
    binding = parameter.binding
    if binding is None:
        outputs = [_as_declared(output.summary, output, option) for output in parameter.outputs]
        return parameter.annotated(f"{tuple_of(outputs)} | None")
    if binding.chooser:
        return f"{parameter.name}: dtype" + (f" = {binding.default.text}" if binding.default else "")
    return parameter.annotated(_as_declared(parameter.summary, binding, option))


def _shared_line(signature: Signature) -> str | None:
    """None for an overload that has a line of its own."""
    has_chooser = any(binding.chooser for binding in signature.bindings.values())
    if len(signature.option.named_dtypes) < 2 and not has_chooser:
        return None
    option = signature.option
    results = [_as_declared(str(result), result.gathered or result.binding, option) for result in signature.results]
    parameters = ", ".join(parameter_list(signature.parameters, lambda parameter: _parameter(parameter, option)))
    return f"{signature.full_name}({parameters}) -> {tuple_of(results)}"


def _together(words: Sequence[str]) -> str:
    """No line is broken at a no-break space, so a combination stays whole."""
    return words[0] if len(words) == 1 else "(" + ",\N{NO-BREAK SPACE}".join(words) + ")"


def _combinations(signatures: list[Signature]) -> str:
    listed = one_of(_together(list(signature.option.named_dtypes.values())) for signature in signatures)
    text = f"with {_together(list(signatures[0].option.named_dtypes))} as {listed}"
    lines = textwrap.fill(text, LINE_WIDTH - 16, initial_indent=" " * 4, subsequent_indent=" " * 4)
    return lines.replace("\N{NO-BREAK SPACE}", " ")


def listed(signatures: Sequence[Signature]) -> list[str]:
    """The text of each overload. It is empty for one that the text of an earlier one includes."""
    groups: dict[object, list[Signature]] = {}
    lines = [_shared_line(signature) for signature in signatures]
    keys = [(line, signature.condition) for line, signature in zip(lines, signatures, strict=True)]
    for key, signature in zip(keys, signatures, strict=True):
        groups.setdefault(key, []).append(signature)
    texts = []
    for key, line, signature in zip(keys, lines, signatures, strict=True):
        if line is None:
            texts.append(str(signature))
        else:
            texts.append(f"{line}\n{_combinations(groups[key])}" if signature is groups[key][0] else "")
    return texts
