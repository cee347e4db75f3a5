"""Keeps JAX's rules for `cond` and `while_loop` from adding `stateful` calls.

Those rules take the code inside for pure, so they may run it more often than Python would. Each function here is put in
front of one of them, and gets it as `rule`. It passes on any code that does not have cwrap's `effect`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import primitives
from jax.interpreters import batching, partial_eval

from .hoisting import is_hoisting, kept_whole


def row_by_row(primitive: Any, operands: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    """A rule for vmap that binds the primitive once for each row."""
    mapped = {i: jax.numpy.moveaxis(operands[i], axis, 0) for i, axis in enumerate(axes) if axis is not None}

    def one_row(row: dict[int, Any]) -> Any:
        return primitive.bind(*(row.get(i, operand) for i, operand in enumerate(operands)), **parameters)

    results = jax.lax.map(one_row, mapped)
    return results, [0] * len(results)


def loop_has(effect: Any, parameters: dict[str, Any]) -> bool:
    return effect in parameters["cond_jaxpr"].effects or effect in parameters["body_jaxpr"].effects


def map_cond(effect: Any, rule: Callable[..., Any], axis: Any, operands: Any, axes: Any, **parameters: Any) -> Any:
    """For vmap of `cond`. With a mapped predicate, JAX would run every branch for every row."""
    differs_by_row = axes[0] is not None and "branches_platforms" not in parameters  # all rows have one platform
    if differs_by_row and any(effect in branch.effects for branch in parameters["branches"]):
        return row_by_row(primitives.cond_p, operands, axes, **parameters)
    return rule(axis, operands, axes, **parameters)


def map_while(effect: Any, rule: Callable[..., Any], axis: Any, operands: Any, axes: Any, **parameters: Any) -> Any:
    """For vmap of `while_loop`. With a mapped predicate, JAX would run every row for as long as the longest."""
    if loop_has(effect, parameters):
        # To learn whether the predicate is mapped, trace JAX's own rule, and see whether it gave that a shape.
        mapped = jax.make_jaxpr(lambda *values: rule(axis, values, axes, **parameters)[0])(*operands)
        (loop,) = (equation for equation in mapped.eqns if equation.primitive is primitives.while_p)
        if loop.params["cond_jaxpr"].out_avals[0].shape:
            return row_by_row(primitives.while_p, operands, axes, **parameters)
    return rule(axis, operands, axes, **parameters)


def refusal_of_while() -> Exception:
    problem = "JAX would run a while_loop with `stateful` calls twice to differentiate it"
    return NotImplementedError(f"{problem}: use lax.scan, or pass the loop's inputs through lax.stop_gradient")


def split_while(effect: Any, rule: Callable[..., Any], trace: Any, *tracers: Any, **parameters: Any) -> Any:
    """For partial evaluation, as in jax.grad. JAX would run the loop for its known results, then for the others."""
    if not loop_has(effect, parameters):
        return rule(trace, *tracers, **parameters)
    if is_hoisting():
        return kept_whole(primitives.while_p, trace, tracers, parameters)
    if not all(tracer.is_known() for tracer in tracers):
        raise refusal_of_while()
    return trace.default_process_primitive(primitives.while_p, tracers, parameters)


def checkpoint_while(
    effect: Any, rule: Callable[..., Any], policy: Any, unknown: Sequence[bool], staged: Sequence[bool], equation: Any
) -> Any:
    """For jax.checkpoint. JAX would run the loop again in the backward pass, so this saves its results."""
    if effect not in equation.effects:
        return rule(policy, unknown, staged, equation)
    if any(unknown):
        raise refusal_of_while()
    count = len(equation.outvars)
    return equation, None, [False] * count, [False] * count, []


def guard_control_flow(effect: Any) -> None:
    """Puts the functions above in front of JAX's rules. Call it once in a process."""
    for rules, primitive, guard in (
        (batching.fancy_primitive_batchers, primitives.cond_p, map_cond),
        (batching.fancy_primitive_batchers, primitives.while_p, map_while),
        (partial_eval.custom_partial_eval_rules, primitives.while_p, split_while),
        (partial_eval.partial_eval_jaxpr_custom_rules, primitives.while_p, checkpoint_while),
    ):
        rules[primitive] = functools.partial(guard, effect, rules[primitive])
