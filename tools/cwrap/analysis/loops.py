"""Analyses `vectorize`, which calls the C function once for each element of its broadcast arguments.

With it, `double hypot(double x, double y)` takes arrays for `x` and `y`. Both are then *looped*: each element of the
loop has its own value. C's result is *gathered* into a new output array. An argument that sizes an array cannot be
looped, since all elements must have one shape.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings, Passing, Role
from cwrap.analysis.composites import with_parts
from cwrap.analysis.devices import device_of
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import CONSUMES, CONVERT, COPY, DEFAULT, KEEP_ALIVE, LIKE, VALUE, VECTORIZE, VECTORIZE_ARGUMENT
from cwrap.analysis.results import Results
from cwrap.analysis.scope import Conventions
from cwrap.analysis.signature import CResult, Loop, Shapes
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.nodes import NO_VALUES, Argument, Option
from cwrap.model.shapes import names
from cwrap.model.text import names_in, with_variables

TURN_IT_OFF = "write `vectorize: false` on this function"
_READS_ELEMENTS = re.compile(r"\bview_(\w+)\s*\.\s*(?:get|data)\b")


def _can_vary(binding: Binding) -> bool:
    """Whether the argument's type can be looped over. Any buffer of bytes is a single value, as text is."""
    return not binding.array.is_bytes if binding.array else bool(binding.number or binding.is_record)


def _expression_of(binding: Binding) -> str:
    """The C++ of the argument's `default` or `value`. It is empty if there is none, or only a literal default."""
    if binding.default and binding.default.literal is None:
        return binding.default.text
    text: str = binding.argument.get(VALUE) or ""
    return text


def sizing_variables(bindings: Bindings, shapes: Shapes) -> set[str]:
    """The variables whose values size an array or a list, or decide a `when`, if only through another argument."""
    by_variable = {binding.variable: binding for binding in bindings.values()}
    pending: list[str] = []
    for binding in bindings.values():
        if array := binding.item.array:
            pending += array.shape.texts
        if binding.listed:
            pending.append(binding.listed.length_text)
        if binding.when:
            pending += names(binding.when.expression)
    found: set[str] = set()
    while pending:
        text = pending.pop()
        named = names_in(with_variables(text, shapes.variables))
        named.update(f"arg_{stem}" for stem in _READS_ELEMENTS.findall(text))
        for variable in (named & by_variable.keys()) - found:
            found.add(variable)
            pending.append(_expression_of(by_variable[variable]))
    return found


def _is_looped_input(binding: Binding, sizing: set[str]) -> bool:
    """Whether the loop goes through this argument. Raises an Error if its own `vectorize` key cannot be obeyed."""
    declared = binding.argument.get(VECTORIZE_ARGUMENT)
    is_possible = binding.is_parameter and _can_vary(binding) and binding.variable not in sizing
    at = binding.argument.where(VECTORIZE_ARGUMENT)
    if declared and not is_possible and binding.role is not Role.OUTPUT:
        reason = "sizes an array" if binding.variable in sizing else "is no number, struct or array of the caller's"
        if binding.argument.part_of or binding.composite:
            reason = "belongs to an object with parts"
        raise Error(f"'{binding.name}' {reason}, so it is one value a call", at, "remove `vectorize`")
    if declared is False and binding.role is Role.OUTPUT:
        hint = "for an array that all elements share, remove `output`, and let the caller pass it"
        raise Error(f"each element has its own output '{binding.name}'", at, hint)
    return is_possible and declared is not False


def _refusals(bindings: Bindings) -> Iterator[Error]:
    """Yields an Error for each key of an argument that cannot work in a loop."""
    for binding in bindings.values():
        argument = binding.argument
        if binding.array and binding.array.shape.batched:
            yield Error("`vectorize` does not combine with `...`", argument.at, f"remove `[...]`, or {TURN_IT_OFF}")
        if binding.array and binding.array.copies and not binding.looped:
            hint = f"let '{binding.name}' vary, so that each has its own copy, or {TURN_IT_OFF}"
            yield Error(f"all elements would write to one copy of '{binding.name}'", argument.where(COPY), hint)
        if binding.array and binding.array.copies_if is not None:
            hint = f"write `copy: true`, or {TURN_IT_OFF}"
            yield Error(f"in a loop, '{binding.name}' is always copied", argument.where(COPY), hint)
        if binding.looped and binding.array and binding.array.casting != "safe":
            message = f"a loop takes any layout of '{binding.name}', and casts it only where that is safe"
            yield Error(
                message, argument.where(CONVERT), "remove `convert`, or write `vectorize: false` on this argument"
            )
        if binding.array and binding.array.like:
            yield Error("a loop's outputs are in C order", argument.where(LIKE), f"remove `like`, or {TURN_IT_OFF}")
        if binding.defaults_to_zeros:
            yield Error(f"a loop cannot allocate the input '{binding.name}'", argument.where(DEFAULT), TURN_IT_OFF)
        if binding.supplied_array:
            yield Error(f"`vectorize` cannot gather '{binding.name}', which C supplies", argument.at, TURN_IT_OFF)
        if binding.when and binding.looped:  # as for a ufunc, pandas, xarray and Dask expect an array for each output
            hint = f"declare a second function without it, or {TURN_IT_OFF}"
            yield Error(f"a loop has all its outputs, so '{binding.name}' cannot be None", binding.when.at, hint)
        if binding.consumed:
            yield Error(f"C can take '{binding.name}' over only once", argument.where(CONSUMES), TURN_IT_OFF)
        if binding.looped and argument.get(KEEP_ALIVE):
            hint = "write `vectorize: false` on this argument"
            yield Error(
                f"what C gets for one element of '{binding.name}' does not last", argument.where(KEEP_ALIVE), hint
            )


