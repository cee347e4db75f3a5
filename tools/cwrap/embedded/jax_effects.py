"""`stateful`: calls that a token chains together, so that nothing can merge, drop or reorder them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

# Its `run` takes the operands and a token, and gives the results and the next token.
IN_ORDER = Primitive("cwrap_in_order")
IN_ORDER.multiple_results = True


@functools.cache
def ordered_effect() -> Any:
    """That of an ordered jax.debug.callback, which every transformation lets through. It has no public name."""
    (effect,) = jax.make_jaxpr(lambda: jax.debug.callback(print, ordered=True))().effects
    return effect


@functools.cache
def token_type() -> Any:
    return jax.make_jaxpr(jax.lax.create_token)().out_avals[0]


def in_order(run: Callable[..., Any], types: Sequence[Any], operands: Sequence[Any]) -> Any:
    return IN_ORDER.bind(*operands, run=run, types=tuple(types), effect=ordered_effect())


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


def row_by_row(operands: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    mapped = {i: jax.numpy.moveaxis(operands[i], axis, 0) for i, axis in enumerate(axes) if axis is not None}

    def one_row(row: dict[int, Any]) -> Any:
        return IN_ORDER.bind(*(row.get(i, each) for i, each in enumerate(operands)), **parameters)

    results = jax.lax.map(one_row, mapped)
    return results, [0] * len(results)


IN_ORDER.def_impl(evaluate)
IN_ORDER.def_effectful_abstract_eval(describe)
mlir.register_lowering(IN_ORDER, lower)
batching.primitive_batchers[IN_ORDER] = row_by_row
