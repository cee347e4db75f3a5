"""Records a call on the fast route, for a function whose `backward` needs nothing converted.

It follows the same plan as the general route's shared/gradients.py. But it turns the plan's names into positions once,
at import, so that a call only picks values out of tuples.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch.compiler import is_dynamo_compiling

from ..shared.gradients import absent_result_error, find_backward, second_derivative_error, skipped_mask
from ..shared.plan import SKIPPED, Overload, Parameter, Result, Source
from .ops import Op
from .schema_calls import arguments_of
from .strides import laid_out

if TYPE_CHECKING:
    from .fast_route import FastRoute


class Wiring(NamedTuple):
    """A plan by positions. Unless it says otherwise, a position is among the op's arguments and then its results.

    The backward pass puts together a pool: the saved tensors, the results' gradients, the numbers and the constants.
    """

    backward_op: Op
    tensors: list[int]  # to save for the backward function
    numbers: list[int]  # the other arguments that it takes
    constants: list[Any]  # the values of its own defaults
    sources: list[int]  # for each of its arguments, a position in the pool
    targets: list[tuple[int, int]]  # an argument, and the position of its gradient among the backward op's results
    lacking: list[int]  # the tensor arguments that get no gradient
    reshaped: list[int]  # the arguments whose gradient is declared with another shape
    optional: list[tuple[int, int]]  # an argument of the backward op, and the result with `when` that it gets


def fast_recorder(route: FastRoute, function_base: Any) -> Callable[..., Any] | None:
    """A function that calls the op and records the call. None if only the general route can differentiate it."""
    backward_op = _backward_op(route.op)
    if backward_op is None or not _needs_no_converting(route.op, backward_op):
        return None
    wiring = _wiring(route.op, backward_op)
    members = {"forward": staticmethod(_forward(route, wiring)), "backward": staticmethod(_backward(route.op, wiring))}
    function = type(route.op.handle._opname, (torch.autograd.Function,), members)
    # Function.apply only deals with torch.func before it calls this, and the fast route has ruled that out.
    apply: Callable[..., Any] = vars(function_base)["apply"].__get__(None, function)
    constants = route.op.constants

    def record_unless_constant(*values: Any) -> Any:
        """The op's own kernel detaches what is not differentiable."""
        for position in constants:
            if values[position] is not None and values[position].requires_grad:
                return route.call_op(*values)
        return apply(*values)

    return record_unless_constant if constants else apply


def _backward_op(op: Op) -> Op | None:
    """The op that has just the backward functions of this op's overloads, so that the same dtypes choose among them."""
    plans = op.backward_plans
    if len(plans) < len(op.overloads) or any(plan.sources != plans[0].sources for plan in plans):
        return None
    backward_op = op.registry.common_op(op.registry.overloads[plans[0].symbol].name)
    if backward_op and {overload.symbol for overload in backward_op.overloads} == {plan.symbol for plan in plans}:
        return backward_op
    return None


def _needs_no_converting(op: Op, backward_op: Op) -> bool:
    """Whether each value can go to the backward op as it is, and each gradient come back so.

    The fast route only moves values between tuples. Each case below needs some work, which only the general route does.
    """
    forward, plan = op.overloads[0], op.backward_plans[0]
    if not all(map(_is_simple, (*op.overloads, *backward_op.overloads))) or SKIPPED in op.argument_names:
        return False
    if any(parameter.converts for parameter in forward.parameters):  # a gradient would need its input's dtype back
        return False
    if any(gradient.padded for gradient in plan.gradients.values()):  # it needs zeros up to its input's length
        return False
    gradients = _gradient_sources(forward)
    # The general route refuses a gradient for which the backward function has no parameter.
    if not gradients or not set(gradients) <= set(plan.sources.values()):
        return False
    # With several gradients, PyTorch fills the missing ones with zeros. That would hide whether a saved output got one.
    if op.guarded and len(gradients) > 1:
        return False
    if any(forward.results[position].name in forward.returns for position in op.guarded):  # it must be detached
        return False
    # An absent result would need zeros for its gradient, and an absent gradient an error.
    if any(result.when and result.differentiable for result in forward.results) or op.placeholder_dtypes is None:
        return False
    if backward_op.overloads[0].has_optional_results:
        return False
    offered = _offered(forward)
    for taken in op.registry.overloads[plan.symbol].parameters:
        source = plan.sources[taken.name]
        if source.origin in ("dimension", "dtype"):  # only the shape rule or the chosen overload knows its value
            return False
        if source.origin == "default" and taken.traced:  # the number would have to become a tensor
            return False
        if source in offered and not _passes_as_it_is(offered[source], taken):
            return False
    return True