def with_looped(option: Option, bindings: Bindings, shapes: Shapes) -> Bindings:
    """Marks the looped inputs, and all outputs. If no input can be looped over, `vectorize` has no effect."""
    if device_of(option) is Device.CUDA:
        message = "`vectorize` loops on the CPU, and cannot read a GPU's memory"
        raise Error(message, option.where(VECTORIZE), TURN_IT_OFF)
    sizing = sizing_variables(bindings, shapes)
    inputs = [name for name, binding in bindings.items() if _is_looped_input(binding, sizing)]
    if not inputs:
        return bindings
    marked = {
        name: replace(binding, looped=name in inputs or binding.role is Role.OUTPUT, skippable=False)
        for name, binding in bindings.items()
    }
    if error := next(_refusals(marked), None):
        raise error
    return marked


def _check_result(option: Option, result: Result) -> None:
    """Raises an Error unless the result can be gathered into an array."""
    at = result.binding.argument.at if result.binding else option.where("return")
    element = result.element
    if result.trim:
        raise Error(
            "with `vectorize`, all elements have one length, so `trim` cannot apply", result.trim.at, TURN_IT_OFF
        )
    if result.optional:
        raise Error(f"with `vectorize`, '{result.name}' cannot be None for some elements", at, TURN_IT_OFF)
    if element is None or element.kind == "bytes" or (result.array and not result.binding):
        what = "an array that C returns" if result.array and not result.binding else f"'{result.type.summary}'"
        raise Error(
            f"`vectorize` gathers numbers, `char`, enums, plain structs and output arrays, not {what}", at, TURN_IT_OFF
        )


def _output_for(result: Result, slot: int, c_result: CResult | None) -> Binding:
    """The output array that gathers a result."""
    if result.binding:
        return replace(result.binding, role=Role.OUTPUT, slot=slot, looped=True, default=None, keyword_only=False)
    assert c_result
    argument = Argument(c_result.at, NO_VALUES, {}, "result", c_result.ctype)
    return Binding("result", "result", argument, Role.OUTPUT, result.type, Passing(), slot=slot, looped=True)


def _is_gathered(result: Result) -> bool:
    """A looped number that is handed back is gathered too, since a hook or a default may have made it."""
    return not result.given or bool(result.binding and result.binding.looped and not result.array)


def with_outputs(
    option: Option, bindings: Bindings, results: Results, c_result: CResult | None, conventions: Conventions
) -> tuple[Bindings, Results, Loop | None]:
    """Gives each gathered result an output array.

    `out=` supplies those arrays in the order of the results, so the slots after the parameters are numbered again.
    """
    parameters = [binding for binding in bindings.values() if binding.is_parameter]
    parameters.sort(key=lambda binding: binding.slot or 0)
    inputs = tuple(binding for binding in parameters if binding.looped)
    if not inputs:
        return bindings, results, None
    slot = len(parameters)
    if conventions.has_out and any(map(_is_gathered, results)):
        slot += 1  # for `out` itself
    bindings, slot = with_parts(option, bindings, slot)
    new_bindings, new_results, outputs = dict(bindings), [], []
    for result in results:
        if _is_gathered(result):
            _check_result(option, result)
            output = _output_for(result, slot, c_result)
            binding = result.binding
            if binding and binding.role is Role.OUTPUT:
                binding = new_bindings[binding.argument.name] = output
            result = replace(result, binding=binding, given=False, gathered=output)
            outputs.append(output)
            slot += 1
        new_results.append(result)
    workspaces = [name for name, binding in bindings.items() if binding.role is Role.WORKSPACE]
    for workspace_slot, name in enumerate(workspaces, slot):
        new_bindings[name] = replace(new_bindings[name], slot=workspace_slot)
    return new_bindings, tuple(new_results), Loop(inputs, tuple(outputs))
