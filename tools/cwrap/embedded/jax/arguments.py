"""Turns Python's arguments into what an FFI call takes: operands for arrays, and attributes for all else.

An attribute is a constant of the compiled program, so its value must be known while tracing.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..shared.dtypes import (
    FLOAT4,
    dtype_name,
    kind_and_bits,
    limits,
    number_kind,
    packed_bits,
    stored_dtype,
    unpacked_dtype,
)
from ..shared.flattening import map_items
from ..shared.matching import match_argument
from ..shared.nested_lists import LISTS, numbers_and_shape
from ..shared.numbers import fits, plain_number
from ..shared.plan import Arguments, Overload, Parameter
from ..shared.ratings import NO_MATCH
from .traced_lists import stacked, tracers_in
from .wide import WideArray, survives_narrowing, travels_wide, would_be_narrowed


def for_ffi(overload: Overload, given: Arguments) -> Arguments:
    """Each of the caller's arguments as an operand or an attribute."""

    def convert(parameter: Parameter, value: Any) -> Any:
        if parameter.kind == "dtype":
            return parameter.dtype
        if value is None or value is ...:
            return None if parameter.kind == "array" else value
        if parameter.kind == "array":
            return _operand(overload.name, parameter, value)
        return _attribute(overload.name, parameter, value)

    return {parameter.name: map_items(convert, parameter, given[parameter.name]) for parameter in overload.parameters}


def for_backward(function: str, parameter: Parameter, value: Any) -> Any:
    """An operand or an attribute of a backward function, from one of the forward call, or from a default.

    The two functions may declare it with other types, and the backward one may loop over what was an attribute.
    """
    if value is None or value is ...:
        return None if parameter.kind == "array" else value
    if parameter.kind != "array":
        return _attribute(function, parameter, _attribute_value(value))
    if (parameter.looped or parameter.traced) and not isinstance(value, jax.Array):
        return _operand(function, parameter, _attribute_value(value))
    if parameter.traced or match_argument(parameter, value) != NO_MATCH:
        return value
    return value.astype(parameter.dtype)  # the forward function has converted it


def cast_for_gpu(parameter: Parameter, array: Any) -> Any:
    """A handler on a GPU can only copy, so XLA does the work of `convert`, and gives a traced number its type."""
    if parameter.dtype != stored_dtype(parameter.dtype):
        return array
    wanted = jnp.dtype(parameter.dtype)
    casts = parameter.converts
    if parameter.traced and not array.ndim:  # a real number may be rounded, but an integer must not wrap around
        casts = number_kind(parameter.dtype) != "int" or np.can_cast(array.dtype, wanted)
    return array.astype(wanted) if casts and not would_be_narrowed(wanted) else array


def _attribute(function: str, parameter: Parameter, value: Any) -> Any:
    """The value in its declared type, since XLA converts nothing, and JAX's caches take 1, 1.0 and True for equal."""
    subject = f"{function}(): {parameter.name}"
    if isinstance(value, jax.core.Tracer):
        hint = "mark it with static_argnames, or declare it with `traced: true`"
        raise TypeError(f"{subject} must be known while tracing: {hint}")
    if jax.export.is_symbolic_dim(value):
        hint = "export it for one length, or let an array's shape give it"
        raise TypeError(f"{subject} must be known while tracing, but is the symbolic {value}: {hint}")
    if parameter.kind in ("enum", "str", "char", "dtype"):
        return parameter.member_name(value) if parameter.enum else value
    if parameter.kind == "bool":
        return np.bool_(value)
    if parameter.kind == "int":
        return _integer_attribute(subject, parameter.dtype, value)
    return _floating_attribute(subject, parameter, value)


def _integer_attribute(subject: str, dtype: str, value: Any) -> Any:
    number = int(value) if hasattr(value, "dtype") else operator.index(value)
    low, high = limits(dtype)
    if not low <= number <= high:
        raise OverflowError(f"{subject} must fit {dtype} ({low} to {high}), got {value}")
    if number >= 2**63:  # JAX lowers a scalar through int64, but an array as it is
        return np.array([number], dtype)
    return np.dtype(f"{kind_and_bits(dtype)[0]}8" if packed_bits(dtype) else dtype).type(number)


