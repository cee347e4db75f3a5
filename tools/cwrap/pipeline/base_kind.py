"""BaseKind: the C++ that most kinds of argument share. Built-in kinds subclass it; `Type` is the public way in."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Class, Kind, Spellings, is_null_word
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.text import unshadowed

NULL_DEFAULT = Spellings("nullptr", "None")
EXACT = "cwrap::Match::exact"


def slot_of(binding: Binding) -> str:
    return "cwrap::self" if binding.role is Role.SELF else str(binding.slot)


def attribute_of(binding: Binding) -> str:
    """What a variable's declaration starts with. With `pass`, the call may not name it."""
    return "" if binding.passing.instead is None else "[[maybe_unused]] "


def guard_of(result: Result) -> str:
    """The cwrap::Finally that frees a pointer until Python owns it."""
    return f"owned_{result.binding.stem if result.binding else 'result'}"


def descriptor_of(owner: Class) -> str:
    """The runtime's record of a handle's class."""
    return f"class_{owner.name}"


def type_object_of(owner: Class) -> str:
    """Its PyObject*, valid once `init` has run."""
    if owner.is_handle:
        return f"{descriptor_of(owner)}.type"
    return f'cwrap::bound_class<{unshadowed(owner.cpp_class)}>("{owner.name}")'


def checked_result(cpp: str, is_returned: bool) -> str:
    """For `received`. A result that only `raises` or `trim` reads may differ in sign."""
    return f"call.result<{cpp}>" if is_returned else f"call.status<{cpp}>"


class BaseKind(Kind):
    def match(self, slot: str) -> str:
        return EXACT

    def default(self, text: str) -> Spellings:
        return NULL_DEFAULT if self.can_be_null and is_null_word(text) else Spellings(text)

    def read(self, slot: str) -> str:
        raise Error(f"'{self.cpp}' cannot be an argument", hint="give its type an `unpack`, or give it a `value`")

    def unpack(self, binding: Binding, default: str | None) -> str:
        slot = slot_of(binding)
        value = self.read(slot)
        if binding.nullable:
            nothing = "nullptr" if self.can_be_null else f"cwrap::Value<{self.cpp}>()"
            value = f"call.is_none({slot}) ? {nothing} : {value}"
        if default is not None:
            value = f"call.given({slot}) ? {f'({value})' if binding.nullable else value} : {default}"
        return f"{attribute_of(binding)}{self.cpp} {binding.variable} = {value};"

    def narrowed(self, value: str, name: str) -> str:
        return value

    def computed(self, binding: Binding, value: str) -> str:
        return f"{attribute_of(binding)}{self.cpp} {binding.variable} = {self.narrowed(value, binding.name)};"

    def object(self, binding: Binding) -> str | None:
        if binding.role is Role.SELF:
            return "self"
        return f"call.object({binding.slot})" if binding.role is Role.INPUT else None

    def passed(self, binding: Binding) -> str:
        if not binding.passing.by_address:
            return binding.variable
        if binding.nullable and binding.is_given:
            return f"(call.is_none({slot_of(binding)}) ? nullptr : &{binding.variable})"
        return f"&{binding.variable}"

    def respelled(self, binding: Binding) -> str:
        return self.passed(binding)

    def received(self, is_returned: bool) -> str:
        return ""

    def pack(self, value: str) -> str:
        raise Error(f"'{self.cpp}' cannot be returned", hint="give its type a `pack`")

    def pack_made(self, result: Result, signature: Signature) -> str:
        """For a result that is not the caller's own object."""
        return self.pack(result.variable)

    def pack_result(self, result: Result, signature: Signature) -> str:
        binding = result.binding
        if binding and result.given:
            given = f"Py_NewRef({self.object(binding)})"
            if binding.default is None or binding.default.is_none:
                return given
            return f"call.given({binding.slot}) ? {given} : {self.pack(binding.variable)}"
        made = self.pack_made(result, signature)
        if binding is None and result.optional and self.owner is None:  # an object's kind packs null by itself
            return f"result ? {made} : Py_NewRef(Py_None)"
        return made

    def travelling(self, value: str) -> str:
        return value

    def pack_travelled(self, number: str) -> str:
        return ""


class ClassKind(BaseKind):
    """An object of the Python class `owner`."""

    holds_gil = True
    owner: Class

    @property
    def annotation(self) -> str:
        return self.owner.name

    @property
    def identity(self) -> Hashable:
        return self.owner


class OpaqueKind(BaseKind):
    """A `value` of a type that only C++ knows."""

    may_be_number = True

    def __init__(self, ctype: CType) -> None:
        self.cpp = ctype.cpp
