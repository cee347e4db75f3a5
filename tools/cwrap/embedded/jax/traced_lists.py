"""A Python list with traced items, such as `[x, 1.0]` under jax.grad, for an array with `convert` or `vectorize`."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..shared.dtypes import number_kind, unpacked_dtype
from ..shared.nested_lists import LISTS, numbers_and_shape
from ..shared.plan import Parameter
from .wide import would_be_narrowed


def tracers_in(value: Any) -> list[Any]:
    """The tracers at every depth. Plain numbers are passed over at once, since a list may have millions."""
    if isinstance(value, list | tuple):
        return [tracer for item in value if type(item) not in (int, float) for tracer in tracers_in(item)]
    return [value] if isinstance(value, jax.core.Tracer) else []


def with_stand_ins(value: Any, is_small: bool = False) -> Any:
    """The list with NumPy's zeros for each tracer, so that all items can be read. `is_small` keeps only ranks."""
    if isinstance(value, list | tuple):
        return [with_stand_ins(item, is_small) for item in value]
    if not isinstance(value, jax.core.Tracer):
        return value
    return np.zeros((1,) * value.ndim if is_small else value.shape, value.dtype)


def _holds_exactly(dtype: Any, array: Any) -> bool:
    if array.dtype.kind == "c" and not jnp.issubdtype(dtype, jnp.complexfloating):
        return False
    with np.errstate(all="ignore"):
        return bool(np.array_equal(array.astype(dtype).astype(array.dtype), array, equal_nan=True))


def stacked(function: str, parameter: Parameter, value: Any) -> Any:
    """The list as one array, which JAX makes so that gradients reach the items.

    It has the tracers' own dtype if that holds the other items exactly, and the kernel then converts and checks each
    element. Otherwise it has the declared dtype.
    """
    declared = jnp.dtype(unpacked_dtype(parameter.dtype))
    constants = np.array(numbers_and_shape(function, parameter, with_stand_ins(value))[0])
    dtypes = {tracer.dtype for tracer in tracers_in(value)}
    first, *others = dtypes
    if not others and _holds_exactly(first, constants):
        return _joined(value, first)
    rounds = number_kind(parameter.dtype) in ("float", "complex")
    takes_tracers = rounds or all(np.can_cast(dtype, declared) for dtype in dtypes)
    if takes_tracers and not would_be_narrowed(declared):
        return _joined(value, declared)
    problem = f"{parameter.name} has traced items, and no dtype that JAX has here holds all of its items exactly"
    raise TypeError(f"{function}(): {problem}: pass jnp.array({parameter.name}), or turn on jax_enable_x64")


def _joined(value: Any, dtype: Any) -> Any:
    if isinstance(value, LISTS) and tracers_in(value):
        return jnp.stack([_joined(item, dtype) for item in value])
    return jnp.asarray(value, dtype)
