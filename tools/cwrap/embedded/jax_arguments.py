"""Python's arguments as the operands and attributes of an FFI call."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .dtypes import dtype_name, kind_and_bits, limits, packed_bits, stored_dtype
from .flattening import with_items
from .jax_lists import stacked, tracers_in, with_stand_ins
from .lists import LISTS
from .numbers import fits, number_kind, plain_number
from .overloads import Arguments, Overload, Parameter

WIDE_DTYPES = ("int64", "uint64", "float64", "complex128")


@dataclass(frozen=True)
class WideArray:
    """64-bit elements, which JAX would round without jax_enable_x64, as a last dimension of bytes."""

    data: Any
    dtype: Any
    source: Any = None  # the NumPy array, in the forward call

    @classmethod
    def of(cls, array: Any) -> WideArray:
        flat = np.array(array, order="C").reshape(-1)
        return cls(jnp.asarray(flat.view(np.uint8).reshape(*array.shape, array.itemsize)), array.dtype, array)


def as_jax_array(function: str, name: str, operand: Any) -> Any:
    """For an argument that the function returns."""
    if not isinstance(operand, WideArray):
        return operand
    if not survives_narrowing(operand.source):
        raise OverflowError(f"{function}(): {name} is returned, and has elements that need jax_enable_x64")
    return jnp.asarray(operand.source)


def travels_wide(parameter: Parameter, array: Any) -> bool:
    """Whether C takes 64 bits of a NumPy array that JAX would narrow."""
    if not parameter.converts or parameter.dtype not in WIDE_DTYPES or dtype_name(array) not in WIDE_DTYPES:
        return False
    return bool(jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype)


def attribute(name: str, parameter: Parameter, value: Any) -> Any:
    """The value in its declared type: XLA converts nothing, and JAX's caches take 1, 1.0 and True for equal."""
    if isinstance(value, jax.core.Tracer):
        hint = "mark it with static_argnames, or declare it with `traced: true`"
        raise TypeError(f"{name}(): {parameter.name} must be known while tracing: {hint}")
    if jax.export.is_symbolic_dim(value):
        hint = "export it for one length, or let an array's shape give it"
        raise TypeError(f"{name}(): {parameter.name} must be known while tracing, but is the symbolic {value}: {hint}")
    if parameter.kind in ("enum", "str", "char"):
        return parameter.member_name(value) if parameter.enum else value
    if parameter.kind == "bool":
        return np.bool_(value)
    dtype = parameter.dtype
    if parameter.kind == "int":
        low, high = limits(dtype)
        if not low <= (whole := int(value) if hasattr(value, "dtype") else operator.index(value)) <= high:
            raise OverflowError(f"{name}(): {parameter.name} must fit {dtype} ({low} to {high}), got {value}")
        if whole >= 2**63:  # JAX lowers a scalar through int64
            return np.array([whole], dtype)
        return np.dtype(f"{kind_and_bits(dtype)[0]}8" if packed_bits(dtype) else dtype).type(whole)
    number = complex(value if hasattr(value, "dtype") or not hasattr(value, "__index__") else operator.index(value))
    if not fits(number, dtype):
        raise OverflowError(f"{name}(): {parameter.name} must fit {dtype}, got {value}")
    exact = np.array([number.real, number.imag][: 1 + (parameter.kind == "complex")])
    parts = exact.astype("float64" if dtype in ("float64", "complex128") else "float32")
    is_negative_zero = number == 0 and math.copysign(1, number.real) < 0  # as a scalar, the caches would take it for 0
    return parts if parameter.kind == "complex" or is_negative_zero else parts[0]


def attribute_value(value: Any) -> Any:
    """The number again, which may have travelled as its parts."""
    if not isinstance(value, np.ndarray):
        return value
    return complex(*value) if len(value) == 2 else value[0]


def survives_narrowing(array: Any) -> bool:
    """Whether each element of a NumPy array fits the type that JAX would give it."""
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    if dtype == array.dtype or not array.size:
        return True
    if dtype.kind in "iu":
        return bool(np.iinfo(dtype).min <= array.min() and array.max() <= np.iinfo(dtype).max)
    with np.errstate(over="ignore"):
        return bool((np.isinf(array.astype(dtype)) == np.isinf(array)).all())


def is_jax_array(value: Any) -> bool:
    return isinstance(value, jax.Array | np.ndarray)


