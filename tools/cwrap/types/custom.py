"""Types that a user or a plugin defines with C++ templates, such as `unpack: std::chrono::milliseconds{$arg}`.

`Type` holds the templates. With `via`, they convert from and to a number or text, which works on every target. Without
it, they handle the Python object themselves.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import Location, place_of
from cwrap.model.text import bare_code, string_literal
from cwrap.types.base import DefaultValue, FrameworkForm, ValueType


@dataclass(frozen=True, kw_only=True)
class Type:
    """How a C type crosses to and from Python.

    Without `via`, `$arg` in `check` and `unpack` is the PyObject*, and `pack` makes a new reference
    from `$result`. With `via`, `$arg` is that scalar and `pack` gives one, on every target.
    With `parts`, which are arguments, Python passes one object that holds them all, and C gets them in a row.
    """

    via: str | None = None
    check: str | None = None
    unpack: str | None = None
    pack: str | None = None
    allocate: str | None = None
    python_type: str | None = None
    headers: tuple[str, ...] = ()
    parts: Sequence[Any] | None = None
    instance_of: Sequence[str] = ()


def _fill(template: str, placeholder: str, value: str) -> str:
    if value.startswith("*"):  # `$result.count` must not become `*pointer.count`
        value = f"({value})"
    return re.sub(rf"\$(?:{placeholder}\b|\{{{placeholder}\}})", lambda _: value, template.strip())


def check_placeholders(templates: Type, at: Location) -> None:
    """Refuses a misspelling such as `$agr`. A compiler would take it for a name, and complain inside the wrapper."""
    for key, placeholder in (("check", "arg"), ("unpack", "arg"), ("pack", "result")):
        template = getattr(templates, key)
        for name in re.findall(r"(?<!\w)\$\{?(\w+)", bare_code(template or "")):
            if name != placeholder and not re.fullmatch(r"arg\d+", name):
                raise Error(f"`{key}` has no ${name}", place_of(template, at), f"write ${placeholder}")


class _TemplatedType(ValueType):
    def __init__(self, templates: Type) -> None:
        self.templates, self.headers = templates, tuple(templates.headers)

    @property
    def user_code_in_read(self) -> str:
        return "\n".join(filter(None, (self.templates.check, self.templates.unpack, super().user_code_in_read)))

    @property
    def other_user_code(self) -> str:
        return "\n".join(filter(None, (self.templates.pack, super().other_user_code)))


class ObjectType(_TemplatedType):
    """A type whose templates work on the `PyObject*` itself."""

    can_be_null = True

    def __init__(self, ctype: CType, templates: Type) -> None:
        super().__init__(templates)
        self.ctype, self.cpp = ctype, ctype.cpp
        self.can_be_supplied = bool(templates.allocate)

    @property
    def holds_python_object(self) -> bool:
        return self.ctype.base == "PyObject"

    @property
    def annotation(self) -> str:
        return self.templates.python_type or "typing.Any"

    @property
    def summary(self) -> str:
        return self.templates.python_type or self.ctype.name

    @property
    def identity(self) -> Hashable:
        return "object", self.templates.check

    def match(self, slot: str) -> str:
        check = _fill(self.templates.check or "true", "arg", f"call.object({slot})")
        return f"call.passes(!call.given({slot}) || ({check}))"

    def unpacking(self, variable: str, slot: str, source: str, condition: str = "", otherwise: str = "") -> list[str]:
        """The statements that check the object `source`, and declare `variable` with its value.

        Where there is a `condition` and it is false, the variable gets the value `otherwise`.
        """
        lines = []
        if self.templates.check:
            test = _fill(self.templates.check, "arg", source)
            check = f"call.expect_type({slot}, {test}, {string_literal(self.summary)}, {source});"
            lines.append(f"if ({condition}) {check}" if condition else check)
        value = _fill(self.templates.unpack, "arg", source) if self.templates.unpack else super().read(slot)
        if condition:
            value = f"{condition} ? ({value}) : {otherwise}"
        return [*lines, f"{self.cpp} {variable} = {value};", "call.expect_no_error();"]

    def read(self, slot: str) -> str:
        statements = " ".join(self.unpacking("value", slot, f"call.object({slot})"))
        return f"[&] {{ {statements} return value; }}()".replace("\n", " ")

    def pack(self, value: str) -> str:
        return _fill(self.templates.pack, "result", value) if self.templates.pack else super().pack(value)


class ViaType(_TemplatedType):
    """A type that Python sees as another one, its `carrier`: a number, an enum or text."""

    may_be_number = True
    points_to_host = False  # the templates may well copy the carrier's text

    def __init__(self, ctype: CType, templates: Type, carrier: ValueType) -> None:
        super().__init__(templates)
        self.carrier, self.inner = carrier, (carrier,)
        self.cpp = ctype.cpp.removesuffix("&")
        form = self.framework_form = carrier.framework_form
        if form and form.category == "enum":  # this type has no Python class whose members a framework could take
            self.framework_form = FrameworkForm("int", form.scalar)

    @property
    def annotation(self) -> str:
        return self.templates.python_type or self.carrier.annotation

    @property
    def result_annotation(self) -> str:
        return self.templates.python_type or self.carrier.result_annotation

    @property
    def identity(self) -> Hashable:
        return self.carrier.identity

    def match(self, slot: str) -> str:
        return self.carrier.match(slot)

    def _from_carrier(self, value: str, name: str) -> str:
        return _fill(self.templates.unpack or f"call.converted<{self.cpp}>($arg, {name})", "arg", value)

    def default(self, text: str) -> DefaultValue:
        """A literal is a value of the carrier. Any other text is C++ for a value of this type."""
        literal = self.carrier.default(text)
        if literal.python is None:
            return DefaultValue(text)
        value = f"static_cast<{self.carrier.cpp}>({literal.cpp})"
        return DefaultValue(self._from_carrier(value, '"the default"'), literal.python)

    def read(self, slot: str) -> str:
        name, check = f"call.name({slot})", self.templates.check
        if not check and len(re.findall(r"\$\{?arg", self.templates.unpack or "")) <= 1:
            return self._from_carrier(self.carrier.read(slot), name)
        # The templates name the argument more than once, so it is read into a variable first.
        statements = [f"{self.carrier.cpp} value = {self.carrier.read(slot)};"]
        if check:
            shown = string_literal(_fill(check, "arg", "it"))
            statements.append(f"call.expect_value({slot}, {_fill(check, 'arg', 'value')}, {shown});")
        return f"[&] {{ {' '.join(statements)} return {self._from_carrier('value', name)}; }}()"

    def to_element(self, value: str) -> str:
        number, cast = self.carrier.number, f"static_cast<{self.carrier.cpp}>"
        if number and number.kind == "complex":  # a library's own complex type only has the same layout
            cast = self.carrier.result_conversion(is_returned=True)
        packed = _fill(self.templates.pack, "result", value) if self.templates.pack else f"{cast}({value})"
        if number and number.is_integer:
            return self.carrier.convert(packed, "the result")
        return f"{cast}({packed})"

    def pack(self, value: str) -> str:
        return self.carrier.pack(self.to_element(value))

    def pack_element(self, number: str) -> str:
        has_class = bool(self.carrier.pack_element(number))
        return self.carrier.pack(f"static_cast<{self.carrier.cpp}>({number})") if has_class else ""
