"""`return`: the C result, or arguments to hand back."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Required, TypedDict

from cwrap.model.ctype import parse_declarator
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location
from cwrap.model.nodes import NO_VALUES, Option
from cwrap.pipeline.plan import Binding, Result, Returned, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import element_of, make_array_type


class ReturnKeys(TypedDict, total=False):
    type: Required[Code]
    free: Code
    nullable: bool
    borrowed: bool


RETURN = Key(
    "return",
    on="function",
    type=Code | ReturnKeys,
    doc="A C type, `self`, `argument 0,1`, or a mapping of `type`, `free`, `nullable` and `borrowed`. Default: `void`.",
)
_ARGUMENTS = re.compile(r"arguments?\s+(\d{1,9}(?:\s*,\s*\d{1,9})*)")


class Results(Plugin):
    keys = (RETURN,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        spec = option.get(RETURN)
        if spec is None or wrapper.registered_flags:
            return
        settings: Mapping[str, Any] = NO_VALUES if isinstance(spec, str) else spec
        text, at = (spec if isinstance(spec, str) else spec["type"]).strip(), option.where(RETURN)
        try:
            if text == "self":
                if "self" not in wrapper.bindings:
                    raise Error("there is no argument named self", hint="write `return: argument 0`")
                self._hand_back(wrapper, [wrapper.bindings["self"]], at)
            elif text.startswith("argument") and (match := _ARGUMENTS.fullmatch(text)):
                self._hand_back(
                    wrapper, [wrapper.binding_at(int(n), f"argument {n}", at) for n in match[1].split(",")], at
                )
            elif text != "void":
                self._return_result(wrapper, text, settings, at)
        except Error as error:
            wrapper.ctx.report.add(error, at)

    def _return_result(self, wrapper: Wrapper, text: str, settings: Mapping[str, Any], at: Location) -> None:
        ctype, name, shape = parse_declarator(text)
        ctype, ctx, optional = ctype.with_dtype(wrapper.option.dtype), wrapper.ctx, bool(settings.get("nullable"))
        if name:
            raise Error(f"'{text}' is not a type", hint="write a C type, `self` or `argument 0`")
        if shape:
            array = make_array_type(ctype, shape, element_of(ctype, shape, ctx, wrapper.option), not ctype.const)
            wrapper.result = Result(array.pointer, None, settings, at)
            wrapper.returns.insert(0, Returned("result", "", array=array, optional=optional))
            return
        if ctype.pointers and not ctx.find_converter(ctype, at) and (inner := ctx.find_converter(ctype.pointee, at)):
            if not inner.by_address:
                raise Error(f"how many values does the returned '{ctype}' point to?", hint=f"write `{ctype.base}[n]`")
            wrapper.result = Result(ctype.cpp, inner, settings, at)
            wrapper.returns.insert(0, Returned("result", inner.pack("*result"), inner, optional=optional))
            return
        converter = ctx.converter(ctype, at)
        if (
            settings
            and not converter.can_be_null
            and any(settings.get(key) for key in ("free", "nullable", "borrowed"))
        ):
            raise Error(f"'{ctype}' is not a pointer", hint="`free`, `nullable` and `borrowed` are for pointers")
        wrapper.result = Result(converter.cpp, converter, settings, at)
        wrapper.returns.insert(0, Returned("result", converter.pack("result"), converter, optional=optional))

    def _hand_back(self, wrapper: Wrapper, bindings: list[Binding], at: Location) -> None:
        if len(set(bindings)) < len(bindings):
            raise Error("an argument is returned twice", hint="list each once")
        outputs = {returned.binding: returned for returned in wrapper.returns}
        named = [outputs.pop(binding) if binding in outputs else self._as_returned(binding) for binding in bindings]
        wrapper.returns = named + list(outputs.values())
        wrapper.result = Result("auto", None, NO_VALUES, at)

    def _as_returned(self, binding: Binding) -> Returned:
        converter, variable = binding.converter, binding.variable
        returned = Returned(variable, "", converter, binding.array, binding, binding.nullable)
        if binding.role in (Role.INPUT, Role.SELF):
            returned.pack, returned.given = f"Py_NewRef({binding.object})", True
            if converter and binding.default and binding.default.python != "None":
                returned.pack = f"call.given({binding.slot}) ? {returned.pack} : {converter.pack(variable)}"
        elif converter:
            returned.pack = converter.pack(variable)
        else:
            raise Error(f"'{binding.name}' cannot be returned", hint="make it an `output`")
        return returned
