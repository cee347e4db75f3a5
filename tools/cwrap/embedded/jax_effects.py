"""`stateful`: calls that a token chains together, so that nothing can merge, drop or reorder them."""

from __future__ import annotations

import contextlib
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from .jax_control_flow import guard_control_flow, row_by_row
from .jax_hoisting import VARYING, guard_hoisting

# Its `run` takes the operands and a token, and gives the results and the next token.
IN_ORDER = Primitive("cwrap_in_order")
IN_ORDER.multiple_results = True


def new_effect() -> Any:
    """It is a kind of ordered jax.debug.callback's, which every transformation lets through."""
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
    """All modules share one, since their kernels may share a library."""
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


def in_order(run: Callable[..., Any], types: Sequence[Any], operands: Sequence[Any]) -> Any:
    def run_without_first(_: Any, *values: Any) -> Any:
        return run(*values)

    return IN_ORDER.bind(VARYING.bind(), *operands, run=run_without_first, types=tuple(types), effect=ordered_effect())


def evaluate(*operands: Any, run: Callable[..., Any], **_: Any) -> Any:
    return run(*operands, jax.lax.create_token())[:-1]


def describe(*_: Any, run: Any, types: Sequence[Any], effect: Any) -> Any:
    return [jax.core.ShapedArray(each.shape, each.dtype) for each in types], {effect}


def lower(ctx: Any, *operands: Any, run: Callable[..., Any], types: Any, effect: Any) -> Any:
    token = token_type()
    inner = ctx.replace(
        avals_in=[*ctx.avals_in, token], avals_out=[*ctx.avals_out, token], tokens_in=mlir.TokenSet(), tokens_out=None
    )
    *results, after = mlir.lower_fun(run, multiple_results=True)(inner, *operands, ctx.tokens_in.get(effect))
    ctx.set_tokens_out(ctx.tokens_in.update_tokens(mlir.TokenSet({effect: after})))
    return results


IN_ORDER.def_impl(evaluate)
IN_ORDER.def_effectful_abstract_eval(describe)
mlir.register_lowering(IN_ORDER, lower)
batching.primitive_batchers[IN_ORDER] = functools.partial(row_by_row, IN_ORDER)
