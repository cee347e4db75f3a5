"""Numbers with `traced`. JAX and PyTorch pass one as an array of rank 0, so that a new value compiles nothing."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.model.errors import Error
from cwrap.types.base import EXACT_MATCH, DefaultValue, ValueType
from cwrap.types.numbers import NumberType


class TracedType(NumberType):
    """A traced number of a function that runs on the CPU."""

    def __init__(self, value: NumberType, is_pointer: bool, arrives_as_array: bool) -> None:
        super().__init__(value.number)
        self.value = value  # the type that it would have without `traced`
        self.inner, self.cpp, self.headers = (value,), value.cpp, value.headers
        self.is_pointer = is_pointer  # C takes its address, as the function's overload for a GPU must
        self.arrives_as_array = arrives_as_array  # false on a target that does not trace
        self.may_be_number = value.may_be_number and not is_pointer

    def match(self, slot: str) -> str:
        if self.is_pointer and not self.arrives_as_array:
            return EXACT_MATCH  # the argument may be on a GPU, for another overload, and reading it would wait
        return self._as_given(slot)

    def _as_given(self, slot: str) -> str:
        return f"call.traced<{self.number.tag}>({slot})" if self.arrives_as_array else self.value.match(slot)

    def read(self, slot: str) -> str:
        return self.value.from_runtime(self._as_given(slot))

    def default(self, text: str) -> DefaultValue:
        return self.value.default(text)

    def convert(self, value: str, name: str) -> str:
        return self.value.convert(value, name)

    def pack(self, value: str) -> str:
        return self.value.pack(value)

    def to_element(self, value: str) -> str:
        return self.value.to_element(value)

    def from_element(self, number: str, name: str) -> str:
        return self.value.from_element(number, name)

    def read_or_default(self, slot: str, default: str) -> str:
        if self.arrives_as_array:  # a framework passes None for an array that was left out
            return f"call.is_none({slot}) ? {default} : {self.read(slot)}"
        return super().read_or_default(slot, default)

    def passed(self, variable: str) -> str:
        return f"&{variable}" if self.is_pointer else variable

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::respell({passed})" if self.is_pointer else self.value.respell(passed, is_address)


class GpuNumberType(ValueType):
    """A traced number of a function that runs on a GPU. It is in the GPU's memory, and the host has its address."""

    def __init__(self, value: NumberType, arrives_as_array: bool) -> None:
        self.value = value
        self.inner, self.framework_form = (self.value,), self.value.framework_form
        self.cpp = f"const {value.cpp}*"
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
        return NumberType(self.value.number).default(text)  # it is the runtime that puts it on the GPU

    def _address(self, *arguments: str) -> str:
        address = f"call.number_on_gpu<{self.value.number.tag}>({', '.join(arguments)})"
        return self.value.from_runtime(address, is_address=True)

    def read(self, slot: str) -> str:
        return self._address(slot)

    def read_or_default(self, slot: str, default: str) -> str:
        if self.arrives_as_array:  # the framework's Python has put the default in
            return self.read(slot)
        return self._address(slot, default)

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::respell({passed})"
