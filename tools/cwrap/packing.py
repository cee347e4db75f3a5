"""Packs integers that are narrower than a byte into bytes and back, along the last axis.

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


def _scalar(dtype: str) -> Scalar:
    scalar = DTYPES.get(dtype)
    if scalar is None or not scalar.is_packed:
        raise ValueError(f"dtype must be one of int1 to int7 or uint1 to uint7, got {dtype!r}")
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

    if np.ma.isMaskedArray(values):
        raise TypeError("values must be an array without a mask")
    array = np.asarray(values)
    if array.dtype.name in DTYPES and DTYPES[array.dtype.name].is_packed:  # from ml_dtypes
        return array.astype(np.int8)
    if array.dtype.kind in "biu":
        return array
    if isinstance(values, list | tuple):  # empty, or with integers too large for NumPy
        array = np.asarray(values, dtype=object)
        if all(hasattr(item, "__index__") for item in array.flat):
            return array
    raise TypeError(f"values must be integers, got dtype {np.asarray(values).dtype}")


def pack(values: ArrayLike, dtype: str) -> NDArray[np.uint8]:
    """Packs integers as `dtype`, such as "int4", low bits first. Spare bits are zero."""
    import numpy as np

    scalar, array = _scalar(dtype), _integers(values)
    size = _byte_count(array.shape[-1] if array.ndim else 0, scalar, array.ndim)
    low, high = scalar.limits
    extremes = [int(array.min()), int(array.max())] if array.size else []
    for extreme in extremes:
        if not low <= extreme <= high:
            raise OverflowError(f"each value must fit {dtype} ({low} to {high}), got {extreme}")
    fields = array.astype(np.int8).view(np.uint8) & np.uint8(2**scalar.bits - 1)
    return np.ascontiguousarray(_regroup(fields, scalar.bits, 8, scalar.bits)[..., :size])


def unpack(packed: ArrayLike | bytes, dtype: str, n: int) -> NDArray[np.int8] | NDArray[np.uint8]:
    """The `n` integers along the last axis of packed bytes, as int8 or uint8."""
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
    # Moving each field to the top of its byte, and shifting it back as a signed number, extends its sign.
    spare = 8 - scalar.bits
    return (fields << np.uint8(spare)).view(np.int8) >> np.int8(spare)
