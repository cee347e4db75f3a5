"""Works out what Python gets back.

For `int solve(double x[n], int* steps)` with both arguments as outputs, the results start as `(result, x, steps)`. Each
later function here applies one key to that tuple. With `raises`, for example, it becomes `(x, steps)`.
"""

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
    """The results before any other key applies: C's own, and then the outputs."""
    results = [Result(c_result.type, None, bool(c_result.nullable))] if c_result else []
    for binding in bindings.values():
        if binding.argument.values and binding.argument.get(OUTPUT):
            results.append(Result(binding.type, binding, binding.nullable and not binding.defaults_to_zeros))
    return tuple(results)


def is_changed_struct(binding: Binding) -> bool:
    """Whether the argument is a struct that C may write to. C then gets the address of a copy."""
    ctype = binding.argument.ctype
    is_writable = not ctype.const and (ctype.pointers > 0 or ctype.reference)
    is_struct = binding.struct is not None or (binding.composite is not None and binding.composite.has_struct)
    return binding.role is Role.INPUT and is_struct and is_writable


def _handed_back(binding: Binding) -> Result:
    """The result for an argument that is returned although it is no output."""
    if binding.role is Role.WORKSPACE:
        raise Error(f"'{binding.name}' cannot be returned", hint="make it an `output`")
    return Result(binding.type, binding, binding.nullable, given=binding.is_given and not is_changed_struct(binding))


def with_arguments(option: Option, results: Results, bindings: Bindings) -> Results:
    """Applies `return: self` or `return: argument 0,1`. Those arguments come first, and the other outputs follow."""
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
    first = []
    with located_at(at):
        for binding in named:
            first.append(outputs.pop(binding.variable) if binding.variable in outputs else _handed_back(binding))
    return (*first, *outputs.values())


def _is_only_a_status(option: Option, c_result: CResult) -> bool:
    if c_result.is_cuda_status:
        return True
    rules = option.get(RAISES, ()) + option.get(WARNS, ())
    if not rules or not c_result.may_be_status:
        return False
    return not option.get(KEEP_RESULT) and not any(rule.get("keep_result") for rule in rules)


def without_status(option: Option, results: Results, c_result: CResult | None) -> Results:
    """Drops C's result if it only says whether the call failed, since the wrapper then raises or warns instead."""
    if c_result and _is_only_a_status(option, c_result):
        return tuple(result for result in results if result.binding)
    return results


def _without_lengths(
    text: str, results: Results, bindings: Bindings, shapes: Shapes, c_result: CResult | None
) -> Results:
    """Drops each number from C that `text` names. That gives an array's length, so Python has it there."""
    counts = {other.variable for other in bindings.values() if other.role is Role.OUTPUT and other.integer}
    if c_result and c_result.number:
        counts.add("result")
    dropped = counts & names_in(with_variables(text, shapes.variables))
    return tuple(result for result in results if result.variable not in dropped)


def without_supplied_lengths(results: Results, bindings: Bindings, shapes: Shapes, c_result: CResult | None) -> Results:
    """The same for the shapes of the outputs that C supplies."""
    for array in filter(None, [result.supplied_array for result in results]):
        results = _without_lengths(", ".join(array.shape.texts), results, bindings, shapes, c_result)
    return results


def trimmed(option: Option, results: Results, bindings: Bindings, shapes: Shapes, c_result: CResult | None) -> Results:
    """Applies `trim`. A result that gives a trimmed length is dropped, since Python has it as the array's length."""
    number = c_result.number if c_result else None
    for binding in bindings.values():
        text = binding.argument.get(TRIM) if binding.argument.values else None
        if text is None:
            continue
        at, array = binding.argument.where(TRIM), binding.array
        output = next((result for result in results if result.binding is binding and not result.given), None)
        if not output or not array or array.shape.batched or len(array.shape.dimensions) != 1:
            raise Error("`trim` needs an output of one dimension", at, "write `double y[n]` with `output: true`")
        other_integers = () if number and number.kind == "float" else ("result",)
        trim = Trim(text, integer_expression(text, bindings, shapes, other_integers), at)
        kept = _without_lengths(text, results, bindings, shapes, c_result)
        results = tuple(replace(result, trim=trim) if result is output else result for result in kept)
    return results


def with_written(
    option: Option, results: Results, bindings: Bindings, conventions: Conventions, is_ordered: bool
) -> Results:
    """On a target whose arrays cannot change, such as JAX, each array that C writes to becomes a result.

    The results are then in C's order, unless the declaration orders them, in which case the new ones go last.
    """
    if not conventions.returns_written:
        return results
    returned = {result.variable for result in results}
    written = [
        binding
        for binding in bindings.values()
        if (binding.in_place or binding.items_in_place) and binding.variable not in returned
    ]
    results = (*results, *map(_handed_back, written))
    if not written or is_ordered or names_arguments(declared_return(option)[0]):
        return results
    c_order = ["result", *(binding.variable for binding in bindings.values())]
    return tuple(sorted(results, key=lambda result: c_order.index(result.variable)))


def apart_from_saved(results: Results, conventions: Conventions) -> tuple[Results, Results]:
    """Splits the results into those that Python gets, and those that a framework only keeps for `backward`."""
    if not conventions.traces:
        return results, ()
    saved = tuple(result for result in results if result.binding and result.binding.argument.get(SAVED))
    return tuple(result for result in results if result not in saved), saved