def _is_simple(overload: Overload) -> bool:
    """Whether the op has one argument for each parameter, and neither loops nor writes in place."""
    return not any(
        parameter.item or parameter.kind == "complex" or parameter.looped or parameter.in_place
        for parameter in overload.parameters
    )


def _passes_as_it_is(given: Parameter | Result, taken: Parameter) -> bool:
    kind, is_traced = (given.kind, given.traced) if isinstance(given, Parameter) else ("array", False)
    needs_an_axis = taken.fixed_rank and not taken.batched and not given.fixed_rank  # as a scalar result does
    return (kind, is_traced) == (taken.kind, taken.traced) and not needs_an_axis and not taken.fortran


def _gradient_sources(forward: Overload) -> list[Source]:
    return [Source("gradient", result.name) for result in forward.results if result.differentiable]


def _offered(forward: Overload) -> dict[Source, Parameter | Result]:
    """The op's arguments and its results, in their order, and then the results' gradients."""
    offered: dict[Source, Parameter | Result] = {}
    offered.update({Source("argument", parameter.name): parameter for parameter in forward.parameters})
    offered.update({Source("result", result.name): result for result in forward.results})
    offered.update({Source("gradient", result.name): result for result in forward.results})
    return offered


def _wiring(op: Op, backward_op: Op) -> Wiring:
    forward, plan = op.overloads[0], op.backward_plans[0]
    backward = op.registry.overloads[plan.symbol]
    position_of = {source: position for position, source in enumerate(_offered(forward))}
    tensors: list[Parameter] = []
    numbers: list[Parameter] = []
    constants: list[Parameter] = []
    for taken in backward.parameters:
        origin = plan.sources[taken.name].origin
        if origin in ("default", "skipped"):
            constants.append(taken)
        elif origin != "gradient":
            (tensors if taken.kind == "array" else numbers).append(taken)
    parameter_for = {source: name for name, source in plan.sources.items()}
    pool = [taken.name for taken in tensors] + [parameter_for[source] for source in _gradient_sources(forward)]
    pool += [taken.name for taken in (*numbers, *constants)]

    targets, lacking, reshaped = [], [], []
    gradient_at = {gradient.input: position for position, gradient in enumerate(plan.gradients.values())}
    for array in forward.arrays:
        position = position_of[Source("argument", array.name)]
        if array.name not in gradient_at:
            lacking += [position] if array.differentiable else []
            continue
        targets.append((position, gradient_at[array.name]))
        if backward.results[gradient_at[array.name]].shape != array.shape:
            reshaped.append(position)
    with_when = {Source("result", result.name): at for at, result in enumerate(forward.results) if result.when}
    sources = [plan.sources[taken.name] for taken in backward.parameters]
    return Wiring(
        backward_op,
        tensors=[position_of[plan.sources[taken.name]] for taken in tensors],
        numbers=[position_of[plan.sources[taken.name]] for taken in numbers],
        constants=[None if taken.default is ... else taken.default for taken in constants],
        sources=[pool.index(taken.name) for taken in backward.parameters],
        targets=targets,
        lacking=lacking,
        reshaped=reshaped,
        optional=[(position, with_when[source]) for position, source in enumerate(sources) if source in with_when],
    )


