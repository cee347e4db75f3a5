"""The kinds that a `Type` makes: one that handles Python objects, and one that travels as a scalar."""

from __future__ import annotations

import re
from collections.abc import Hashable

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Kind, Spellings, Travel
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import Location, place_of
from cwrap.model.text import bare_code, string_literal
from cwrap.pipeline.base_kind import BaseKind, slot_of
from cwrap.pipeline.types import Type


def _fill(template: str, name: str, value: str) -> str:
    if value.startswith("*"):  # `$result.count` must not become `*pointer.count`
        value = f"({value})"
    return re.sub(rf"\$(?:{name}\b|\{{{name}\}})", lambda _: value, template.strip())


def check_placeholders(spec: Type, at: Location) -> None:
    """Compilers take `$agr` for a name, and would complain of it inside the wrapper."""
    templates = (("check", spec.check, "arg"), ("unpack", spec.unpack, "arg"), ("pack", spec.pack, "result"))
    for key, template, own in templates:
        for name in re.findall(r"(?<!\w)\$\{?(\w+)", bare_code(template or "")):
            if name != own and not re.fullmatch(r"arg\d+", name):
                raise Error(f"`{key}` has no ${name}", place_of(template, at), f"write ${own}")


def _written(spec: Type) -> str:
    return "\n".join(filter(None, (spec.check, spec.unpack)))


class ObjectKind(BaseKind):
    can_be_null = True

    def __init__(self, ctype: CType, spec: Type) -> None:
        self.spec = spec
        self.cpp = ctype.cpp
        self.type_name = ctype.name
        self.written = _written(spec)
        self.also_written = spec.pack or ""
        self.headers = tuple(spec.headers)
        self.allocates = bool(spec.allocate)
        self.holds_gil = ctype.base == "PyObject"

    @property
    def annotation(self) -> str:
        return self.spec.python_type or "typing.Any"

    @property
    def summary(self) -> str:
        return self.spec.python_type or self.type_name

    @property
    def identity(self) -> Hashable:
        return "object", self.spec.check

    def match(self, slot: str) -> str:
        check = _fill(self.spec.check or "true", "arg", f"call.object({slot})")
        return f"call.passes(!call.given({slot}) || ({check}))"

    def _unpacked(self, variable: str, slot: str, source: str, condition: str = "", otherwise: str = "") -> list[str]:
        """Checks and unpacks the object `source`, if `condition` holds."""
        lines = []
        if self.spec.check:
            test = _fill(self.spec.check, "arg", source)
            check = f"call.expect_type({slot}, {test}, {string_literal(self.summary)}, {source});"
            lines.append(f"if ({condition}) {check}" if condition else check)
        value = _fill(self.spec.unpack, "arg", source) if self.spec.unpack else super().read(slot)
        if condition:
            value = f"{condition} ? ({value}) : {otherwise}"
        return [*lines, f"{self.cpp} {variable} = {value};", "call.expect_no_error();"]

    def read(self, slot: str) -> str:
        steps = " ".join(self._unpacked("value", slot, f"call.object({slot})"))
        return f"[&] {{ {steps} return value; }}()".replace("\n", " ")

    def unpack(self, binding: Binding, default: str | None) -> str:
        slot, condition, otherwise = slot_of(binding), "", ""
        if binding.nullable:
            condition = f"!call.is_none({slot})"
            otherwise = "nullptr" if default is None else f"call.given({slot}) ? nullptr : {default}"
        elif default is not None:
            condition, otherwise = f"call.given({slot})", default
        lines = self._unpacked(binding.variable, slot, str(self.object(binding)), condition, otherwise)
        if binding.passing.instead is not None:
            lines.append(f"(void){binding.variable};")
        return "\n".join(lines)

    def allocation(self, binding: Binding) -> str:
        """Declares the object of an output, which `unpack_allocated` then reads."""
        made = f"[&] {{ return (PyObject*)({str(self.spec.allocate).strip()}); }}"
        return f"cwrap::Object object_{binding.stem} = call.object_output({binding.slot}, {made});"

    def unpack_allocated(self, binding: Binding) -> str:
        return "\n".join(self._unpacked(binding.variable, slot_of(binding), str(self.object(binding))))

    def object(self, binding: Binding) -> str | None:
        return f"object_{binding.stem}.get()" if binding.from_out else super().object(binding)

    def pack(self, value: str) -> str:
        return _fill(self.spec.pack, "result", value) if self.spec.pack else super().pack(value)

    def pack_made(self, result: Result, signature: Signature) -> str:
        if result.binding and result.binding.from_out:
            return f"object_{result.binding.stem}.release()"
        return super().pack_made(result, signature)


class ViaKind(BaseKind):
    may_be_number = True

    def __init__(self, ctype: CType, spec: Type, scalar: Kind) -> None:
        self.spec, self.scalar = spec, scalar
        self.cpp = ctype.cpp.removesuffix("&")
        self.written = f"{_written(spec)}\n{scalar.written}".strip()
        self.also_written = f"{spec.pack or ''}\n{scalar.also_written}"
        self.headers = (*scalar.headers, *spec.headers)
        self.travel = scalar.travel
        if scalar.enum and scalar.travel:  # Python sees no class of this type's
            self.travel = Travel("int", scalar.travel.scalar)

    @property
    def annotation(self) -> str:
        return self.spec.python_type or self.scalar.annotation

    @property
    def result_annotation(self) -> str:
        return self.spec.python_type or self.scalar.result_annotation

    @property
    def identity(self) -> Hashable:
        return self.scalar.identity

    def match(self, slot: str) -> str:
        return self.scalar.match(slot)

    def _from_scalar(self, value: str, name: str) -> str:
        return _fill(self.spec.unpack or f"call.converted<{self.cpp}>($arg, {name})", "arg", value)

    def default(self, text: str) -> Spellings:
        literal = self.scalar.default(text)
        if literal.python is None:
            return Spellings(text)
        value = f"static_cast<{self.scalar.cpp}>({literal.cpp})"
        return Spellings(self._from_scalar(value, '"the default"'), literal.python)

    def read(self, slot: str) -> str:
        name = f"call.name({slot})"
        if not self.spec.check and len(re.findall(r"\$\{?arg", self.spec.unpack or "")) <= 1:
            return self._from_scalar(self.scalar.read(slot), name)
        steps = [f"{self.scalar.cpp} value = {self.scalar.read(slot)};"]
        if self.spec.check:
            text = string_literal(_fill(self.spec.check, "arg", "it"))
            steps.append(f"call.expect_value({slot}, {_fill(self.spec.check, 'arg', 'value')}, {text});")
        return f"[&] {{ {' '.join(steps)} return {self._from_scalar('value', name)}; }}()"

    def travelling(self, value: str) -> str:
        cast = f"static_cast<{self.scalar.cpp}>"
        if self.scalar.number and self.scalar.number.kind == "complex":  # a library's own type has only the layout
            cast = self.scalar.received(True)
        packed = _fill(self.spec.pack, "result", value) if self.spec.pack else f"{cast}({value})"
        if self.scalar.number and self.scalar.number.is_integer:
            return self.scalar.narrowed(packed, "the result")
        return f"{cast}({packed})"

    def pack(self, value: str) -> str:
        return self.scalar.pack(self.travelling(value))

    def pack_travelled(self, number: str) -> str:
        return self.scalar.pack(f"static_cast<{self.scalar.cpp}>({number})") if self.scalar.enum else ""
