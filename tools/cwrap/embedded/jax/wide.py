"""64-bit NumPy arrays while `jax_enable_x64` is off, when JAX would narrow them to 32 bits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..shared.dtypes import dtype_name
from ..shared.plan import Overload, Parameter, Result

WIDE_DTYPES = ("int64", "uint64", "float64", "complex128")


@dataclass(frozen=True)
class WideArray:
    """An array that travels as uint8, with the bytes of each element as a last dimension, so that it stays exact."""

    data: Any  # the bytes
    dtype: Any  # of the elements
    source: Any = None  # the NumPy array, which only the forward call has

    @classmethod
    def of(cls, array: Any) -> WideArray:
        flat = np.array(array, order="C").reshape(-1)
        return cls(jnp.asarray(flat.view(np.uint8).reshape(*array.shape, array.itemsize)), array.dtype, array)


def would_be_narrowed(dtype: Any) -> bool:
    return bool(jax.dtypes.canonicalize_dtype(dtype) != dtype)


def travels_wide(parameter: Parameter, array: Any) -> bool:
    """Whether a NumPy array must become a WideArray."""
    is_wide = parameter.dtype in WIDE_DTYPES and dtype_name(array) in WIDE_DTYPES
    return parameter.converts and is_wide and would_be_narrowed(array.dtype)


def is_written_by_c(overload: Overload, result: Result) -> bool:
    """Whether C gets a pointer to the result. Otherwise it is one number, or one for each element of a loop."""
    return len(result.shape) > (1 if overload.has_loop else 0)


def survives_narrowing(array: Any) -> bool:
    """Whether each element of a NumPy array is within the range of the type that JAX would give it."""
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    if dtype == array.dtype or not array.size:
        return True
    if dtype.kind in "iu":
        return bool(np.iinfo(dtype).min <= array.min() and array.max() <= np.iinfo(dtype).max)
    with np.errstate(over="ignore"):
        return bool((np.isinf(array.astype(dtype)) == np.isinf(array)).all())


def as_jax_array(function: str, name: str, operand: Any) -> Any:
    """For an argument that the function returns. Like any result, it is narrowed."""
    if not isinstance(operand, WideArray):
        return operand
    if not survives_narrowing(operand.source):
        raise OverflowError(f"{function}(): {name} is returned, and has elements that need jax_enable_x64")
    return jnp.asarray(operand.source)