# These two are on the hot path, so whatever they need is in a local variable of the function that makes them.


def _forward(route: FastRoute, wiring: Wiring) -> Callable[..., Any]:
    tensors, numbers, reshaped = wiring.tensors, wiring.numbers, wiring.reshaped
    forward_overload, constant_results = route.op.overloads[0], route.op.constant_results
    result_count, gradient_count = len(forward_overload.results), len(_gradient_sources(forward_overload))

    def forward(ctx: Any, *values: Any) -> Any:
        returned = route.run(*values)
        if tensors:
            everything = (*values, returned) if result_count == 1 else (*values, *returned)
            ctx.save_for_backward(*[everything[position] for position in tensors])
        if numbers:
            ctx.numbers = [values[position] for position in numbers]
        if reshaped:
            ctx.shapes = [None if values[position] is None else values[position].shape for position in reshaped]
        if gradient_count < result_count:
            ctx.mark_non_differentiable(*[returned[position] for position in constant_results])
            ctx.set_materialize_grads(gradient_count > 1)  # with only one, None means that there is nothing to do
        return returned

    return forward


def _backward(op: Op, wiring: Wiring) -> Callable[..., Any]:
    backward_op, tensors, numbers, constants, sources, targets, lacking, reshaped, optional = wiring
    forward, plan = op.overloads[0], op.backward_plans[0]
    paired, overloads, fast_routes = op.registry.overloads[plan.symbol], op.registry.overloads, op.registry.fast_routes
    names, guarded, placeholders = op.argument_names, op.guarded, op.placeholder_dtypes or []
    with_gradients = [position for position, result in enumerate(forward.results) if result.differentiable]
    has_constant_results = len(with_gradients) < len(forward.results)
    has_one_result, takes_mask = len(paired.results) == 1, SKIPPED in backward_op.argument_names
    keywords = [argument.name for argument in arguments_of(backward_op.handle) if argument.keyword_only]
    positional_count = len(sources) - len(keywords)
    # The backward function's parameters, in the order of the pool.
    takers = [paired.parameters[sources.index(position)] for position in range(len(sources))]
    takes_gaps = any(taker.gaps for taker in takers)

    def call_backward_op(*values: Any) -> Any:
        named = dict(zip(keywords, values[positional_count:], strict=True))
        return backward_op.handle(*values[:positional_count], **named)

    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        is_needed, found = ctx.needs_input_grad, [None] * len(names)
        for position in lacking:
            if is_needed[position]:
                find_backward(forward, overloads, [names[position]])  # which raises
        for position in guarded:
            if gradients[position] is not None:
                raise second_derivative_error(forward, forward.results[position].name)
        if has_constant_results:
            gradients = tuple([gradients[position] for position in with_gradients])
        if gradients[0] is None:
            return tuple(found)

        arrays = (*ctx.saved_tensors, *gradients) if tensors else gradients
        if takes_gaps:
            pool = [array if array is None else laid_out(array, takers[at]) for at, array in enumerate(arrays)]
        else:
            pool = [array if array is None else array.contiguous() for array in arrays]
        pool += ctx.numbers + constants if numbers else constants
        values: list[Any] = [pool[position] for position in sources]
        for position, result in optional:
            if values[position].dtype is placeholders[result]:
                if not paired.parameters[position].nullable:
                    raise absent_result_error(forward, forward.results[result], paired)
                values[position] = None
        if takes_mask:
            values[-1] = skipped_mask(plan, paired, [names[position] for position, _ in targets if is_needed[position]])
        # Compiled autograd traces this function, and cannot follow the fast route into C.
        route = None if is_dynamo_compiling() else fast_routes.get(backward_op)
        results = route.run(*values) if route else call_backward_op(*values)

        for position, result in targets:
            if is_needed[position]:
                gradient = results if has_one_result else results[result]
                if position in reshaped:
                    gradient = gradient.reshape(ctx.shapes[reshaped.index(position)])
                found[position] = gradient
        return tuple(found)

    return backward
