"""The built-in numbers: how C spells them, how wide they are and what NumPy calls them.

`DTYPES` has them by dtype, such as "float64". `SCALARS` also has every C spelling, such as "double" and "size_t".
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["bool", "int", "uint", "float", "complex", "bytes", "struct"]
NamedDtypes = Mapping[str, str]  # what each name of a function's `dtypes` stands for, as in {"real": "float32"}
PART = "_part"  # after such a name, it means the real part of a complex number


class LibraryDtype(str):
    """An entry of `dtypes` that names a library's own type. As text it is the dtype for which that type stands."""

    base: str  # the type, as a declaration writes it
    in_wrapper: str  # its C++ there, which is cwrap's own type if only nvcc sees the library's


class Scalar(NamedTuple):
    """A type of number, or more generally the type of an array's element."""

    tag: str  # its name as a template argument of the runtime
    dtype: str
    kind: Kind
    bits: int

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def is_whole(self) -> bool:
        """Whether it is an integer or a bool."""
        return self.is_integer or self.kind == "bool"

    @property
    def is_struct(self) -> bool:
        """Whether it is the element of an array of structs. `dtype` is then the name of the struct's Python class."""
        return self.kind == "struct"

    @property
    def is_small_float(self) -> bool:
        """Whether it is a float of 16 bits or fewer. C has no such type, and CUDA has its own."""
        return self.kind == "float" and self.bits <= 16

    @property
    def needs_ml_dtypes(self) -> bool:
        """Whether NumPy lacks the dtype of its arrays, so that it comes from the package ml_dtypes."""
        return self.is_small_float and self.stored_dtype not in ("float16", "uint8")

    @property
    def is_packed(self) -> bool:
        """Whether it is narrower than a byte, as int4 is, so that an array packs its elements together."""
        return self.bits < 8

    @property
    def unpacked(self) -> Scalar:
        """The ordinary number that stands for a packed one where each needs an element to itself, as in a loop."""
        if not self.is_packed:
            return self
        return DTYPES[f"{self.kind}8" if self.is_integer else "float32"]

    @property
    def cpp(self) -> str:
        """The type of a variable that holds one."""
        return f"{self.kind}8_t" if self.is_packed and self.is_integer else self.tag

    @property
    def stored_dtype(self) -> str:
        """The dtype of the array that holds the memory."""
        return "uint8" if self.is_packed or self.kind in ("bytes", "struct") else self.dtype

    @property
    def in_stubs(self) -> str:
        """The type that a stub puts inside `NDArray[...]`."""
        if self.needs_ml_dtypes or self.kind == "bytes":
            return "typing.Any"
        return {"bool": "numpy.bool_", "struct": "numpy.void"}.get(self.kind, f"numpy.{self.stored_dtype}")

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer."""
        if self.kind == "int":
            return -(2 ** (self.bits - 1)), 2 ** (self.bits - 1) - 1
        return 0, 2**self.bits - 1

    @property
    def python_type(self) -> str:
        return "int" if self.is_integer else self.kind


def _integer(tag: str, signed: bool, bits: int) -> Scalar:
    kind: Kind = "int" if signed else "uint"
    return Scalar(tag, f"{kind}{bits}", kind, bits)


# These are the widths where cwrap runs. Only stubs and messages use them, since the C++ measures each type itself.
_C_INTEGERS = {"signed char": 8, "short": 16, "int": 32, "long": 8 * struct.calcsize("l"), "long long": 64}
_C_UNSIGNED = {f"unsigned {name.removeprefix('signed ')}": bits for name, bits in _C_INTEGERS.items()}

COMPLEX_IN_C = {"complex64": "float _Complex", "complex128": "double _Complex"}
DTYPES: dict[str, Scalar] = {
    "bool": Scalar("bool", "bool", "bool", 8),
    **{f"int{bits}": _integer(f"int{bits}_t", True, bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": _integer(f"uint{bits}_t", False, bits) for bits in (8, 16, 32, 64)},
    "float8_e4m3fn": Scalar("cwrap::float8_e4m3fn", "float8_e4m3fn", "float", 8),
    "float8_e5m2": Scalar("cwrap::float8_e5m2", "float8_e5m2", "float", 8),
    "float8_e8m0fnu": Scalar("cwrap::float8_e8m0fnu", "float8_e8m0fnu", "float", 8),
    "float4_e2m1fn": Scalar("cwrap::float4_e2m1fn", "float4_e2m1fn", "float", 4),
    "float16": Scalar("cwrap::float16", "float16", "float", 16),
    "bfloat16": Scalar("cwrap::bfloat16", "bfloat16", "float", 16),
    "float32": Scalar("float", "float32", "float", 32),
    "float64": Scalar("double", "float64", "float", 64),
    "complex64": Scalar("std::complex<float>", "complex64", "complex", 64),
    "complex128": Scalar("std::complex<double>", "complex128", "complex", 128),
    **{f"int{bits}": _integer(f"cwrap::Int<{bits}>", True, bits) for bits in range(1, 8)},
    **{f"uint{bits}": _integer(f"cwrap::UInt<{bits}>", False, bits) for bits in range(1, 8)},
}

SCALARS: dict[str, Scalar] = {
    **DTYPES,
    **{scalar.tag: scalar for scalar in DTYPES.values() if not scalar.is_packed},
    **{f"std::{scalar.tag}": scalar for scalar in DTYPES.values() if scalar.tag.endswith("_t")},
    **{name: _integer(name, True, bits) for name, bits in _C_INTEGERS.items()},
    **{name: _integer(name, False, bits) for name, bits in _C_UNSIGNED.items()},
    **{name: _integer(name, True, 64) for name in ("ptrdiff_t", "ssize_t", "Py_ssize_t", "intptr_t", "intmax_t")},
    **{name: _integer(name, False, 64) for name in ("size_t", "uintptr_t", "uintmax_t")},
    "std::size_t": _integer("size_t", False, 64),
    "std::ptrdiff_t": _integer("ptrdiff_t", True, 64),
    "_Bool": DTYPES["bool"],
    **{spelling: DTYPES[dtype] for dtype, spelling in COMPLEX_IN_C.items()},
}

BYTES = Scalar("void", "bytes", "bytes", 8)


def cpp_of(dtype: str) -> str:
    """What `real` is in a wrapper."""
    return dtype.in_wrapper if isinstance(dtype, LibraryDtype) else DTYPES[dtype].cpp


def component(dtype: str) -> str:
    """The dtype of the real part."""
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def with_parts(named_dtypes: NamedDtypes) -> dict[str, str]:
    """Adds `real_part` to `real`, and so for every other name."""
    meanings: dict[str, str] = {}
    for name, dtype in named_dtypes.items():
        meanings |= {name: dtype, name + PART: component(dtype)}
    return meanings
