"""`callback`: a Python callable as a C function pointer."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import NamedTuple

from cwrap.analysis.kind import Kind, Spellings, is_null_word
from cwrap.analysis.signature import Binding, Role
from cwrap.model.ctype import CType, Declarator, parse_declarator, parse_type
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option, TypeEntry
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name
from cwrap.model.text import indent
from cwrap.pipeline.base_kind import NULL_DEFAULT, BaseKind, attribute_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind

CALLBACK = Key("callback", on="type", type=Code, doc="The C signature of a callback: `double(double x, void* data)`.")
USERDATA = Key("userdata", on="type", type=str, doc="The callback's parameter through which C passes its context.")
ON_ERROR = Key("on_error", on="type", type=Code, doc="What C gets once the callback has raised. Default: zero.")
_SIGNATURE = re.compile(r"([^()]+?)(?:\(\s*\*\s*\w*\s*\))?\s*\((.*)\)", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^\[<]*[\]>])")


class CallbackParameter(NamedTuple):
    declaration: str
    pack: str = ""  # empty if Python does not see it
    annotation: str = ""
    before: str = ""
    after: str = ""
    written: str = ""  # the user's C++ in `pack`


def _parameter(
    parameter: Declarator, hidden: set[str], variables: dict[str, str], entry: TypeEntry, ctx: Context
) -> CallbackParameter:
    ctype, name, shape = parameter
    variable = variables[name]
    if shape:
        if shape.batched:
            raise Error("an array of a callback has a fixed rank", hint="name its dimensions")
        array = ArrayKind.plain(ctype, shape, entry.at, ctx)
        if array.array.element.is_struct:
            raise Error("a callback cannot pass an array of structs", hint="pass one struct, or its bytes as `void`")
        lengths = ", ".join(f'call.extent("{name}", {to_cpp(size, variables, name)})' for size in shape.dimensions)
        lent = f"cwrap::LentArray<{array.item}> lent_{name}(call, {variable}, {{{lengths}}});"
        annotation = "bytes" if array.is_bytes and ctype.const else "numpy.typing.NDArray[typing.Any]"
        after = f"lent_{name}.copy_back();" if not ctype.const else ""
        return CallbackParameter(f"{array.cpp} {variable}", f"lent_{name}.to_python()", annotation, lent, after)
    if name in hidden:
        kind = ctx.find_kind(ctype, entry.at)
        return CallbackParameter(f"{kind.cpp if kind else ctype} {variable}")
    kind = ctx.find_kind(ctype, entry.at)
    if kind is None and ctype.pointers and (inner := ctx.find_kind(ctype.pointee, entry.at)) and ctype.const:
        pack = f"{variable} ? {inner.pack('*' + variable)} : Py_NewRef(Py_None)"
        return CallbackParameter(
            f"const {inner.cpp}* {variable}", pack, inner.result_annotation, written=inner.also_written
        )
    if kind is None and ctype.pointers:
        hint = f"give it a shape, as in `{ctype.base} {name}[1]`, point to a const value, or name it in `userdata`"
        raise Error(f"a callback cannot pass the pointer '{ctype} {name}' to Python", hint=hint)
    kind = kind or ctx.kind(ctype, entry.at)
    if kind.owner:
        raise Error(f"a callback cannot pass the handle '{name}'", hint="Python could keep it after C has freed it")
    return CallbackParameter(
        f"{kind.cpp} {variable}", kind.pack(variable), kind.result_annotation, written=kind.also_written
    )


class CallbackKind(BaseKind):
    headers = ("cwrap/python/callbacks.h",)
    holds_gil = True
    can_be_null = True
    can_be_kept = False
    calls_python = True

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
        self.parameters = [_parameter(each, hidden, variables, entry, ctx) for each in parameters]
        result = parse_type(match[1])
        self.result = None if result.name == "void" else ctx.kind(result, entry.at)
        if self.result and (self.result.can_be_null and result.pointers):
            raise Error(f"a callback cannot return a '{result}'", hint="nothing would keep the memory alive")
        self.on_error = entry.get(ON_ERROR, "")
        self.cpp = entry.ctype.name
        self.written = "\n".join([self.on_error, self.result.written if self.result else ""]).strip()
        self.also_written = "\n".join([entry.get(CALLBACK), *(each.written for each in self.parameters)])
        self.c_names = ctx.c_names

    @property
    def annotation(self) -> str:
        shown = ", ".join(each.annotation for each in self.parameters if each.pack)
        return f"collections.abc.Callable[[{shown}], {self.result.annotation if self.result else 'object'}]"

    @property
    def summary(self) -> str:
        return "Callable"

    @property
    def identity(self) -> Hashable:
        return "callable"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || PyCallable_Check(call.object({slot})))"

    def default(self, text: str) -> Spellings:
        if super().default(text) is not NULL_DEFAULT:
            raise Error("a callback can only default to None", hint="write `default: NULL`")
        return NULL_DEFAULT

    def _trampoline(self, name: str) -> list[str]:
        """The body of the function that C calls."""
        steps = [each.before for each in self.parameters]
        steps.append(f"call.run({{{', '.join(each.pack for each in self.parameters if each.pack)}}});")
        if self.result:
            steps.append(f"result = {self.result.read('0')};")
        steps += [each.after for each in self.parameters]
        context = f"&arg_{self.userdata}" if self.userdata else "nullptr"
        start = f"cwrap::Callback::invoke(site_{name}, {context}, [&](cwrap::Invocation& call) {{"
        invocation = [start, *(indent(step) for step in steps if step), "});"]
        if self.result is None:
            return invocation
        first_value = f" = {self.on_error}" if self.on_error else "{}"
        return [f"{self.result.cpp} result{first_value};", *invocation, "return result;"]

    def unpack(self, binding: Binding, default: str | None) -> str:
        name, variable, slot = binding.stem, binding.variable, binding.slot
        lines = [
            f'static const cwrap::CallbackSite site_{name}{{"the result of {name}", {str(binding.nullable).lower()}}};',
            f"cwrap::Callback callback_{name}(call, {slot}, site_{name});",
        ]
        if self.userdata:
            lines.append(f"[[maybe_unused]] void* userdata_{name} = callback_{name}.userdata();")
        parameters = ", ".join(each.declaration for each in self.parameters)
        lines += [
            f"{attribute_of(binding)}auto {variable} = +[]({parameters}) {{",
            *map(indent, self._trampoline(name)),
            "};",
        ]
        if binding.nullable:
            lines.append(f"if (call.is_none({slot})) {variable} = nullptr;")
        return "\n".join(lines)

    def computed(self, binding: Binding, value: str) -> str:
        cpp = self.cpp if self.cpp in self.c_names.mentioned else "auto"  # C need not have a name for the type
        pointer = "nullptr" if is_null_word(value) or value == "0" else value
        return f"{attribute_of(binding)}{cpp} {binding.variable} = {pointer};"


class Callbacks(Plugin):
    keys = (CALLBACK, USERDATA, ON_ERROR)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(CALLBACK) is None:
            return None
        with located_at(entry.where(CALLBACK)):
            return CallbackKind(entry, ctx)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            if isinstance(binding.kind, CallbackKind) and binding.role is Role.INPUT:
                wrapper.body.add(Stage.CHECK_RESULT, f"callback_{binding.stem}.raise_pending();", binding.argument.at)
