"""`handle`: an opaque C pointer as a Python class."""

from __future__ import annotations

import copy
import dataclasses

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.kind import Class, Kind
from cwrap.analysis.ownership import given_handles, is_handle, is_stored
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module, TypeEntry
from cwrap.model.text import python_name
from cwrap.pipeline.base_kind import ClassKind, descriptor_of, guard_of, slot_of, type_object_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.calls.pointers import role_of, slots_of
from cwrap.plugins.types.entries import doc_literal
from cwrap.plugins.types.handle_fields import FIELDS, add_fields
from cwrap.plugins.types.handle_freeing import FREE_RAISES, check_rules, checked_free

HANDLE = Key("handle", on="type", type=str, doc="The name of the Python class for this pointer type.")
FREE = Key("free", on="type", type=Code, doc="The C function that frees a handle.")
_MEMBERS = (
    "@property\ndef closed(self) -> bool: ...",
    "def close(self, /) -> None: ...",
    "def __enter__(self, /) -> typing.Self: ...",
    "def __exit__(self, /, *args: object) -> None: ...",
)


def _relatives(result: Result, signature: Signature) -> str:
    """The last argument of the runtime's functions that make a handle: a `cwrap::Relatives`, if there are any."""
    stored = [binding for binding in result.keeps if is_stored(binding) and not _is_source(binding, result)]
    latest = [binding for binding in stored if binding.argument.get(KEEP_ALIVE) == "latest"]
    groups = {
        "given": given_handles(signature.bindings),
        "parents": [binding for binding in result.keeps if not is_stored(binding) or _is_source(binding, result)],
        "stored": [binding for binding in stored if binding not in latest],
    }
    while groups and not latest and not list(groups.values())[-1]:
        groups.popitem()
    slots = ", ".join(f"/* {name} */ {slots_of(bindings)}" for name, bindings in groups.items())
    if latest:
        pairs = ", ".join(f"{{{slot_of(binding)}, {role_of(binding, signature)}}}" for binding in latest)
        slots += f", /* latest */ {{{pairs}}}"
    return f", {{{slots}}}" if groups else ""


def is_counted(result: Result, signature: Signature) -> bool:
    """Whether `return` says that the caller frees the result, which then holds even for a handle of the call."""
    declared = signature.c_result if result.binding is None else None
    says_so = declared is not None and not result.borrowed and (declared.borrowed is False or bool(declared.free))
    return says_so and bool(given_handles(signature.bindings))


def _is_source(binding: Binding, result: Result) -> bool:
    return result.borrowed and binding.item.owner is not None


class HandleKind(ClassKind):
    headers = ("cwrap/python/handles/handles.h",)
    can_be_null = True
    has_storage = False  # the wrapper allocates what it points to
    is_consumed = False

    def __init__(self, ctype: CType, entry: TypeEntry) -> None:
        self.cpp = ctype.cpp
        self.is_const = ctype.const and ctype.pointers > 0
        self.pointer = dataclasses.replace(entry.ctype, const=False).cpp
        self.free = entry.get(FREE)
        self.free_rules = entry.get(FREE_RAISES)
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
        consumed = ", /* consumed */ true" if self.is_consumed else ""
        return f"cwrap::read_handle<{self.cpp}>(call, {slot}, {self.descriptor}{consumed})"

    def unpack(self, binding: Binding, default: str | None) -> str:
        kind = copy.copy(self)
        kind.is_consumed = binding.consumed
        return ClassKind.unpack(kind, binding, default)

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
        made = self._new_handle(result, signature)
        has_several = sum(is_handle(other.kind) and not other.given for other in signature.results) > 1
        return f"cwrap::note_result(call, {made})" if has_several else made

    def _new_handle(self, result: Result, signature: Signature) -> str:
        start, relatives = f"call, {self.descriptor}, {result.variable}", _relatives(result, signature)
        if result.borrowed:
            return f"cwrap::borrowed_handle({start}{relatives})"
        name, free = self.free_of(result, signature), f"{self.descriptor}.free"
        if name and name != self.free:
            free = checked_free(name, self.pointer, self.free_rules, is_own=False)
        function = "counted_handle" if is_counted(result, signature) else "owned_handle"
        made = f"cwrap::{function}({start}, {guard_of(result)}, {free}{relatives})"
        return f"storage_{result.binding.stem}.give_to(\n      {made})" if self.has_storage and result.binding else made


class HandleTypes(Plugin):
    keys = (HANDLE, FREE, FREE_RAISES, FIELDS)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        for key in (FREE, FREE_RAISES, FIELDS):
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
            check_rules(entry, out.ctx)
            free = (
                checked_free(handle.free, handle.pointer, handle.free_rules, is_own=True) if handle.free else "nullptr"
            )
            code = f'cwrap::add_handle_class(module, {handle.descriptor}, "{name}", {doc_literal(entry)}, {free});'
            out.at_import(code, entry.where(FREE))
            members = (*_MEMBERS, *add_fields(entry, handle.owner, handle.pointer, out))
            out.classes.append(ClassStub(name, f"@typing.final\nclass {name}:", members, entry.get("doc", "")))
