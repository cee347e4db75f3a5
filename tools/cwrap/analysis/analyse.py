"""Runs the steps of the analysis in their order."""

from __future__ import annotations

from collections.abc import Callable
from types import MappingProxyType
from typing import Any, TypeVar

from cwrap.analysis import (
    arguments,
    arithmetic,
    branches,
    composites,
    devices,
    dimensions,
    like,
    loops,
    operand_types,
    optional_outputs,
    order,
    ownership,
    parameters,
    registration,
    results,
    supplied,
    values,
)
from cwrap.analysis.binding import Bindings
from cwrap.analysis.c_result import declared_result, has_result
from cwrap.analysis.keys import AUTOCAST, BACKWARD, BATCHED, STATEFUL, VECTORIZE
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import Loop, Signature
from cwrap.model.errors import Error
from cwrap.model.nodes import Option

T = TypeVar("T")


def analyse(option: Option, scope: Scope) -> Signature | None:
    """Faults go to the scope's report. The result is None only if an argument could not be given a type."""
    report, conventions = scope.report, scope.conventions

    def attempt(unchanged: T, step: Callable[..., T], *inputs: Any) -> T:
        """A step that fails changes nothing, so that the later ones can still find their faults."""
        try:
            return step(option, *inputs)
        except Error as error:
            report.add(error, option.at)
            return unchanged

    condition = registration.condition(option)
    if registered := attempt(None, registration.registered):
        return Signature(option.python_name, (), (), option, condition, registered)

    # C's side: its result, and the type and role of each argument.
    c_result = attempt(None, declared_result, scope)
    device = devices.device_of(option)
    bindings = arguments.bind(option, device, scope)
    if bindings is None:
        return None
    has_members = any(argument.parent or argument.part_of for argument in option.arguments)
    if has_members and not attempt(False, composites.are_fields_sound, bindings):
        return None
    bindings = attempt(bindings, like.with_orders, bindings)

    # The dimensions that the input arrays give.
    errors_before = report.error_count
    shapes = dimensions.solve(option, bindings, scope)
    has_sound_shapes = report.error_count == errors_before
    if has_sound_shapes:
        operand_types.check(bindings, shapes, c_result, report)
        attempt(None, supplied.check, bindings, shapes, scope)
    bindings = dimensions.with_inferred(bindings, shapes)

    # What the caller gives, and in what order.
    bindings = parameters.with_defaults(bindings, report)
    if has_members:
        bindings = composites.with_keywords(composites.with_initial_values(bindings))
        attempt(None, composites.check_nullable_parts, bindings)
    if has_sound_shapes:
        bindings = attempt(bindings, optional_outputs.with_checked_conditions, bindings, shapes, scope)
    bindings = arithmetic.with_formulas(bindings, shapes, scope.c_names)
    bindings = attempt(bindings, ownership.with_consumed, bindings)
    if option.get(VECTORIZE):
        bindings = attempt(bindings, loops.with_looped, bindings, shapes)
    declared_order = attempt(order.Order(), order.declared)
    bindings = attempt(bindings, order.with_marks, bindings, declared_order)
    bindings = parameters.with_slots(option, bindings, declared_order, conventions)

    # What the caller gets back, and who owns it.
    returned = results.made_by_kernel(bindings, c_result)
    returned = attempt(returned, results.with_arguments, returned, bindings)
    returned = results.without_status(option, returned, c_result)
    returned = attempt(returned, results.trimmed, returned, bindings, shapes, c_result)
    returned = results.without_supplied_lengths(returned, bindings, shapes, c_result)
    returned = attempt(returned, order.ordered_results, returned, bindings, declared_order)
    returned = results.with_written(option, returned, bindings, conventions, declared_order.results is not None)
    returned = ownership.with_owners(returned, bindings, c_result)
    attempt(None, ownership.check_kept, returned, bindings)
    constructed = attempt(None, ownership.constructed_class, returned, bindings)

    loop = None
    if option.get(VECTORIZE):
        unchanged: tuple[Bindings, results.Results, Loop | None] = bindings, returned, None
        bindings, returned, loop = attempt(unchanged, loops.with_outputs, bindings, returned, c_result, conventions)
    python_parameters = parameters.in_order(bindings, loop, conventions)
    attempt(None, parameters.check, python_parameters)

    # Which kernel is called. After a fault in `values`, each `$name` would be a second one.
    value_lists = attempt(None, values.value_lists, bindings)
    conditions: tuple[str, ...] = attempt((), branches.conditions)
    calls = (value_lists is not None and attempt(None, branches.branches, value_lists)) or branches.fallback(option)

    visible, saved = results.apart_from_saved(returned, conventions)
    return Signature(
        name=constructed.name if constructed else option.python_name,
        parameters=python_parameters,
        results=visible,
        option=option,
        condition=devices.with_cuda_condition(condition, device, c_result, scope.module),
        bindings=MappingProxyType(bindings),
        arrays=tuple(binding for binding in bindings.values() if binding.array),
        lists=tuple(binding for binding in bindings.values() if binding.listed),
        shapes=shapes,
        c_result=c_result,
        has_result=has_result(option),
        owner=constructed or ownership.class_of_self(bindings),
        is_constructor=constructed is not None,
        holding=ownership.holding(returned, bindings),
        backward=option.get(BACKWARD),
        batched=bool(option.get(BATCHED)),
        saved=saved,
        # A framework would take a function without inputs for a constant, though its result can come only from state.
        stateful=bool(option.get(STATEFUL, conventions.traces and not python_parameters)),
        autocast=option.get(AUTOCAST),
        device=device,
        value_lists=value_lists or (),
        conditions=conditions,
        branches=calls,
        loop=loop,
    )