def _floating_attribute(subject: str, parameter: Parameter, value: Any) -> Any:
    """A real number of up to 32 bits travels as a float32, and a complex one as an array of its two parts."""
    is_index = hasattr(value, "__index__") and not hasattr(value, "dtype")
    number = complex(operator.index(value) if is_index else value)
    if not fits(number, parameter.dtype):
        raise OverflowError(f"{subject} must fit {parameter.dtype}, got {value}")
    dtype = "float64" if parameter.dtype in ("float64", "complex128") else "float32"
    if parameter.kind == "complex":
        return np.array([number.real, number.imag]).astype(dtype)
    array = np.array([number.real]).astype(dtype)
    is_negative_zero = number == 0 and math.copysign(1, number.real) < 0  # as a scalar, the caches would take it for 0
    return array if is_negative_zero else array[0]


def _attribute_value(attribute: Any) -> Any:
    """The number again, from an attribute that may be an array."""
    if not isinstance(attribute, np.ndarray):
        return attribute
    return complex(*attribute) if len(attribute) == 2 else attribute[0]


def _operand(function: str, parameter: Parameter, value: Any) -> Any:
    if parameter.traced:
        return _traced_operand(function, parameter, value)
    is_one_number = not hasattr(value, "dtype") or (parameter.converts and isinstance(value, np.generic))
    if isinstance(value, LISTS) and tracers_in(value):
        value = stacked(function, parameter, value)
    elif isinstance(value, LISTS) or is_one_number:
        numbers, shape = numbers_and_shape(function, parameter, value)
        value = np.array(numbers, jnp.dtype(unpacked_dtype(parameter.dtype))).reshape(shape)
    if isinstance(value, np.ndarray):
        if travels_wide(parameter, value):
            return WideArray.of(value)
        if parameter.dtype == "bytes" and not value.dtype.hasobject and value.itemsize > 4:
            value = np.frombuffer(value.tobytes(), np.uint8)  # narrowing would change the bytes
        if parameter.rounds and would_be_narrowed(value.dtype):  # JAX's own narrowing would come first
            with np.errstate(over="ignore"):
                value = value.astype(jnp.dtype(parameter.dtype))
        if not survives_narrowing(value):
            raise OverflowError(f"{function}(): {parameter.name} has elements that need jax_enable_x64")
        value = jnp.asarray(value)
    # A weakly typed array was a Python number before jit, so it may be rounded to the loop's type.
    if parameter.looped and getattr(value, "weak_type", False) and number_kind(parameter.dtype) in ("float", "complex"):
        return value.astype(jax.dtypes.canonicalize_dtype(jnp.dtype(parameter.dtype)))
    # XLA packs jnp.int4 and its like, and the kernel can convert or copy only whole bytes.
    if packed_bits(dtype_name(value)) and (parameter.copies or dtype_name(value) != parameter.dtype):
        return _a_byte_each(value, parameter.dtype)
    return value


def _a_byte_each(array: Any, declared: str) -> Any:
    """The same numbers, in a dtype of one byte that casts safely to whatever theirs does."""
    if dtype_name(array) != FLOAT4:
        return array.astype("int8")
    if declared == "bytes":  # which are those that ml_dtypes has
        return jax.lax.bitcast_convert_type(array, jnp.uint4).astype("uint8")
    return array.astype("float8_e4m3fn")


def _traced_operand(function: str, parameter: Parameter, value: Any) -> Any:
    """An array of rank 0. Without jax_enable_x64, a 64-bit number travels as its bytes, and so stays exact."""
    if isinstance(value, jax.Array):
        return value
    number = plain_number(value, number_kind(parameter.dtype))
    if parameter.dtype != "bool" and not fits(number, parameter.dtype):
        raise OverflowError(f"{function}(): {parameter.name} must fit {parameter.dtype}, got {value}")
    array = np.array(number, jnp.dtype(parameter.dtype))
    return array.reshape(1).view(np.uint8) if would_be_narrowed(array.dtype) else array
