"""From one overload of a declaration to its frozen Signature. Each pass gives new values, and their order is here."""

from __future__ import annotations

from collections.abc import Callable, Generator
from types import MappingProxyType
from typing import Any, TypeVar

from cwrap.analysis import (
    arguments,
    arithmetic,
    devices,
    dimensions,
    loops,
    operand_types,
    order,
    ownership,
    parameters,
    registration,
    results,
)
from cwrap.analysis.binding import Bindings
from cwrap.analysis.c_result import declared_result, has_result
from cwrap.analysis.keys import AUTOCAST, BACKWARD, BATCHED, STATEFUL, VECTORIZE
from cwrap.analysis.signature import Loop, Signature
from cwrap.analysis.surroundings import Surroundings
from cwrap.model.errors import Error
from cwrap.model.nodes import Option

T = TypeVar("T")
Analysis = Generator[None, None, Signature | None]


def analyse(option: Option, around: Surroundings) -> Analysis:
    """Faults go to the report. A pass that fails changes nothing, so that the later ones can find more.

    It pauses after each group of passes, so that a batch of overloads can go through the group together.
    """

    def attempt(unchanged: T, analysis: Callable[..., T], *inputs: Any) -> T:
        try:
            return analysis(option, *inputs)
        except Error as error:
            around.report.add(error, option.at)
            return unchanged

    condition = registration.condition(option)
    if registered := attempt(None, registration.registered):
        return Signature(option.python_name, (), (), option, condition, registered)

    c_result = attempt(None, declared_result, around)
    device = devices.device_of(option)
    launch = attempt(None, devices.launch_sizes) or ()
    bindings = arguments.bind(option, device, around)
    if bindings is None:
        return None
    yield

    errors_before = around.report.error_count
    shapes = dimensions.solve(option, bindings, around)
    if around.report.error_count == errors_before:
        operand_types.check(bindings, shapes, c_result, around.report)
    yield

    bindings = dimensions.with_inferred(bindings, shapes)
    bindings = parameters.with_defaults(bindings, around.report)
    bindings = arithmetic.with_formulas(bindings, shapes, around.c_names)
    bindings = attempt(bindings, ownership.with_consumed, bindings)
    if option.get(VECTORIZE):
        bindings = attempt(bindings, loops.with_looped, bindings, shapes)
    yield

    declared_order = attempt(order.Order(), order.declared)
    bindings = attempt(bindings, order.with_marks, bindings, declared_order)
    bindings = parameters.with_slots(bindings, declared_order, around.conventions)
    yield

    returned = results.made_by_kernel(bindings, c_result)
    returned = attempt(returned, results.with_arguments, returned, bindings)
    returned = results.without_status(option, returned, c_result)
    returned = attempt(returned, results.trimmed, returned, bindings, shapes, c_result)
    returned = attempt(returned, order.ordered_results, returned, bindings, declared_order)
    returned = results.with_written(option, returned, bindings, around.conventions, declared_order.results is not None)
    returned = ownership.with_owners(returned, bindings, c_result)
    attempt(None, ownership.check_kept, returned, bindings)
    constructed = attempt(None, ownership.constructed_class, returned, bindings)
    yield

    loop = None
    if option.get(VECTORIZE):
        unchanged: tuple[Bindings, results.Results, Loop | None] = bindings, returned, None
        bindings, returned, loop = attempt(
            unchanged, loops.with_outputs, bindings, returned, c_result, around.conventions
        )
    python_parameters = parameters.in_order(bindings, loop, around.conventions)
    attempt(None, parameters.check, python_parameters)
    yield

    unheld = ownership.unheld_callbacks(returned, bindings)
    held_by_first = ownership.held_by_first(returned, bindings)
    returned, saved = results.apart_from_saved(returned, around.conventions)
    return Signature(
        name=constructed.name if constructed else option.python_name,
        parameters=python_parameters,
        results=returned,
        option=option,
        condition=devices.with_cuda_condition(condition, device, c_result, around.module),
        bindings=MappingProxyType(bindings),
        arrays=tuple(each for each in bindings.values() if each.kind.array),
        lists=tuple(each for each in bindings.values() if each.kind.listed),
        shapes=shapes,
        c_result=c_result,
        has_result=has_result(option),
        owner=constructed or ownership.class_of_self(bindings),
        is_constructor=constructed is not None,
        held_by_self=ownership.held_by_self(returned, bindings),
        held_by_first=held_by_first,
        first_handle=ownership.first_handle(bindings) if unheld or held_by_first else None,
        stored_callbacks=unheld,
        backward=option.get(BACKWARD),
        batched=bool(option.get(BATCHED)),
        saved=saved,
        # A framework would take a function without inputs for a constant, though its result can come only from state.
        stateful=bool(option.get(STATEFUL, around.conventions.traces and not python_parameters)),
        autocast=option.get(AUTOCAST),
        device=device,
        launch=launch,
        loop=loop,
    )
