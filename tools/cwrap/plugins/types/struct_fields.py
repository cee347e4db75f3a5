"""The fields of a struct, and the C++ that packs, unpacks and locates them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from cwrap.analysis.kind import Kind
from cwrap.model.ctype import parse_declarator
from cwrap.model.errors import Error, located_at
from cwrap.model.location import place_of
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import CPP_KEYWORDS, python_name
from cwrap.pipeline.context import Context
from cwrap.plugins.types.enums import EnumKind

MOST_DIMENSIONS = 8  # the runtime's Field::kMostDimensions


class Field(NamedTuple):
    member: str
    name: str  # in Python
    kind: Kind  # of one item, if it is an array
    lengths: tuple[str, ...] = ()
    is_const: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind.cpp == "char"

    @property
    def is_bytes(self) -> bool:
        """Whether it is an array of uint8_t, which C may have as one of `char`."""
        return bool(self.lengths) and self.kind.number is not None and self.kind.number.dtype == "uint8"

    @property
    def is_plain(self) -> bool:
        """Whether any bytes will do for it, and a dtype can describe them."""
        kind = self.kind
        return bool(kind.number or kind.record or self.is_text or (kind.enum and not kind.cpp.endswith("*")))

    @property
    def is_enumerated(self) -> bool:
        return isinstance(self.kind, EnumKind) and not self.kind.is_flag

    def _nested(self, item: str, template: str) -> str:
        for _ in self.lengths[self.is_text :]:
            item = template.format(item)
        return item

    @property
    def annotation(self) -> str:
        return self._nested(self.kind.annotation, "collections.abc.Iterable[{}]")

    @property
    def result_annotation(self) -> str:
        return self._nested(self.kind.result_annotation, "tuple[{}, ...]")


def read_field(text: str, earlier: list[Field], entry: TypeEntry, ctx: Context) -> Field:
    ctype, member, shape = parse_declarator(text)
    name = python_name(member.lstrip("_"))
    if not name.isidentifier() or any(name == field.name for field in earlier):
        raise Error(f"'{text}' cannot be a field", hint="a field has a type and a name of its own")
    if shape and (shape.batched or not shape.is_exact or len(shape.texts) > MOST_DIMENSIONS):
        raise Error(f"the field '{member}' needs a fixed shape", hint=f"write up to {MOST_DIMENSIONS} constant lengths")
    kind = ctx.kind(ctype.pointee if shape else ctype, place_of(text, entry.at))
    if kind.holds_gil:
        raise Error(f"a struct cannot hold a '{ctype}'", hint="fields are numbers, text, enums and structs")
    kind.pack("")  # raises if the type cannot be returned
    is_reserved = member in CPP_KEYWORDS  # a header with such a member is respelled
    field = Field(f"{member}_" if is_reserved else member, name, kind, shape.texts if shape else (), ctype.const)
    if shape and not field.is_plain:
        raise Error(
            f"the field '{member}' cannot hold '{ctype.pointee}'",
            hint="its items are numbers, `char`, enums or plain structs",
        )
    return field


def read_fields(entry: TypeEntry, texts: Iterable[str], ctx: Context) -> list[Field]:
    fields: list[Field] = []
    for text in texts:
        with located_at(place_of(text, entry.at)):
            fields.append(read_field(text, fields, entry, ctx))
    if not fields or entry.ctype.pointers:
        raise Error("a struct is declared without `*`, and has fields", entry.at, "write `point: {struct: [double x]}`")
    return fields


def assertion(field: Field) -> str | None:
    tests, member = [], f"decltype(value.{field.member})"
    if field.lengths:
        tests.append(f"cwrap::has_extents<{member}, {', '.join(f'({each})' for each in field.lengths)}>")
    if field.lengths and field.is_text:
        tests.append(f"sizeof(CWRAP_ITEM_OF(CStruct, {field.member})) == 1")
    if field.kind.number and field.kind.number.kind != "complex":
        item = f"CWRAP_ITEM_OF(CStruct, {field.member})" if field.lengths else f"std::decay_t<{member}>"
        tests.append(f"cwrap::{'is_item_of' if field.lengths else 'is_alias_of'}<{item}, {field.kind.cpp}>")
    return (
        f'static_assert({" && ".join(tests)}, "the field {field.member} is not declared as C has it");'
        if tests
        else None
    )


def packed_field(field: Field) -> str:
    value, kind = f"value.{field.member}", field.kind
    is_complex = kind.number is not None and kind.number.kind == "complex"

    def one(item: str) -> str:
        if field.is_bytes:
            item = f"uint8_t({item})"
        return kind.pack(f"{kind.received(True)}({item})" if is_complex else item)

    if not field.lengths:
        return one(value)
    pack = "nullptr" if field.is_text else f"[&](const auto& item) {{ return {one('item')}; }}"
    return f"cwrap::pack_items<decltype({value})>(CWRAP_BYTES_OF({value}), {pack})"


def pack_body(name: str, fields: list[Field]) -> list[str]:
    packed = [packed_field(field) for field in fields]
    joined = (
        "".join(f"\n      {each}," for each in packed) if any(each.lengths for each in fields) else ", ".join(packed)
    )
    return [*filter(None, map(assertion, fields)), f"return cwrap::new_struct(class_{name}, {{{joined}}});"]


def unpacked_items(field: Field, slot: int, target: str) -> str:
    """Fills the bytes at `target`, which start as zeros, as those of an array field."""
    read = "nullptr" if field.is_text else f"[](cwrap::Arguments& call) {{ return {field.kind.read('0')}; }}"
    return f"cwrap::unpack_items<decltype(value.{field.member})>(call, {slot}, {target}, {read});"


def unpacked_field(field: Field, slot: int) -> str:
    value, kind = f"value.{field.member}", field.kind
    if field.lengths:
        return f"{assertion(field)}\n  {unpacked_items(field, slot, f'CWRAP_BYTES_OF({value})')}"
    given = kind.read(str(slot))
    if kind.number and kind.number.is_integer:  # it may be a bit-field
        return f"if (auto given = {given}; ({value} = given) != given) cwrap::fail_bit_field(call, {slot}, given);"
    if kind.number and kind.number.kind == "complex":
        return f"cwrap::assign_complex({value}, {given});"
    return f"{value} = {given};"


def unpack_body(name: str, fields: list[Field]) -> list[str]:
    lines = [
        f"cwrap::Fields<{len(fields)}> call(outer, index, class_{name});",
        "CStruct value{};",
        "call.copy_undeclared(value);",
    ]
    try:
        for slot, field in enumerate(fields):
            lines.append(unpacked_field(field, slot))
    except Error:  # the struct can only be a result, and a function that takes it is refused
        return []
    return [*lines, "return value;"]


def _located(field: Field) -> str:
    kind, more = field.kind, ""
    if kind.record:
        more = f", cwrap::DType::other, &class_{kind.record.dtype}"
    elif field.is_enumerated:
        more = f", class_{kind.enum}"
    elif field.is_text or field.is_bytes or (kind.number and kind.number.kind == "complex"):
        more = f", cwrap::DType::{kind.number.dtype if kind.number else 'bytes'}"
    return f"    cwrap::field<CStruct>(CWRAP_MEMBER({field.member}){more}),"


def describe_body(name: str, fields: list[Field]) -> list[str]:
    nested = [
        f"describe_{field.kind.record.dtype}<CWRAP_ITEM_OF(CStruct, {field.member})>();"
        for field in fields
        if field.kind.record
    ]
    one_more = ", ".join(["{}"] * (len(fields) + 1))
    start = f"cwrap::describe_struct<CStruct>(class_{name}, CWRAP_TAKES({one_more}), {{"
    return [*nested, start, *map(_located, fields), "});"]
