"""A Python list for an array with `convert` or `vectorize`, where JAX is tracing some of its items."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .dtypes import packed_bits, stored_dtype
from .lists import LISTS
from .numbers import number_kind
from .overloads import Parameter


def tracers_in(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [tracer for item in value if type(item) not in (int, float) for tracer in tracers_in(item)]
    return [value] if isinstance(value, jax.core.Tracer) else []


def with_stand_ins(value: Any, is_small: bool = False) -> Any:
    """NumPy's zeros in place of each tracer, for the checks that read every item. `is_small` keeps only its rank."""
    if isinstance(value, list | tuple):
        return [with_stand_ins(item, is_small) for item in value]
    if not isinstance(value, jax.core.Tracer):
        return value
    return np.zeros((1,) * value.ndim if is_small else value.shape, value.dtype)


def is_exact_in(dtype: Any, array: Any) -> bool:
    if array.dtype.kind == "c" and not jnp.issubdtype(dtype, jnp.complexfloating):
        return False
    with np.errstate(all="ignore"):
        return bool(np.array_equal(array.astype(dtype).astype(array.dtype), array, equal_nan=True))


def stacked(function: str, parameter: Parameter, value: Any) -> Any:
    """One array, made by JAX so that gradients reach the items. The kernel converts and checks its elements."""
    declared = jnp.dtype("int8" if packed_bits(parameter.dtype) else stored_dtype(parameter.dtype))
    constants = np.array(parameter.listed(function, with_stand_ins(value))[0])
    dtypes = {tracer.dtype for tracer in tracers_in(value)}
    first, *others = dtypes
    if not others and is_exact_in(first, constants):
        return joined(value, first)
    rounds = number_kind(parameter.dtype) in ("float", "complex")
    takes_tracers = rounds or all(np.can_cast(dtype, declared) for dtype in dtypes)
    if takes_tracers and jax.dtypes.canonicalize_dtype(declared) == declared:
        return joined(value, declared)
    problem = f"{parameter.name} has traced items, and no dtype that JAX has here holds all of its items exactly"
    raise TypeError(f"{function}(): {problem}: pass jnp.array({parameter.name}), or turn on jax_enable_x64")


def joined(value: Any, dtype: Any) -> Any:
    if isinstance(value, LISTS) and tracers_in(value):
        return jnp.stack([joined(item, dtype) for item in value])
    return jnp.asarray(value, dtype)
