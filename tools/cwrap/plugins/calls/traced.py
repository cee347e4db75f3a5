"""`traced`: a number that the frameworks pass as an array, so that a new value compiles nothing."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import DEFAULT, LIST, NULLABLE
from cwrap.analysis.kind import Device, Kind, Spellings
from cwrap.analysis.loops import sizing_variables
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Argument, Option
from cwrap.model.scalars import Scalar
from cwrap.model.text import names_in
from cwrap.pipeline.base_kind import EXACT, BaseKind, attribute_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import KindSupplier
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.types.numbers import NumberKind

TRACED = Key("traced", on="argument", type=bool, doc="The frameworks also take this number as an array of rank 0.")


class TracedKind(NumberKind):
    def __init__(self, scalar: Scalar, is_pointer: bool, is_traced: bool) -> None:
        super().__init__(scalar)
        self.is_pointer, self.is_traced = is_pointer, is_traced
        self.may_be_number &= not is_pointer

    def match(self, slot: str) -> str:
        if self.is_pointer and not self.is_traced:  # reading an array that another overload is for would wait for a GPU
            return EXACT
        return self.read(slot)

    def read(self, slot: str) -> str:
        return f"call.traced<{self.number.tag}>({slot})" if self.is_traced else super().read(slot)

    def unpack(self, binding: Binding, default: str | None) -> str:
        if default is None or not self.is_traced:
            return super().unpack(binding, default)
        value = f"call.is_none({binding.slot}) ? {default} : {self.read(str(binding.slot))}"
        return f"{attribute_of(binding)}{self.cpp} {binding.variable} = {value};"

    def passed(self, binding: Binding) -> str:
        return f"&{binding.variable}" if self.is_pointer else binding.variable

    def respelled(self, binding: Binding) -> str:
        return f"cwrap::respell({self.passed(binding)})" if self.is_pointer else super().respelled(binding)


class GpuNumberKind(BaseKind):
    is_on_gpu = True

    def __init__(self, scalar: Scalar, is_traced: bool) -> None:
        self.scalar, self.on_cpu = scalar, NumberKind(scalar)
        self.cpp, self.is_traced = f"const {scalar.cpp}*", is_traced
        self.travel, self.headers = self.on_cpu.travel, self.on_cpu.headers

    @property
    def annotation(self) -> str:
        return f"{self.on_cpu.annotation} | _GpuArray"

    @property
    def summary(self) -> str:
        return self.on_cpu.summary

    @property
    def identity(self) -> Hashable:
        return self.on_cpu.identity

    def default(self, text: str) -> Spellings:
        if (spellings := self.on_cpu.default(text)).python is None:
            raise Error("on a GPU, a traced number can default only to a literal", hint="write a number")
        return spellings

    def unpack(self, binding: Binding, default: str | None) -> str:
        arguments = str(binding.slot) if default is None or self.is_traced else f"{binding.slot}, {default}"
        value = f"call.number_on_gpu<{self.scalar.tag}>({arguments})"
        return f"{attribute_of(binding)}{self.cpp} {binding.variable} = {value};"

    def respelled(self, binding: Binding) -> str:
        return f"cwrap::respell({binding.variable})"


def _number_of(argument: Argument, role: Role, ctx: Context) -> Scalar:
    ctype, at = argument.ctype, argument.where(TRACED)
    if argument.get(LIST) is not None:
        raise Error(f"the list '{argument.name}' cannot be `traced`", at, "declare it as an array")
    is_plain = not argument.shape and not argument.get(NULLABLE)
    kind = ctx.find_kind(ctype.pointee if ctype.pointers and ctype.const else ctype, at) if is_plain else None
    if role is not Role.INPUT or kind is None or kind.number is None or kind.number.is_packed:
        raise Error(f"`traced` is for a number that the caller gives, and '{argument.name}' is none", at, "remove it")
    return kind.number


def _refuse_sizing(binding: Binding, signature: Signature) -> None:
    launch = " ".join(text for size in signature.launch for text in size.texts)
    sizing = sizing_variables(signature.bindings, signature.shapes)
    if binding.variable in sizing | names_in(with_variables(launch, signature.shapes.variables)):
        message = f"'{binding.name}' is not known while tracing, so it cannot size anything"
        raise Error(message, binding.argument.where(TRACED), "remove `traced`")


class Traced(KindSupplier):
    keys = (TRACED,)

    def get_kind(self, argument: Argument, role: Role, device: Device, ctx: Context) -> Kind | None:
        if not argument.values or not argument.get(TRACED):
            return None
        number, is_pointer, traces = (
            _number_of(argument, role, ctx),
            argument.ctype.pointers > 0,
            ctx.conventions.traces,
        )
        if device is Device.CPU:
            return TracedKind(number, is_pointer, traces) if is_pointer or traces else None
        if is_pointer:
            return GpuNumberKind(number, traces)
        if traces:
            message = f"the traced '{argument.name}' is in the GPU's memory, so C must take its address"
            raise Error(message, argument.where(TRACED), f"write `const {argument.ctype}* {argument.name}`")
        return None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            kind = binding.kind
            if isinstance(kind, GpuNumberKind) or kind.is_traced:
                _refuse_sizing(binding, wrapper.signature)
            if isinstance(kind, GpuNumberKind):  # once the arrays have chosen the device
                default = kind.default(binding.argument.get(DEFAULT)).cpp if binding.default else None
                code, at = kind.unpack(binding, default), binding.argument.at
                needs = [each.view for each in wrapper.signature.arrays if each.is_given and not each.defaults_to_zeros]
                wrapper.body.add(Stage.ALLOCATE, code, at, provides=(binding.variable,), needs=needs)
