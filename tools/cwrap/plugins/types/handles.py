"""`handle`: an opaque C pointer as a Python class."""

from __future__ import annotations

import copy
import dataclasses

from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Class, Kind
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.text import python_name
from cwrap.pipeline.base_kind import ClassKind, descriptor_of, guard_of, type_object_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.calls.pointers import free_function, slots_of
from cwrap.plugins.types.entries import doc_literal
from cwrap.plugins.types.handle_fields import FIELDS, add_fields

HANDLE = Key("handle", on="type", type=str, doc="The name of the Python class for this pointer type.")
FREE = Key("free", on="type", type=Code, doc="The C function that frees a handle.")
_MEMBERS = (
    "@property\ndef closed(self) -> bool: ...",
    "def close(self, /) -> None: ...",
    "def __enter__(self, /) -> typing.Self: ...",
    "def __exit__(self, /, *args: object) -> None: ...",
)


class HandleKind(ClassKind):
    headers = ("cwrap/python/handles.h",)
    can_be_null = True
    has_storage = False  # the wrapper allocates what it points to

    def __init__(self, ctype: CType, entry: TypeEntry) -> None:
        self.cpp = ctype.cpp
        self.is_const = ctype.const and ctype.pointers > 0
        self.pointer = dataclasses.replace(entry.ctype, const=False).cpp
        self.free = entry.get(FREE)
        self.owner = Class(python_name(entry.get(HANDLE)), is_handle=True)
        self.descriptor = descriptor_of(self.owner)

    def with_storage(self) -> Kind | None:
        if self.is_const:
            return None
        kind = copy.copy(self)
        kind.has_storage = True
        return kind

    def is_borrowed(self, has_free: bool) -> bool:
        return self.is_const and not has_free

    def read(self, slot: str) -> str:
        return f"cwrap::read_handle<{self.cpp}>(call, {slot}, {self.descriptor})"

    def match(self, slot: str) -> str:
        return (
            f"call.passes(!call.given({slot}) || cwrap::type_of(call.object({slot})) == {type_object_of(self.owner)})"
        )

    def pack(self, value: str) -> str:
        return f"cwrap::borrowed_handle(call, {self.descriptor}, {value})"

    def free_of(self, result: Result, signature: Signature) -> str | None:
        """A result may name another function than its type does."""
        own = signature.c_result.free if signature.c_result and result.binding is None else ""
        return own or self.free

    def pack_made(self, result: Result, signature: Signature) -> str:
        kept = f", {slots_of(result.keeps)}" if result.keeps else ""
        if result.borrowed:
            return f"cwrap::borrowed_handle(call, {self.descriptor}, {result.variable}{kept})"
        name = self.free_of(result, signature)
        free = free_function(name, self.pointer) if name and name != self.free else f"{self.descriptor}.free"
        made = f"cwrap::owned_handle(call, {self.descriptor}, {result.variable}, {guard_of(result)}, {free}{kept})"
        return f"storage_{result.binding.stem}.give_to(\n      {made})" if self.has_storage and result.binding else made


class HandleTypes(Plugin):
    keys = (HANDLE, FREE, FIELDS)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        for key in (FREE, FIELDS):
            if entry and entry.get(key) and not entry.get(HANDLE):
                raise Error(f"`{key.name}` belongs to a handle", entry.where(key), "add `handle: Name`")
        return HandleKind(ctype, entry) if entry and entry.get(HANDLE) else None

    def process_module(self, module: Module, out: Output) -> None:
        for entry, handle in out.ctx.kinds.declared(HandleKind):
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
            members = (*_MEMBERS, *add_fields(entry, handle.owner, handle.pointer, out))
            out.classes.append(ClassStub(name, f"@typing.final\nclass {name}:", members, entry.get("doc", "")))
