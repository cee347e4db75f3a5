"""`callback`: a Python callable as a C function pointer."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import NamedTuple

from cwrap.model.ctype import CType, Declarator, parse_declarator, parse_type
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option, TypeEntry
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name
from cwrap.model.text import indent
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import NULL_DEFAULT, Converter, Default
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import element_of, make_array_type

CALLBACK = Key("callback", on="type", type=Code, doc="The C signature of a callback: `double(double x, void* data)`.")
USERDATA = Key("userdata", on="type", type=str, doc="The callback's parameter through which C passes its context.")
ON_ERROR = Key("on_error", on="type", type=Code, doc="What C gets once the callback has raised. Default: zero.")
_SIGNATURE = re.compile(r"([^()]+?)(?:\(\s*\*\s*\w*\s*\))?\s*\((.*)\)", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^\[<]*[\]>])")


class Passed(NamedTuple):
    """One parameter of the callback."""

    declaration: str
    pack: str = ""  # empty if Python does not see it
    annotation: str = ""
    before: str = ""
    after: str = ""


def _passed(
    parameter: Declarator, hidden: set[str], variables: dict[str, str], entry: TypeEntry, ctx: Context
) -> Passed:
    ctype, name, shape = parameter
    variable = variables[name]
    if shape:
        if shape.batched:
            raise Error("an array of a callback has a fixed rank", hint="name its dimensions")
        array = make_array_type(ctype, shape, element_of(ctype, shape, ctx, entry), not ctype.const)
        lengths = ", ".join(f'call.extent("{name}", {to_cpp(size, variables, name)})' for size in shape.dimensions)
        lent = f"cwrap::LentArray<{array.template.partition(',')[0]}> lent_{name}(call, {variable}, {{{lengths}}});"
        annotation = "bytes" if array.element.kind == "bytes" and ctype.const else "numpy.typing.NDArray[typing.Any]"
        after = f"lent_{name}.copy_back();" if array.writable else ""
        return Passed(f"{array.pointer} {variable}", f"lent_{name}.to_python()", annotation, lent, after)
    if name in hidden:
        converter = ctx.find_converter(ctype, entry.at)
        return Passed(f"{converter.cpp if converter else ctype} {variable}")
    converter = ctx.find_converter(ctype, entry.at)
    if converter is None and ctype.pointers and (inner := ctx.find_converter(ctype.pointee, entry.at)) and ctype.const:
        pack = f"{variable} ? {inner.pack('*' + variable)} : Py_NewRef(Py_None)"
        return Passed(f"const {inner.cpp}* {variable}", pack, inner.result_annotation)
    if converter is None and ctype.pointers:
        hint = f"give it a shape, as in `{ctype.base} {name}[1]`, point to a const value, or name it in `userdata`"
        raise Error(f"a callback cannot pass the pointer '{ctype} {name}' to Python", hint=hint)
    converter = converter or ctx.converter(ctype, entry.at)
    if converter.owner:
        raise Error(f"a callback cannot pass the handle '{name}'", hint="Python could keep it after C has freed it")
    return Passed(f"{converter.cpp} {variable}", converter.pack(variable), converter.result_annotation)


class CallbackConverter(Converter):
    headers = ("cwrap/python/callbacks.h",)
    holds_gil = True
    can_be_null = True
    can_be_kept = False

    def __init__(self, entry: TypeEntry, ctx: Context) -> None:
        match = _SIGNATURE.fullmatch(entry.get(CALLBACK).strip())
        if not match:
            raise Error("this is not a C signature", hint="write `double(double x, void* data)`")
        texts = [] if match[2].strip() in ("", "void") else _TOP_LEVEL_COMMA.split(match[2])
        parameters = [each._replace(name=each.name or str(i)) for i, each in enumerate(map(parse_declarator, texts))]
        variables = {each.name: f"arg_{each.name}" for each in parameters}
        self.userdata: str | None = entry.get(USERDATA)
        if self.userdata and not any(each.name == self.userdata and each.ctype.base == "void" for each in parameters):
            hint = suggest_or_list(self.userdata, variables)
            raise Error(f"the callback has no `void* {self.userdata}`", entry.where(USERDATA), hint)
        sizes = [size for each in parameters if each.shape for size in each.shape.dimensions]
        hidden = {size.name for size in sizes if isinstance(size, Name)} | {self.userdata or ""}
        self.parameters = [_passed(each, hidden, variables, entry, ctx) for each in parameters]
        result = parse_type(match[1])
        self.result = None if result.name == "void" else ctx.converter(result, entry.at)
        if self.result and (self.result.can_be_null and result.pointers):
            raise Error(f"a callback cannot return a '{result}'", hint="nothing would keep the memory alive")
        self.on_error = entry.get(ON_ERROR, "")
        self.cpp = entry.ctype.name
        shown = ", ".join(each.annotation for each in self.parameters if each.pack)
        self.annotation = f"collections.abc.Callable[[{shown}], {self.result.annotation if self.result else 'object'}]"

    @property
    def summary(self) -> str:
        return "Callable"

    @property
    def identity(self) -> Hashable:
        return "callable"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || PyCallable_Check(call.object({slot})))"

    def default(self, text: str) -> Default:
        if super().default(text) is not NULL_DEFAULT:
            raise Error("a callback can only default to None", hint="write `default: NULL`")
        return NULL_DEFAULT

    def declare(self, variable: str, slot: str, default: Default | None, nullable: bool) -> str:
        name = variable.removeprefix("arg_")
        steps = [each.before for each in self.parameters]
        steps.append(f"call.run({{{', '.join(each.pack for each in self.parameters if each.pack)}}});")
        steps += [f"result = {self.result.read('0')};"] if self.result else []
        steps += [each.after for each in self.parameters]
        context = f"&arg_{self.userdata}" if self.userdata else "nullptr"
        body = [
            *([f"{self.result.cpp} result{f' = {self.on_error}' if self.on_error else '{}'};"] if self.result else []),
            f"cwrap::Callback::invoke(site_{name}, {context}, [&](cwrap::Invocation& call) {{",
            *(indent(step) for step in steps if step),
            "});",
            *(["return result;"] if self.result else []),
        ]
        lines = [
            f'static const cwrap::CallbackSite site_{name}{{"the result of {name}", {str(nullable).lower()}}};',
            f"cwrap::Callback callback_{name}(call, {slot}, site_{name});",
            *([f"[[maybe_unused]] void* userdata_{name} = callback_{name}.userdata();"] if self.userdata else []),
            f"auto {variable} = +[]({', '.join(each.declaration for each in self.parameters)}) {{",
            *map(indent, body),
            "};",
            *([f"if (call.is_none({slot})) {variable} = nullptr;"] if nullable else []),
        ]
        return "\n".join(lines)


class Callbacks(Plugin):
    keys = (CALLBACK, USERDATA, ON_ERROR)

    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(CALLBACK) is None:
            return None
        with located_at(entry.where(CALLBACK)):
            return CallbackConverter(entry, ctx)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if isinstance(binding.converter, CallbackConverter) and binding.role is Role.INPUT:
                wrapper.emit(
                    Stage.CHECK_RESULT, f"callback_{binding.variable[4:]}.raise_pending();", binding.argument.at
                )