def as_jax_sees_it(value: Any) -> Any:
    """For choosing an overload: without jax_enable_x64, a NumPy array counts as one of 32 bits."""
    if isinstance(value, LISTS) and tracers_in(value):
        return with_stand_ins(value, is_small=True)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("expected an array without a mask")
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iufc" or not survives_narrowing(value):
        return value
    dtype = jax.dtypes.canonicalize_dtype(value.dtype)
    if dtype == value.dtype:
        return value
    return jax.ShapeDtypeStruct(value.shape, dtype) if value.ndim else value.astype(dtype)


def traced_operand(name: str, parameter: Parameter, value: Any) -> Any:
    """Without jax_enable_x64, a 64-bit number travels as its bytes, and so stays exact."""
    if isinstance(value, jax.Array):
        return value
    number = plain_number(value, number_kind(parameter.dtype))
    if parameter.dtype != "bool" and not fits(number, parameter.dtype):
        raise OverflowError(f"{name}(): {parameter.name} must fit {parameter.dtype}, got {value}")
    array = np.array(number, jnp.dtype(parameter.dtype))
    return array if jax.dtypes.canonicalize_dtype(array.dtype) == array.dtype else array.reshape(1).view(np.uint8)


def operand(name: str, parameter: Parameter, value: Any) -> Any:
    if parameter.traced:
        return traced_operand(name, parameter, value)
    if isinstance(value, LISTS) and tracers_in(value):
        value = stacked(name, parameter, value)
    elif (
        isinstance(value, LISTS)
        or not hasattr(value, "dtype")
        or (parameter.converts and isinstance(value, np.generic))
    ):
        items, shape = parameter.listed(name, value)
        dtype = "int8" if packed_bits(parameter.dtype) else stored_dtype(parameter.dtype)
        value = np.array(items, jnp.dtype(dtype)).reshape(shape)
    if isinstance(value, np.ndarray):
        if travels_wide(parameter, value):
            return WideArray.of(value)
        if parameter.dtype == "bytes" and not value.dtype.hasobject:
            value = np.frombuffer(value.tobytes(), np.uint8) if value.itemsize > 4 else value
        if not survives_narrowing(value):
            raise OverflowError(f"{name}(): {parameter.name} has elements that need jax_enable_x64")
        value = jnp.asarray(value)
    if parameter.looped and getattr(value, "weak_type", False) and number_kind(parameter.dtype) in ("float", "complex"):
        return value.astype(jax.dtypes.canonicalize_dtype(jnp.dtype(parameter.dtype)))
    # XLA packs these, and the kernel can convert only whole bytes.
    if packed_bits(dtype_name(value)) and (parameter.copies or dtype_name(value) != parameter.dtype):
        return value.astype("int8")
    return value


def travelling(overload: Overload, given: Arguments) -> Arguments:
    """Each argument as an operand or an attribute."""

    def converted(parameter: Parameter, value: Any) -> Any:
        if value is None or value is ...:
            return None if parameter.kind == "array" else value
        return (operand if parameter.kind == "array" else attribute)(overload.name, parameter, value)

    return {each.name: with_items(converted, each, given[each.name]) for each in overload.parameters}


def for_backward(name: str, parameter: Parameter, value: Any) -> Any:
    """From what the forward function got, or from a default."""
    if value is None or value is ...:
        return None if parameter.kind == "array" else value
    if parameter.kind != "array":
        return attribute(name, parameter, attribute_value(value))
    if (parameter.looped or parameter.traced) and not isinstance(value, jax.Array):
        return operand(name, parameter, attribute_value(value))
    return value if parameter.traced or parameter.match(value) else value.astype(parameter.dtype)


def cast_for_gpu(parameter: Parameter, array: Any) -> Any:
    """`convert` there is XLA's work, since a handler can only copy."""
    is_rounded_number = parameter.traced and not array.ndim and number_kind(parameter.dtype) != "int"
    widens = parameter.traced and not array.ndim and np.can_cast(array.dtype, jnp.dtype(parameter.dtype))
    if not (parameter.converts or is_rounded_number or widens) or parameter.dtype != stored_dtype(parameter.dtype):
        return array
    wanted = jnp.dtype(parameter.dtype)
    return array.astype(wanted) if jax.dtypes.canonicalize_dtype(wanted) == wanted else array
