"""Writes an overload's entry in the table from which the runtime chooses, by the rule in match.h.

The entry has a function that rates a call without converting anything. For `axpy(alpha, x)` its body is:

    return cwrap::rating_of({call.scalar<double>(0), call.array<double>(1)});
"""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Parameter
from cwrap.analysis.signature import Signature
from cwrap.model.scalars import PART
from cwrap.model.text import indent, long_string_literal, wrapped
from cwrap.types.base import EXACT_MATCH
from cwrap.types.compounds import OptionalType, match_or_none


def _is_looped_number(binding: Binding) -> bool:
    element = binding.element
    return binding.looped and element is not None and not element.is_struct and not element.is_packed


def is_promoted(binding: Binding) -> bool:
    """Whether the argument takes part in NumPy's type promotion, which chooses one of a loop's `dtypes`."""
    generic = binding.argument.generic
    has_name = generic is not None and not generic.base.endswith(PART)
    return has_name and _is_looped_number(binding) and not binding.in_place


def _match(binding: Binding) -> str:
    """C++ that rates one argument."""
    slot, element = str(binding.slot), binding.element
    if not binding.looped or binding.in_place or element is None:
        return binding.type.match(slot)
    if element.is_struct:
        return f"cwrap::match_each_struct(call, {slot}, class_{element.dtype})"
    if element.is_packed:
        return f"call.array<{element.tag}, cwrap::Convert>({slot})"
    return f"cwrap::match_each<{element.tag}>(call, {{{slot}}})"


def _matches(parameter: Parameter, slot: int) -> Iterator[str]:
    """C++ for each rating of a parameter. It has none if anything matches, and `out` has one for each output."""
    binding = parameter.binding
    if binding and not is_promoted(binding):
        match = _match(binding)
        if match != EXACT_MATCH:
            yield match_or_none(str(slot), match) if isinstance(binding.accepted, OptionalType) else match
    for position, output in enumerate(parameter.outputs):
        element = output.element if output.array or output.looped else None
        if element and not element.is_struct and output.type.cpp != "char":  # a loop's `char`s are S1, not uint8
            flags = ", cwrap::OnCuda" if output.is_on_gpu else ""
            yield f"call.out<{element.tag}{flags}>({slot}, {position}, {len(parameter.outputs)})"


def _promotion(signature: Signature) -> Iterator[str]:
    """For each name of `dtypes`, C++ that rates its promoted arguments together, if it has any."""
    promoted = list(filter(is_promoted, signature.loop.inputs if signature.loop else ()))
    for name in signature.option.named_dtypes:
        group = [binding for binding in promoted if binding.argument.generic and binding.argument.generic.base == name]
        if group and (element := group[0].element):
            slots = ", ".join(str(binding.slot) for binding in group)
            yield f"cwrap::match_each<{element.tag}>(call, {{{slots}}}, /* promotes */ true)"


def _rating(signature: Signature, call_type: str, margin: int) -> tuple[str, str]:
    """The parameter and the body of the function that rates a call."""
    matches = [match for slot, parameter in enumerate(signature.parameters) for match in _matches(parameter, slot)]
    matches += _promotion(signature)
    body = indent(wrapped("return cwrap::rating_of({", matches, "});", margin=margin), " " * (margin + 2))
    return f"{call_type} call" if matches else call_type, body


def rating_function(name: str, signature: Signature, call_type: str) -> str:
    """The rating as a function of its own, to stand beside the wrapper. A type's `check` may need the macros there."""
    parameter, body = _rating(signature, call_type, 0)
    return f"static cwrap::Rating {name}({parameter}) {{\n{body}\n}}"


def overload_entry(functions: str, text: str, signature: Signature, call_type: str, rated_by: str = "") -> str:
    """One entry of the table.

    `functions` is C++ for its first fields, `text` describes it in an error, and `call_type` is the class that rates
    arguments. `rated_by` names a `rating_function` to use in place of a lambda.
    """
    if not rated_by:
        parameter, body = _rating(signature, call_type, 7)
        rated_by = f"[]({parameter}) {{\n{body}\n       }}"
    return f"      {{{functions},\n       {long_string_literal(text, 7)},\n       {rated_by}}},"
