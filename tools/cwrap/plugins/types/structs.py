"""`struct`: a C struct as a named tuple."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from cwrap.analysis.kind import Kind
from cwrap.analysis.results import is_changed_struct
from cwrap.analysis.signature import Result, Signature
from cwrap.model.ctype import CType, parse_declarator
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Module, Option, TypeEntry
from cwrap.model.text import python_name
from cwrap.pipeline.base_kind import BaseKind
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.types.entries import class_name, doc_literal, member_stub

STRUCT = Key("struct", on="type", type=list[Code], doc="The fields that Python sees, as C declarators.")


class Field(NamedTuple):
    member: str
    name: str  # in Python
    kind: Kind


def _fields(entry: TypeEntry, ctx: Context) -> list[Field]:
    fields: list[Field] = []
    for text in entry.get(STRUCT):
        at = place_of(text, entry.at)
        with located_at(at):
            ctype, member, shape = parse_declarator(text)
            name = python_name(member.lstrip("_"))
            if shape or not name.isidentifier() or any(name == field.name for field in fields):
                raise Error(
                    f"'{text}' cannot be a field", hint="a field has a type and a name of its own, and no shape"
                )
            kind = ctx.kind(ctype, at)
            if kind.holds_gil:
                raise Error(f"a struct cannot hold a '{ctype}'", hint="fields are numbers, text, enums and structs")
            kind.pack("")  # raises if the type cannot be returned
            fields.append(Field(member, name, kind))
    if not fields or entry.ctype.pointers:
        raise Error("a struct is declared without `*`, and has fields", entry.at, "write `point: {struct: [double x]}`")
    return fields


class StructKind(BaseKind):
    headers = ("cwrap/python/structs.h",)
    by_address = True

    def __init__(self, entry: TypeEntry, ctx: Context) -> None:
        self.cpp = entry.ctype.cpp
        self.name = class_name(entry)
        self.fields = _fields(entry, ctx)
        self.points_to_host = any(field.kind.points_to_host for field in self.fields)

    @property
    def annotation(self) -> str:
        return f"{self.name} | tuple[{', '.join(field.kind.annotation for field in self.fields)}]"

    @property
    def result_annotation(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return self.name

    def read(self, slot: str) -> str:
        return f"unpack_{self.name}<{self.cpp}>(call, {slot})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_struct(call, {slot}, class_{self.name})"

    def pack(self, value: str) -> str:
        return f"pack_{self.name}(call, {value})"

    def pack_made(self, result: Result, signature: Signature) -> str:
        binding = result.binding
        if binding is None:
            return self.pack("*result" if signature.c_result and signature.c_result.by_address else "result")
        if binding.is_given and binding.nullable:
            return f"call.is_none({binding.slot}) ? Py_NewRef(Py_None) : {self.pack(binding.variable)}"
        return self.pack(binding.variable)


def _pack_body(struct: StructKind) -> list[str]:
    lines = [
        f"static_assert(cwrap::is_alias_of<std::decay_t<decltype(value.{field.member})>, {field.kind.cpp}>, "
        f'"the field {field.member} is not declared as C has it");'
        for field in struct.fields
        if field.kind.number and field.kind.number.kind != "complex"
    ]
    packed = ", ".join(field.kind.pack(f"value.{field.member}") for field in struct.fields)
    return [*lines, f"return cwrap::new_struct(class_{struct.name}, {{{packed}}});"]


def _unpack_body(struct: StructKind) -> list[str]:
    names = ", ".join(field.name for field in struct.fields)
    lines = [
        f'static cwrap::Signature fields{{"", "{names}"}};',
        f"cwrap::Fields<{len(struct.fields)}> call(outer, index, class_{struct.name}, fields);",
        "CStruct value{};",
    ]
    try:
        for slot, (member, _, kind) in enumerate(struct.fields):
            value = kind.read(str(slot))
            if kind.number and kind.number.is_integer:  # it may be a bit-field
                lines.append(
                    f"if (auto given = {value}; (value.{member} = given) != given) call.fail_field({slot}, given);"
                )
            else:
                lines.append(f"value.{member} = {value};")
    except Error as error:  # harmless unless a function takes the struct
        lines.append(
            f'static_assert(!sizeof(CStruct), "{struct.name} cannot be an argument: {error.faults[0].message}");'
        )
    return [*lines, "return value;"]


class Structs(Plugin):
    keys = (STRUCT,)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        return StructKind(entry, ctx) if entry and entry.get(STRUCT) is not None else None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for binding in signature.bindings.values():
            is_changed = is_changed_struct(binding)
            if is_changed and not any(each.binding is binding for each in signature.results):
                hint = "declare it const, or get it back with `return: argument N`"
                wrapper.ctx.warn(f"whatever C writes to '{binding.name}' is lost", binding.argument.at, hint)

    def process_module(self, module: Module, out: Output) -> None:
        for entry, struct in out.ctx.kinds.declared(StructKind):
            name = struct.name
            out.export(name, entry.at)
            out.variables.append(f"cwrap::StructClass class_{name}")
            pack = f"PyObject* pack_{name}([[maybe_unused]] cwrap::Frame& call, const CStruct& value)"
            unpack = f"CStruct unpack_{name}(cwrap::Frame& outer, int index)"
            out.prototypes += [f"template <class CStruct> {header};" for header in (pack, unpack)]
            for header, body in ((pack, _pack_body(struct)), (unpack, _unpack_body(struct))):
                code = "\n  ".join([f"template <class CStruct>\n{header} {{", *body]) + "\n}"
                out.epilogue.append(out.statement(code, entry.at))
            fields = " ".join(field.name for field in struct.fields)
            out.at_import(
                f'cwrap::add_struct(module, class_{name}, "{name}", {doc_literal(entry)}, "{fields}");', entry.at
            )
            body_stub = tuple(
                member_stub(f"{name}: {kind.result_annotation}", hasattr(tuple, name))
                for _, name, kind in struct.fields
            )
            out.classes.append(ClassStub(name, f"class {name}(typing.NamedTuple):", body_stub, entry.get("doc", "")))
