"""`vectorize`: which arguments each element has its own of, and the outputs that gather the results."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings, Passing, Role
from cwrap.analysis.devices import device_of
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import CONSUMES, COPY, DEFAULT, KEEP_ALIVE, VALUE, VECTORIZE, VECTORIZE_ARGUMENT
from cwrap.analysis.results import Results
from cwrap.analysis.scope import Conventions
from cwrap.analysis.signature import CResult, Loop, Shapes
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.nodes import NO_VALUES, Argument, Option
from cwrap.model.text import names_in, with_variables

WITHOUT = "write `vectorize: false` on this function"
_READS_ELEMENTS = re.compile(r"\bview_(\w+)\s*\.\s*(?:get|data)\b")


def _can_vary(binding: Binding) -> bool:
    """Bytes are like text: any buffer is one value."""
    return not binding.array.is_bytes if binding.array else bool(binding.number or binding.is_record)


def _expression_of(binding: Binding) -> str:
    if binding.default and binding.default.literal is None:
        return binding.default.text
    text: str = binding.argument.get(VALUE) or ""
    return text


def sizing_variables(bindings: Bindings, shapes: Shapes) -> set[str]:
    """Those whose values size an array or a list, and so cannot differ between elements."""
    by_variable = {each.variable: each for each in bindings.values()}
    texts = [text for each in bindings.values() if each.item.array for text in each.item.array.shape.texts]
    texts += [each.listed.length_text for each in bindings.values() if each.listed]
    found: set[str] = set()
    for text in texts:  # it grows
        named = names_in(with_variables(text, shapes.variables))
        named.update(f"arg_{stem}" for stem in _READS_ELEMENTS.findall(text))
        for variable in sorted(named & by_variable.keys() - found):
            found.add(variable)
            texts.append(_expression_of(by_variable[variable]))
    return found


def _is_looped_input(binding: Binding, needed_once: set[str]) -> bool:
    wish = binding.argument.get(VECTORIZE_ARGUMENT)
    is_possible = binding.role is Role.INPUT and _can_vary(binding) and binding.variable not in needed_once
    at = binding.argument.where(VECTORIZE_ARGUMENT)
    if wish and not is_possible and binding.role is not Role.OUTPUT:
        reason = (
            "sizes an array" if binding.variable in needed_once else "is no number, struct or array of the caller's"
        )
        raise Error(f"'{binding.name}' {reason}, so it is one value a call", at, "remove `vectorize`")
    if wish is False and binding.role is Role.OUTPUT:
        hint = "for an array that all elements share, remove `output`, and let the caller pass it"
        raise Error(f"each element has its own output '{binding.name}'", at, hint)
    return is_possible and wish is not False


def _refusals(bindings: Bindings) -> Iterator[Error]:
    for binding in bindings.values():
        argument = binding.argument
        if binding.array and binding.array.shape.batched:
            yield Error("`vectorize` does not combine with `...`", argument.at, f"remove `[...]`, or {WITHOUT}")
        if binding.array and binding.array.copies and not binding.looped:
            hint = f"let '{binding.name}' vary, so that each has its own copy, or {WITHOUT}"
            yield Error(f"all elements would write to one copy of '{binding.name}'", argument.where(COPY), hint)
        if binding.array and binding.array.copies_if is not None:
            hint = f"write `copy: true`, or {WITHOUT}"
            yield Error(f"in a loop, '{binding.name}' is always copied", argument.where(COPY), hint)
        if binding.defaults_to_zeros:
            yield Error(f"a loop cannot allocate the input '{binding.name}'", argument.where(DEFAULT), WITHOUT)
        if binding.consumed:
            yield Error(f"C can take '{binding.name}' over only once", argument.where(CONSUMES), WITHOUT)
        if binding.looped and argument.get(KEEP_ALIVE):
            hint = "write `vectorize: false` on this argument"
            yield Error(
                f"what C gets for one element of '{binding.name}' does not last", argument.where(KEEP_ALIVE), hint
            )


def with_looped(option: Option, bindings: Bindings, shapes: Shapes) -> Bindings:
    """A function that has nothing to loop over stays as it is."""
    if device_of(option) is Device.CUDA:
        raise Error("`vectorize` loops on the CPU, and cannot read a GPU's memory", option.where(VECTORIZE), WITHOUT)
    needed_once = sizing_variables(bindings, shapes)
    inputs = [name for name, each in bindings.items() if _is_looped_input(each, needed_once)]
    if not inputs:
        return bindings
    result = {
        name: replace(each, looped=name in inputs or each.role is Role.OUTPUT, skippable=False)
        for name, each in bindings.items()
    }
    for error in _refusals(result):
        raise error
    return result


def _check_result(option: Option, result: Result) -> None:
    at = result.binding.argument.at if result.binding else option.where("return")
    element = result.element
    if result.trim:
        raise Error("with `vectorize`, all elements have one length, so `trim` cannot apply", result.trim.at, WITHOUT)
    if result.optional:
        raise Error(f"with `vectorize`, '{result.name}' cannot be None for some elements", at, WITHOUT)
    if element is None or element.kind == "bytes" or (result.array and not result.binding):
        what = "an array that C returns" if result.array and not result.binding else f"'{result.type.summary}'"
        raise Error(
            f"`vectorize` gathers numbers, `char`, enums, plain structs and output arrays, not {what}", at, WITHOUT
        )


def _output_for(result: Result, slot: int, c_result: CResult | None) -> Binding:
    if result.binding:
        return replace(result.binding, role=Role.OUTPUT, slot=slot, looped=True, default=None, keyword_only=False)
    assert c_result
    argument = Argument(c_result.at, NO_VALUES, {}, "result", c_result.ctype)
    return Binding("result", "result", argument, Role.OUTPUT, result.type, Passing(), slot=slot, looped=True)


def with_outputs(
    option: Option, bindings: Bindings, results: Results, c_result: CResult | None, conventions: Conventions
) -> tuple[Bindings, Results, Loop | None]:
    """`out=` takes the results in their order, so the slots after the parameters are given out again."""
    given = sorted((each for each in bindings.values() if each.role is Role.INPUT), key=lambda each: each.slot or 0)
    inputs = tuple(each for each in given if each.looped)
    if not inputs:
        return bindings, results, None
    # A number that is handed back is gathered too, since a hook or a default may have made it.
    is_made = [not each.given or bool(each.binding and each.binding.looped and not each.array) for each in results]
    slot = len(given) + (conventions.has_out and any(is_made))
    revised, gathered, outputs = dict(bindings), [], []
    for result, made in zip(results, is_made, strict=True):
        if made:
            _check_result(option, result)
            output = _output_for(result, slot, c_result)
            binding = result.binding
            if binding and binding.role is Role.OUTPUT:
                binding = revised[binding.argument.name] = output
            result = replace(result, binding=binding, given=False, gathered=output)
            outputs.append(output)
            slot += 1
        gathered.append(result)
    workspaces = [name for name, each in bindings.items() if each.role is Role.WORKSPACE]
    for number, name in enumerate(workspaces, slot):
        revised[name] = replace(revised[name], slot=number)
    return revised, tuple(gathered), Loop(inputs, tuple(outputs))
