"""Python's results: C's own, the outputs, and arguments that are handed back."""

from __future__ import annotations

import re
from dataclasses import replace

from cwrap.analysis.arguments import binding_at
from cwrap.analysis.arithmetic import integer_expression
from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.c_result import declared_return, names_arguments
from cwrap.analysis.interface import Result, Trim
from cwrap.analysis.keys import KEEP_RESULT, OUTPUT, RAISES, RETURN, SAVED, TRIM, WARNS
from cwrap.analysis.scope import Conventions
from cwrap.analysis.signature import CResult, Shapes
from cwrap.model.errors import Error, located_at
from cwrap.model.nodes import Option
from cwrap.model.text import names_in, with_variables

Results = tuple[Result, ...]


def made_by_kernel(bindings: Bindings, c_result: CResult | None) -> Results:
    results = [Result(c_result.type, None, bool(c_result.nullable))] if c_result else []
    for binding in bindings.values():
        if binding.argument.values and binding.argument.get(OUTPUT):
            results.append(Result(binding.type, binding, binding.may_be_null and not binding.skippable))
    return tuple(results)


def is_changed_struct(binding: Binding) -> bool:
    """Whether C gets the address of a copy, and may write to it."""
    ctype = binding.argument.ctype
    is_writable = not ctype.const and (ctype.pointers > 0 or ctype.reference)
    return binding.role is Role.INPUT and binding.struct is not None and is_writable


def _handed_back(binding: Binding) -> Result:
    if binding.role is Role.WORKSPACE:
        raise Error(f"'{binding.name}' cannot be returned", hint="make it an `output`")
    return Result(binding.type, binding, binding.nullable, given=binding.is_given and not is_changed_struct(binding))


def with_arguments(option: Option, results: Results, bindings: Bindings) -> Results:
    """Under `return: self` or `return: argument 0,1`, those come first."""
    text = declared_return(option)[0]
    if not names_arguments(text):
        return results
    at = option.where(RETURN)
    if text != "self":
        positions = map(int, re.findall(r"\d+", text))
        named = [binding_at(option, bindings, position, f"argument {position}", at) for position in positions]
    elif "self" in bindings:
        named = [bindings["self"]]
    else:
        raise Error("there is no argument named self", at, "write `return: argument 0`")
    if len({binding.variable for binding in named}) < len(named):
        raise Error("an argument is returned twice", at, "list each once")
    outputs = {result.variable: result for result in results}
    with located_at(at):
        first = [outputs.pop(each.variable) if each.variable in outputs else _handed_back(each) for each in named]
    return (*first, *outputs.values())


def without_status(option: Option, results: Results, c_result: CResult | None) -> Results:
    rules = option.get(RAISES, ()) + option.get(WARNS, ())
    is_dropped = bool(c_result and c_result.is_cuda_status)
    if rules and not is_dropped and c_result and c_result.may_be_status:
        is_dropped = not option.get(KEEP_RESULT) and not any(rule.get("keep_result") for rule in rules)
    return tuple(each for each in results if each.binding) if is_dropped else results


def trimmed(option: Option, results: Results, bindings: Bindings, shapes: Shapes, c_result: CResult | None) -> Results:
    """The result or the scalar output that gives a length is not returned."""
    number = c_result.number if c_result else None
    for binding in bindings.values():
        text = binding.argument.get(TRIM) if binding.argument.values else None
        if text is None:
            continue
        at, array = binding.argument.where(TRIM), binding.array
        output = next((each for each in results if each.binding is binding and not each.given), None)
        if not output or not array or array.shape.batched or len(array.shape.dimensions) != 1:
            raise Error("`trim` needs an output of one dimension", at, "write `double y[n]` with `output: true`")
        also = () if number and number.kind == "float" else ("result",)
        trim = Trim(text, integer_expression(text, bindings, shapes, also), at)
        lengths = {each.variable for each in bindings.values() if each.role is Role.OUTPUT and each.integer}
        if number:
            lengths.add("result")
        lengths &= names_in(with_variables(text, shapes.variables))
        kept = [each for each in results if each.variable not in lengths]
        results = tuple(replace(each, trim=trim) if each is output else each for each in kept)
    return results


def with_written(
    option: Option, results: Results, bindings: Bindings, conventions: Conventions, is_ordered: bool
) -> Results:
    """Where arrays cannot change, those that are written come back: in C's order, or last if an order is declared."""
    if not conventions.returns_written:
        return results
    listed = {each.variable for each in results}
    written = [
        each for each in bindings.values() if (each.in_place or each.items_in_place) and each.variable not in listed
    ]
    results = (*results, *map(_handed_back, written))
    if not written or is_ordered or names_arguments(declared_return(option)[0]):
        return results
    order = ["result", *(each.variable for each in bindings.values())]
    return tuple(sorted(results, key=lambda each: order.index(each.variable)))


def apart_from_saved(results: Results, conventions: Conventions) -> tuple[Results, Results]:
    saved = tuple(each for each in results if conventions.traces and each.binding and each.binding.argument.get(SAVED))
    return tuple(each for each in results if each not in saved) if saved else results, saved
