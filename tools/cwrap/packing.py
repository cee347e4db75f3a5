"""Packs numbers that are narrower than a byte into bytes and back, along the last axis.

The low bits come first, so `pack([1, 2, 3], "uint4")` gives the bytes 0x21 and 0x03. NumPy is imported inside each
function, since the generator itself does not need it.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from cwrap.model.scalars import DTYPES, Scalar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

_FLOAT4 = (0, 0.5, 1, 1.5, 2, 3, 4, 6)  # by code. A fourth bit is the sign


def _scalar(dtype: str) -> Scalar:
    scalar = DTYPES.get(dtype)
    if scalar is None or not scalar.is_packed:
        raise ValueError(f"dtype must be one of int1 to int7, uint1 to uint7 or float4_e2m1fn, got {dtype!r}")
    return scalar


def _byte_count(count: int, scalar: Scalar, ndim: int) -> int:
    """How many bytes a row of `count` elements takes. Only an array of one dimension may end in spare bits."""
    if ndim == 0:
        raise ValueError("expected an array of one or more dimensions, got a scalar")
    if ndim > 1 and count * scalar.bits % 8:
        raise ValueError(f"a row must fill whole bytes, got {count} elements of {scalar.bits} bits")
    return -(-count * scalar.bits // 8)


def _regroup(values: NDArray[np.uint8], given_bits: int, wanted_bits: int, bits: int) -> NDArray[np.uint8]:
    """Joins fields of `given_bits` into words, low bits first, and cuts those into fields of `wanted_bits`.

    One of the two is 8, and the other is the element's `bits`. A word is the shortest run that both divide.
    """
    import numpy as np

    word_bits = int(np.lcm(bits, 8))
    word: Any = np.uint8 if word_bits == 8 else np.uint64
    given_per_word, wanted_per_word = word_bits // given_bits, word_bits // wanted_bits
    words = np.zeros((*values.shape[:-1], -(-values.shape[-1] // given_per_word)), word)
    for position in range(given_per_word):
        field = values[..., position::given_per_word]
        words[..., : field.shape[-1]] |= field.astype(word, copy=False) << word(position * given_bits)
    result = np.empty((*words.shape[:-1], words.shape[-1] * wanted_per_word), np.uint8)
    for position in range(wanted_per_word):
        result[..., position::wanted_per_word] = (words >> word(position * wanted_bits)) & word(2**wanted_bits - 1)
    return result


def _integers(values: ArrayLike) -> NDArray[Any]:
    """Converts `values` to an array, and raises TypeError unless they are integers."""
    import numpy as np

    array = np.asarray(values)
    known = DTYPES.get(array.dtype.name)
    if known and known.is_packed and known.is_integer:  # from ml_dtypes
        return array.astype(np.int8)
    if array.dtype.kind in "biu":
        return array
    if isinstance(values, list | tuple):  # empty, or with integers too large for NumPy
        array = np.asarray(values, dtype=object)
        if all(hasattr(item, "__index__") for item in array.flat):
            return array
    raise TypeError(f"values must be integers, got dtype {np.asarray(values).dtype}")


def _integer_fields(values: ArrayLike, scalar: Scalar) -> NDArray[np.uint8]:
    """The bits of each integer, in a byte of its own."""
    import numpy as np

    array = _integers(values)
    low, high = scalar.limits
    extremes = [int(array.min()), int(array.max())] if array.size else []
    for extreme in extremes:
        if not low <= extreme <= high:
            raise OverflowError(f"each value must fit {scalar.dtype} ({low} to {high}), got {extreme}")
    return array.astype(np.int8).view(np.uint8) & np.uint8(2**scalar.bits - 1)


def _float4_fields(values: ArrayLike) -> NDArray[np.uint8]:
    """The bits of the float4 nearest to each number, in a byte of its own. A tie goes to the even code."""
    import numpy as np

    array = np.asarray(values)
    if array.dtype.kind not in "biuf" and not np.can_cast(array.dtype, np.float32):  # as the types of ml_dtypes can
        raise TypeError(f"values must be real numbers, got dtype {array.dtype}")
    if array.dtype.name not in ("float32", "float64"):
        array = array.astype(np.float64)
    sizes = np.abs(array)
    if not (fits := sizes < 7).all():  # 7 would round to 8, and NaN compares as false
        raise OverflowError(f"each value must fit float4_e2m1fn (-6 to 6), got {array[~fits].flat[0]}")
    fields: NDArray[np.uint8] = np.signbit(array).astype(np.uint8) << np.uint8(3)
    for code in range(1, len(_FLOAT4)):
        midpoint = (_FLOAT4[code - 1] + _FLOAT4[code]) / 2
        fields += sizes > midpoint if code % 2 else sizes >= midpoint
    return fields


def pack(values: ArrayLike, dtype: str) -> NDArray[np.uint8]:
    """Packs numbers as `dtype`, such as "int4", low bits first. Spare bits are zero. For float4, they are rounded."""
    import numpy as np

    scalar = _scalar(dtype)
    if np.ma.isMaskedArray(values):
        raise TypeError("values must be an array without a mask")
    fields = _integer_fields(values, scalar) if scalar.is_integer else _float4_fields(values)
    size = _byte_count(fields.shape[-1] if fields.ndim else 0, scalar, fields.ndim)
    return np.ascontiguousarray(_regroup(fields, scalar.bits, 8, scalar.bits)[..., :size])


def unpack(packed: ArrayLike | bytes, dtype: str, n: int) -> NDArray[Any]:
    """The `n` numbers along the last axis of packed bytes, as int8, uint8 or float32."""
    import numpy as np

    scalar, n = _scalar(dtype), operator.index(n)
    array = np.frombuffer(packed, np.uint8) if isinstance(packed, bytes) else np.asarray(packed)
    if array.dtype != np.uint8:
        raise TypeError(f"packed must be an array of uint8, got dtype {array.dtype}")
    if n < 0:
        raise ValueError(f"n must not be negative, got {n}")
    if (size := _byte_count(n, scalar, array.ndim)) != array.shape[-1]:
        raise ValueError(f"{n} elements of {dtype} take {size} bytes, got {array.shape[-1]}")
    fields = np.ascontiguousarray(_regroup(array, 8, scalar.bits, scalar.bits)[..., :n])
    if scalar.kind == "uint":
        return fields
    if scalar.kind == "float":
        sizes = np.array(_FLOAT4, np.float32)
        return np.concatenate([sizes, -sizes])[fields]
    # Moving each field to the top of its byte, and shifting it back as a signed number, extends its sign.
    spare = 8 - scalar.bits
    return (fields << np.uint8(spare)).view(np.int8) >> np.int8(spare)
