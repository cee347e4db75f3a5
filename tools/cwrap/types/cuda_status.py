"""`cudaError_t` as a function's result. The wrapper raises if it is an error, and Python never gets it."""

from __future__ import annotations

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.types.base import ValueType
from cwrap.types.table import Family, TypeTable


class CudaStatusType(ValueType):
    cpp = "cudaError_t"

    def read(self, slot: str) -> str:
        raise Error("a cudaError_t is a status, and only a function's result", hint="declare it as `int`")

    def pack(self, value: str) -> str:
        return self.read(value)

    def result_conversion(self, is_returned: bool) -> str:
        return self.cpp  # a header that avoids CUDA's own headers declares the result as `int`


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    return CudaStatusType() if ctype.name == CudaStatusType.cpp and not types.entry_for(ctype) else None


FAMILY = Family("CudaStatus", _resolve)
