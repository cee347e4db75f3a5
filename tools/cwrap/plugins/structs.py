"""`struct`: a C struct as a named tuple."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from cwrap.model.ctype import CType, parse_declarator
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Module, Option, TypeEntry
from cwrap.model.text import python_name
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import Converter
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.type_entries import class_name, doc_literal, member_stub

STRUCT = Key("struct", on="type", type=list[Code], doc="The fields that Python sees, as C declarators.")


class Field(NamedTuple):
    member: str
    name: str  # in Python
    converter: Converter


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
            converter = ctx.converter(ctype, at)
            if converter.holds_gil:
                raise Error(f"a struct cannot hold a '{ctype}'", hint="fields are numbers, text, enums and structs")
            converter.pack("")  # raises if the type cannot be returned
            fields.append(Field(member, name, converter))
    if not fields or entry.ctype.pointers:
        raise Error("a struct is declared without `*`, and has fields", entry.at, "write `point: {struct: [double x]}`")
    return fields


class StructConverter(Converter):
    headers = ("cwrap/python/structs.h",)
    by_address = True

    def __init__(self, entry: TypeEntry, ctx: Context) -> None:
        self.cpp = entry.ctype.cpp
        self.name = class_name(entry)
        self.fields = _fields(entry, ctx)
        self.annotation = f"{self.name} | tuple[{', '.join(field.converter.annotation for field in self.fields)}]"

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


def _pack_body(struct: StructConverter) -> list[str]:
    lines = [
        f"static_assert(cwrap::is_alias_of<std::decay_t<decltype(value.{field.member})>, {field.converter.cpp}>, "
        f'"the field {field.member} is not declared as C has it");'
        for field in struct.fields
        if field.converter.element and field.converter.element.kind != "complex"
    ]
    packed = ", ".join(field.converter.pack(f"value.{field.member}") for field in struct.fields)
    return [*lines, f"return cwrap::new_struct(class_{struct.name}, {{{packed}}});"]


def _unpack_body(struct: StructConverter) -> list[str]:
    names = ", ".join(field.name for field in struct.fields)
    lines = [
        f'static cwrap::Signature fields{{"", "{names}"}};',
        f"cwrap::Fields<{len(struct.fields)}> call(outer, index, class_{struct.name}, fields);",
        "CStruct value{};",
    ]
    try:
        for slot, (member, _, converter) in enumerate(struct.fields):
            value = converter.read(str(slot))
            if converter.element and converter.element.is_integer:  # it may be a bit-field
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

    def get_type(self, ctype: CType, ctx: Context) -> Converter | None:
        entry = ctx.entry_for(ctype)
        return StructConverter(entry, ctx) if entry and entry.get(STRUCT) is not None else None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if isinstance(binding.converter, StructConverter) and binding.role is Role.INPUT:
                ctype, returned = binding.argument.ctype, [each for each in wrapper.returns if each.binding is binding]
                if ctype.const or not (ctype.pointers or ctype.reference):
                    continue
                for each in returned:  # a tuple cannot change, so a new one goes back
                    each.pack, each.given = binding.converter.pack(binding.variable), False
                    if binding.nullable:
                        each.pack = f"call.is_none({binding.slot}) ? Py_NewRef(Py_None) : {each.pack}"
                if not returned:
                    hint = "declare it const, or get it back with `return: argument N`"
                    wrapper.ctx.warn(f"whatever C writes to '{binding.name}' is lost", binding.argument.at, hint)

    def process_module(self, module: Module, out: Output) -> None:
        for entry, struct in out.ctx.declared(StructConverter):
            name = struct.name
            out.export(name, entry.at)
            out.variables.append(f"cwrap::StructClass class_{name}")
            for header, body in (
                (
                    f"PyObject* pack_{name}([[maybe_unused]] cwrap::Frame& call, const CStruct& value)",
                    _pack_body(struct),
                ),
                (f"CStruct unpack_{name}(cwrap::Frame& outer, int index)", _unpack_body(struct)),
            ):
                out.prototypes.append(f"template <class CStruct> {header};".replace("[[maybe_unused]] ", ""))
                code = "\n  ".join([f"template <class CStruct>\n{header} {{", *body]) + "\n}"
                out.epilogue.append(out.statement(code, entry.at))
            fields = " ".join(field.name for field in struct.fields)
            out.at_import(
                f'cwrap::add_struct(module, class_{name}, "{name}", {doc_literal(entry)}, "{fields}");', entry.at
            )
            body_stub = tuple(
                member_stub(f"{name}: {converter.result_annotation}", hasattr(tuple, name))
                for _, name, converter in struct.fields
            )
            out.classes.append(ClassStub(name, f"class {name}(typing.NamedTuple):", body_stub, entry.get("doc", "")))
