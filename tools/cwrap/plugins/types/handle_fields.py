"""`fields`: members of a handle's struct, as attributes."""

from __future__ import annotations

from cwrap.analysis.kind import Class
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Code, Key
from cwrap.model.location import place_of
from cwrap.model.nodes import TypeEntry
from cwrap.pipeline.base_kind import descriptor_of
from cwrap.pipeline.output import Output
from cwrap.plugins.types.struct_fields import Field, assertion, packed_field, read_field, unpacked_field, unpacked_items

FIELDS = Key(
    "fields",
    on="type",
    type=list[Code],
    doc="A handle's attributes, as C declarators. One that is `const` is read-only.",
)


def _check(field: Field, owner: Class, out: Output) -> None:
    methods = [each.name for each in out.signatures if each.owner == owner and not each.is_constructor]
    if field.name in ("close", "closed", *methods):
        raise Error(f"{owner.name} already has a '{field.name}'", hint="give the method another `python_name`")
    if field.is_const:
        return
    if field.kind.points_to_host:
        raise Error(f"nothing would keep alive the text that '{field.name}' is set to", hint="make the field `const`")
    field.kind.read("0")  # raises if the type cannot be an argument


def _assignment(field: Field) -> list[str]:
    """A value that is refused leaves the field as it was."""
    member, kind = f"value.{field.member}", field.kind
    if field.lengths:
        copy = f"memcpy(CWRAP_BYTES_OF({member}), given, sizeof given);"
        return [f"char given[sizeof {member}] = {{}};", unpacked_items(field, 0, "given"), copy]
    if kind.number and kind.number.is_integer:  # it may be a bit-field
        return [
            f"const {kind.cpp} given = {kind.read('0')}, before = {member};",
            f"if (({member} = given) == given) return;",
            f"{member} = before;",
            "cwrap::fail_bit_field(call, 0, given);",
        ]
    return [unpacked_field(field, 0)]


def _accessor(pointer: str, result: str, statements: list[str]) -> str:
    lines = [f"auto& value = *static_cast<{pointer}>(pointer);", *statements]
    body = "".join(f"\n      {line}" for line in lines)
    return f"\n    []([[maybe_unused]] cwrap::Arguments& call, void* pointer){result} {{{body}\n    }}"


def _definition(field: Field, owner: Class, pointer: str) -> str:
    checks = [check] if (check := assertion(field)) else []
    if field.lengths:
        checks.insert(0, f"using CStruct [[maybe_unused]] = std::remove_pointer_t<{pointer}>;")
    accessors = [_accessor(pointer, " -> PyObject*", [*checks, f"return {packed_field(field)};"])]
    if not field.is_const:
        accessors.append(_accessor(pointer, "", _assignment(field)))
    return f'cwrap::add_field({descriptor_of(owner)}, "{field.name}",{",".join(accessors)});'


def _stub(field: Field) -> str:
    getter = f"@property\ndef {field.name}(self) -> {field.result_annotation}: ..."
    if field.is_const:
        return getter
    return f"{getter}\n@{field.name}.setter\ndef {field.name}(self, value: {field.annotation}, /) -> None: ..."


def add_fields(entry: TypeEntry, owner: Class, pointer: str, out: Output) -> list[str]:
    """Gives their text in the class's stub."""
    fields: list[Field] = []
    for text in entry.get(FIELDS, ()):
        at = place_of(text, entry.at)
        with located_at(at):
            fields.append(read_field(text, fields, entry, out.ctx))
            _check(fields[-1], owner, out)
        out.include("cwrap/python/handles/handle_fields.h")
        out.at_import(_definition(fields[-1], owner, pointer), at)
    return list(map(_stub, fields))
