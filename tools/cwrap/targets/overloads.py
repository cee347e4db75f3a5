"""An overload's entry in the table from which the runtime chooses, by the rule in match.h."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.signature import Parameter, Signature
from cwrap.model.text import indent, long_string_literal, wrapped
from cwrap.pipeline.base_kind import EXACT


def _matches(parameter: Parameter, slot: int) -> Iterator[str]:
    if binding := parameter.binding:
        match = binding.kind.match(str(slot))
        if match != EXACT:
            yield f"call.is_none({slot}) ? {EXACT} : {match}" if binding.nullable else match
    for position, output in enumerate(parameter.outputs):
        if output.array:
            flags = ", cwrap::OnCuda" if output.is_on_gpu else ""
            yield f"call.out<{output.array.element.tag}{flags}>({slot}, {position}, {len(parameter.outputs)})"


def overload_entry(functions: str, signature: Signature, call_type: str) -> str:
    """`functions` are the first fields of the entry; `call_type` rates the arguments."""
    matches = [match for slot, parameter in enumerate(signature.parameters) for match in _matches(parameter, slot)]
    rating = indent(wrapped("return cwrap::worst({", matches, "});", margin=7), " " * 9)
    return (
        f"      {{{functions},\n"
        f"       {long_string_literal(str(signature), 7)},\n"
        f"       []({call_type}{' call' if matches else ''}) {{\n"
        f"{rating}\n"
        "       }},"
    )
