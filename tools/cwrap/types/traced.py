"""Numbers with `traced`. JAX and PyTorch pass one as an array of rank 0, so that a new value compiles nothing."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.model.errors import Error
from cwrap.model.scalars import Scalar
from cwrap.types.base import EXACT_MATCH, DefaultValue, ValueType
from cwrap.types.numbers import NumberType


class TracedType(NumberType):
    """A traced number of a function that runs on the CPU."""

    def __init__(self, scalar: Scalar, is_pointer: bool, arrives_as_array: bool) -> None:
        super().__init__(scalar)
        self.is_pointer = is_pointer  # C takes its address, as the function's overload for a GPU must
        self.arrives_as_array = arrives_as_array  # false on a target that does not trace
        self.may_be_number = self.may_be_number and not is_pointer

    def match(self, slot: str) -> str:
        if self.is_pointer and not self.arrives_as_array:
            return EXACT_MATCH  # the argument may be on a GPU, for another overload, and reading it would wait
        return self.read(slot)

    def read(self, slot: str) -> str:
        return f"call.traced<{self.number.tag}>({slot})" if self.arrives_as_array else super().read(slot)

    def read_or_default(self, slot: str, default: str) -> str:
        if self.arrives_as_array:  # a framework passes None for an array that was left out
            return f"call.is_none({slot}) ? {default} : {self.read(slot)}"
        return super().read_or_default(slot, default)

    def passed(self, variable: str) -> str:
        return f"&{variable}" if self.is_pointer else variable

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::respell({passed})" if self.is_pointer else super().respell(passed, is_address)


class GpuNumberType(ValueType):
    """A traced number of a function that runs on a GPU. It is in the GPU's memory, and the host has its address."""

    def __init__(self, scalar: Scalar, arrives_as_array: bool) -> None:
        self.value = NumberType(scalar)
        self.inner, self.framework_form = (self.value,), self.value.framework_form
        self.cpp = f"const {scalar.cpp}*"
        self.arrives_as_array = arrives_as_array

    @property
    def annotation(self) -> str:
        return f"{self.value.annotation} | _GpuArray"

    @property
    def summary(self) -> str:
        return self.value.summary

    @property
    def identity(self) -> Hashable:
        return self.value.identity

    def default(self, text: str) -> DefaultValue:
        default = self.value.default(text)
        if default.python is None:
            raise Error("on a GPU, a traced number can default only to a literal", hint="write a number")
        return default

    def read(self, slot: str) -> str:
        return f"call.number_on_gpu<{self.value.number.tag}>({slot})"

    def read_or_default(self, slot: str, default: str) -> str:
        if self.arrives_as_array:  # the framework's Python has put the default in
            return self.read(slot)
        return f"call.number_on_gpu<{self.value.number.tag}>({slot}, {default})"

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::respell({passed})"
