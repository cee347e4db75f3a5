"""Keeps `stateful` calls inside a `scan` that is differentiated.

Before 0.12.2, JAX hoists out of such a loop whatever does not depend on the loop's variables, even if it has an effect.
A call that draws random numbers would then run once, and not once a step. So each stateful call gets an operand that
seems to vary. Where that is not enough, the hoisting is noticed and refused.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive, jaxprs_in_params, primitives
from jax.interpreters import mlir, partial_eval

from ..shared.stack import is_called_from

LOOPS_MODULE = "jax._src.lax.control_flow.loops"
HOIST = "_scan_known_hoisting"
HOIST_IN_CHECKPOINT = "_scan_partial_eval_custom"


def is_hoisting() -> bool:
    return is_called_from(LOOPS_MODULE, HOIST, HOIST_IN_CHECKPOINT)


def split_varying(trace: Any, *operands: Any) -> Any:
    """The rule for partial evaluation of VARYING, by which JAX finds what it may hoist."""
    if is_hoisting():  # an unknown operand keeps the primitive in the loop's body, where an outer scan needs it again
        operands = (trace.instantiate_const(trace.new_const(np.True_)),)
    return trace.default_process_primitive(VARYING, operands, {})


# This is True, whatever its operands are, but passes for something that varies while JAX is hoisting.
VARYING = Primitive("cwrap_varying")
VARYING.def_impl(lambda *_: np.True_)
VARYING.def_abstract_eval(lambda *_: jax.core.ShapedArray((), bool))
mlir.register_lowering(VARYING, mlir.lower_fun(lambda *_: np.True_, multiple_results=False))
partial_eval.custom_partial_eval_rules[VARYING] = split_varying


def kept_in_loop(operand: Any) -> Any:
    """The same value, but it seems to vary, so that the custom_vjp which takes it is not hoisted either."""
    return jax.lax.select(VARYING.bind(), operand, operand)


def kept_whole(primitive: Any, trace: Any, tracers: Iterable[Any], parameters: dict[str, Any]) -> Any:
    """While JAX is hoisting: leaves this use of the primitive in the loop, as if all its operands varied."""
    return trace.default_process_primitive(primitive, [*map(trace.instantiate_const, tracers)], parameters)


def loops_around_calls(effect: Any, equations: Iterable[Any], depth: int = 0) -> int:
    """How many scans enclose each stateful call, summed over the calls. Hoisting a call makes it smaller."""
    total = 0
    for equation in equations:
        if equation is not None and effect in equation.effects:
            inside = depth + (equation.primitive is primitives.scan_p)
            bodies = list(jaxprs_in_params(equation.params))
            total += sum(loops_around_calls(effect, body.eqns, inside) for body in bodies) if bodies else depth
    return total


def expect_none_hoisted(effect: Any, before: Iterable[Any], after: Iterable[Any]) -> None:
    """VARYING cannot hold back a function that JAX moves whole, such as a custom_jvp whose inputs never change."""
    if loops_around_calls(effect, after, 1) < loops_around_calls(effect, before, 1):
        problem = "this JAX would move a `stateful` call out of a scan, along with the function around it"
        raise NotImplementedError(f"{problem}: make the call outside that custom_vjp or custom_jvp, or use JAX 0.12.2")


def guard_hoisting(effect: Any) -> None:
    """Puts checks around the functions in which JAX hoists, if this JAX has them. Call it once in a process."""
    loops = vars(sys.modules[LOOPS_MODULE]) if LOOPS_MODULE in sys.modules else {}
    if HOIST not in loops:
        return
    checkpoint_rules = partial_eval.partial_eval_jaxpr_custom_rules
    hoist, split = loops[HOIST], checkpoint_rules[primitives.scan_p]
    split_checkpoint = partial_eval.custom_partial_eval_rules[primitives.remat_p]

    def keep_checkpoint(trace: Any, *tracers: Any, **parameters: Any) -> Any:
        if effect in parameters["jaxpr"].effects and is_hoisting():
            return kept_whole(primitives.remat_p, trace, tracers, parameters)
        return split_checkpoint(trace, *tracers, **parameters)

    def checked_hoist(body: Any, *arguments: Any) -> Any:
        results = hoist(body, *arguments)
        expect_none_hoisted(effect, body.eqns, results[0].eqns)
        return results

    def checked_split(policy: Any, unknown: Any, staged: Any, equation: Any) -> Any:
        results = split(policy, unknown, staged, equation)
        expect_none_hoisted(effect, [equation], results[:2])
        return results

    loops[HOIST], checkpoint_rules[primitives.scan_p] = checked_hoist, checked_split
    partial_eval.custom_partial_eval_rules[primitives.remat_p] = keep_checkpoint
