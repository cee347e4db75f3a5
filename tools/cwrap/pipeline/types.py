"""`Type`: a conversion written as C++ templates, by a plugin or under `types:`."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass

from cwrap.model.ctype import CType
from cwrap.model.text import string_literal
from cwrap.pipeline.converter import NULL_DEFAULT, Converter, Default


@dataclass(frozen=True, kw_only=True)
class Type:
    """How a C type crosses to and from Python.

    Without `via`, `$arg` in `check` and `unpack` is the PyObject*, and `pack` makes a new reference
    from `$result`. With `via`, `$arg` is that scalar and `pack` gives one, on every target.
    """

    via: str | None = None
    check: str | None = None
    unpack: str | None = None
    pack: str | None = None
    allocate: str | None = None
    python_type: str | None = None
    headers: tuple[str, ...] = ()


def fill(template: str, name: str, value: str) -> str:
    return re.sub(rf"\$(?:{name}\b|\{{{name}\}})", lambda _: value, template.strip())


class ObjectConverter(Converter):
    can_be_null = True

    def __init__(self, ctype: CType, spec: Type) -> None:
        self.spec = spec
        self.cpp = ctype.cpp
        self.annotation = spec.python_type or "typing.Any"
        self.headers = tuple(spec.headers)
        self.allocate = spec.allocate
        self.holds_gil = ctype.base == "PyObject"

    @property
    def summary(self) -> str:
        return self.spec.python_type or self.cpp.removeprefix("::")

    @property
    def identity(self) -> Hashable:
        return "object", self.spec.check

    def unpacked(self, variable: str, slot: str, source: str, condition: str = "", otherwise: str = "") -> str:
        """Checks and unpacks the object `source`, if `condition` holds."""
        lines = []
        if self.spec.check:
            test = fill(self.spec.check, "arg", source)
            check = f"call.expect_type({slot}, {test}, {string_literal(self.summary)}, {source});"
            lines.append(f"if ({condition}) {check}" if condition else check)
        value = fill(self.spec.unpack, "arg", source) if self.spec.unpack else super().read(slot)
        lines.append(f"{self.cpp} {variable} = {f'{condition} ? ({value}) : {otherwise}' if condition else value};")
        return "\n".join([*lines, "call.expect_no_error();"])

    def read(self, slot: str) -> str:
        return f"[&] {{ {self.declare('value', slot, None, False)} return value; }}()".replace("\n", " ")

    def declare(self, variable: str, slot: str, default: Default | None, nullable: bool) -> str:
        condition = otherwise = ""
        if nullable:
            condition, otherwise = f"!call.is_none({slot})", "nullptr"
        if default is not None and default is not NULL_DEFAULT:
            otherwise = f"call.given({slot}) ? nullptr : {default.cpp}" if nullable else default.cpp
            condition = condition or f"call.given({slot})"
        return self.unpacked(variable, slot, f"call.object({slot})", condition, otherwise)

    def match(self, slot: str) -> str:
        check = fill(self.spec.check or "true", "arg", f"call.object({slot})")
        return f"call.passes(!call.given({slot}) || ({check}))"

    def pack(self, value: str) -> str:
        return fill(self.spec.pack, "result", value) if self.spec.pack else super().pack(value)


class ViaConverter(Converter):
    def __init__(self, ctype: CType, spec: Type, scalar: Converter) -> None:
        self.spec, self.scalar = spec, scalar
        self.cpp = ctype.cpp.removesuffix("&")
        self.annotation = spec.python_type or scalar.annotation
        self.headers = (*scalar.headers, *spec.headers)
        self.travels_as = scalar.travels_as

    @property
    def result_annotation(self) -> str:
        return self.spec.python_type or self.scalar.result_annotation

    @property
    def identity(self) -> Hashable:
        return self.scalar.identity

    def _from_scalar(self, value: str, name: str = '"the default"') -> str:
        return fill(self.spec.unpack or f"call.converted<{self.cpp}>($arg, {name})", "arg", value)

    def default(self, text: str) -> Default:
        literal = self.scalar.default(text)
        if literal.python is None:
            return Default(text)
        return Default(self._from_scalar(f"static_cast<{self.scalar.cpp}>({literal.cpp})"), literal.python)

    def read(self, slot: str) -> str:
        check = ""
        if self.spec.check:
            text = string_literal(fill(self.spec.check, "arg", "it"))
            check = f" call.expect_value({slot}, {fill(self.spec.check, 'arg', 'value')}, {text});"
        elif len(re.findall(r"\$\{?arg", self.spec.unpack or "")) <= 1:
            return self._from_scalar(self.scalar.read(slot), f"call.name({slot})")
        unpacked = self._from_scalar("value", f"call.name({slot})")
        steps = f"{self.scalar.cpp} value = {self.scalar.read(slot)};{check} return {unpacked};"
        return f"[&] {{ {steps} }}()"

    def match(self, slot: str) -> str:
        return self.scalar.match(slot)

    def travelling(self, value: str) -> str:
        packed = fill(self.spec.pack, "result", value) if self.spec.pack else f"static_cast<{self.scalar.cpp}>({value})"
        if self.scalar.element and self.scalar.element.is_integer:
            return f'call.narrow<{self.scalar.element.tag}>({packed}, "the result")'
        return f"static_cast<{self.scalar.cpp}>({packed})"

    def pack(self, value: str) -> str:
        return self.scalar.pack(self.travelling(value))
