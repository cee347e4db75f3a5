"""`handle`: an opaque C pointer as a Python class."""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.text import python_name
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import Class, Converter
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.ownership import free_function
from cwrap.plugins.type_entries import doc_literal

HANDLE = Key("handle", on="type", type=str, doc="The name of the Python class for this pointer type.")
FREE = Key("free", on="type", type=Code, doc="The C function that frees a handle.")
_MEMBERS = (
    "@property\ndef closed(self) -> bool: ...",
    "def close(self, /) -> None: ...",
    "def __enter__(self, /) -> typing.Self: ...",
    "def __exit__(self, /, *args: object) -> None: ...",
)


class HandleConverter(Converter):
    headers = ("cwrap/python/handles.h",)
    holds_gil = True
    can_be_null = True
    owner: Class

    def __init__(self, ctype: CType, entry: TypeEntry) -> None:
        self.cpp = ctype.cpp
        self.is_const = ctype.const and ctype.pointers > 0
        self.pointer = entry.ctype.cpp.removeprefix("const ")
        self.free: str | None = entry.get(FREE)
        self.annotation = name = python_name(entry.get(HANDLE))
        self.descriptor = f"class_{name}"
        self.owner = Class(name, f"{self.descriptor}.type", self.descriptor)

    @property
    def identity(self) -> Hashable:
        return self.owner

    def read(self, slot: str) -> str:
        return f"cwrap::read_handle<{self.cpp}>(call, {slot}, {self.descriptor})"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || cwrap::type_of(call.object({slot})) == {self.owner.object})"

    def pack(self, value: str) -> str:
        return f"cwrap::borrowed_handle(call, {self.descriptor}, {value})"


class HandleTypes(Plugin):
    keys = (HANDLE, FREE)

    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        entry = ctx.entry_for(ctype)
        if entry and entry.get(FREE) and not entry.get(HANDLE):
            raise Error("`free` belongs to a handle", entry.where(FREE), "add `handle: Name`")
        return HandleConverter(ctype, entry) if entry and entry.get(HANDLE) else None

    def process_module(self, module: Module, out: Output) -> None:
        for entry, handle in out.ctx.declared(HandleConverter):
            name = handle.owner.name
            out.export(name, entry.where(HANDLE))
            out.variables.append(f"cwrap::HandleClass {handle.descriptor}")
            problem = f"the handle {name} must be a pointer type: declare `{handle.pointer}*`"
            out.epilogue.append(
                out.statement(f'static_assert(std::is_pointer_v<{handle.pointer}>, "{problem}");', entry.at)
            )
            free = free_function(handle.free, handle.pointer) if handle.free else "nullptr"
            code = f'cwrap::add_handle_class(module, {handle.descriptor}, "{name}", {doc_literal(entry)}, {free});'
            out.at_import(code, entry.where(FREE))
            out.classes.append(ClassStub(name, f"@typing.final\nclass {name}:", _MEMBERS, entry.get("doc", "")))
