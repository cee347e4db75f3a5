"""Keeps the calls of `stateful` functions in their order.

JAX and XLA take a custom call for pure, and may merge two equal ones, drop an unused one, or reorder them. So each
stateful call is wrapped in a primitive with an ordered effect. When that is lowered, each call takes a token from the
one before, and gives one to the next.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from .control_flow import guard_control_flow, row_by_row
from .hoisting import VARYING, guard_hoisting

# Its parameter `run` takes the operands and a token, and gives the results and the next token.
IN_ORDER = Primitive("cwrap_in_order")
IN_ORDER.multiple_results = True


def new_effect() -> Any:
    """JAX keeps private lists of the effects that each transformation allows.

    The effect of an ordered jax.debug.callback is on all of them, so this one's type is a subclass of that.
    """
    (debug,) = jax.make_jaxpr(lambda: jax.debug.callback(print, ordered=True))().effects
    members = {
        "__module__": "cwrap",
        # JAX's own refusals, such as that of several devices, quote this.
        "__repr__": lambda _: "cwrap's `stateful` (a function without inputs has it unless it says `stateful: false`)",
        "__str__": lambda self: repr(self),
        "__eq__": lambda self, other: type(self) is type(other),  # for jax.export, which makes another
        "__hash__": lambda self: hash(type(self)),
    }
    stateful = type("Stateful", (type(debug),), members)
    with contextlib.suppress(ImportError, AttributeError):  # only `deserialize` needs this
        importlib.import_module("jax._src.effects").lowerable_effects.add_type(stateful)
    return stateful()


def ordered_effect() -> Any:
    """The effect of every stateful call. All modules in a process share it, since their kernels may share a library."""
    shared = vars(jax.ffi)
    effect = shared.get("_cwrap_effect") or shared.setdefault("_cwrap_effect", new_effect())
    if not shared.get("_cwrap_guards_control_flow"):
        shared["_cwrap_guards_control_flow"] = True
        guard_control_flow(effect)
        guard_hoisting(effect)
    return effect


@functools.cache
def token_type() -> Any:
    return jax.make_jaxpr(jax.lax.create_token)().out_avals[0]


def call_in_order(run: Callable[..., Any], types: Sequence[Any], operands: Sequence[Any]) -> Any:
    """Binds IN_ORDER. `types` are those of the results. A first, unused operand keeps the call inside any scan."""

    def run_without_first(_: Any, *values: Any) -> Any:
        return run(*values)

    return IN_ORDER.bind(VARYING.bind(), *operands, run=run_without_first, types=tuple(types), effect=ordered_effect())


def evaluate(*operands: Any, run: Callable[..., Any], **_: Any) -> Any:
    """Outside jit, calls are in order anyway, so any token will do."""
    return run(*operands, jax.lax.create_token())[:-1]


def result_types(*_: Any, run: Any, types: Sequence[Any], effect: Any) -> Any:
    return [jax.core.ShapedArray(result.shape, result.dtype) for result in types], {effect}


def lower(ctx: Any, *operands: Any, run: Callable[..., Any], types: Any, effect: Any) -> Any:
    """Lowers `run` with the effect's current token as a last operand, and makes its last result the next token."""
    token = token_type()
    inner = ctx.replace(
        avals_in=[*ctx.avals_in, token], avals_out=[*ctx.avals_out, token], tokens_in=mlir.TokenSet(), tokens_out=None
    )
    *results, after = mlir.lower_fun(run, multiple_results=True)(inner, *operands, ctx.tokens_in.get(effect))
    ctx.set_tokens_out(ctx.tokens_in.update_tokens(mlir.TokenSet({effect: after})))
    return results


IN_ORDER.def_impl(evaluate)
IN_ORDER.def_effectful_abstract_eval(result_types)
mlir.register_lowering(IN_ORDER, lower)
batching.primitive_batchers[IN_ORDER] = functools.partial(row_by_row, IN_ORDER)
