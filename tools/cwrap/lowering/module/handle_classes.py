"""The Python class of a handle, with an attribute for each of its `fields`."""

from __future__ import annotations

from cwrap.lowering.module.class_parts import doc_literal, include_for_fields
from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.lowering.objects.handle_freeing import check_free_rules, checked_free
from cwrap.lowering.objects.views import VIEWS_HEADER
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import TypeEntry
from cwrap.types.c_arrays import BORROWED, STRIDES, array_policy
from cwrap.types.field_reading import FieldReader
from cwrap.types.fields import Field
from cwrap.types.handles import FIELDS, FREE, HANDLE, HandleType
from cwrap.types.table import TypeTable

_BUILT_IN_MEMBERS = (
    "@property\ndef closed(self) -> bool: ...",
    "def close(self, /) -> None: ...",
    "def __enter__(self, /) -> typing.Self: ...",
    "def __exit__(self, /, *args: object) -> None: ...",
)


_KEYS_OF_FIELDS = (BORROWED.name, MEMBER.name, STRIDES.name, "layout")


def _fields_of(entry: TypeEntry, types: TypeTable) -> list[Field]:
    """A field that sizes an array is read-only, since a longer array would reach beyond C's memory."""
    members = types.read_arguments(entry.get(FIELDS, ()), entry.at)
    reader = FieldReader(members, types)
    fields = reader.read_all(members)
    for member, field in zip(members, fields, strict=True):
        for key in (*member.values, *["fields"] * member.has_fields):
            if key not in _KEYS_OF_FIELDS:
                hint = f"it may have {', '.join(_KEYS_OF_FIELDS)}"
                raise Error(f"`{key}` cannot apply to a handle's field", member.where(key), hint)
            if key != MEMBER.name and not (field.has_arrays if key == BORROWED.name else field.array):
                raise Error(
                    f"`{key}` cannot apply to '{field.name}', which is no NumPy array", member.where(key), "remove it"
                )
    sizes = [member.name in reader.sizing for member in members]
    return [field._replace(is_const=field.is_const or is_size) for field, is_size in zip(fields, sizes, strict=True)]


def _check_field(field: Field, handle: HandleType, out: ModuleBuilder) -> None:
    own = (signature for signature in out.signatures if signature.owner == handle.owner)
    if field.name in ("close", "closed", *(method.name for method in own if not method.is_constructor)):
        raise Error(f"{handle.owner.name} already has a '{field.name}'", hint="give the method another `python_name`")
    if field.is_const:
        return
    if field.type.points_to_host:
        raise Error(f"nothing would keep alive the text that '{field.name}' is set to", hint="make the field `const`")
    field.type.read("0")  # raises if the type cannot be an argument


def _assignment(field: Field) -> list[str]:
    """The body of the setter. A value that is refused leaves the field as it was."""
    member = field.in_struct
    if field.lengths:
        copy = f"memcpy(CWRAP_BYTES_OF({member}), given, sizeof given);"
        return [f"char given[sizeof {member}] = {{}};", field.unpack_items(0, "given"), copy]
    if (
        field.type.number and field.type.number.is_integer
    ):  # it may be a bit-field, which shows only by losing the value
        return [
            f"const {field.type.cpp} given = {field.type.read('0')}, before = {member};",
            f"if (({member} = given) == given) return;",
            f"{member} = before;",
            "cwrap::fail_bit_field(call, 0, given);",
        ]
    return [field.unpack(0)]


def _accessor(handle: HandleType, result: str, statements: list[str]) -> str:
    """A getter or a setter as a lambda, in which `value` is the struct."""
    lines = [f"auto& value = *static_cast<{handle.pointer}>(pointer);", *statements]
    body = "".join(f"\n      {line}" for line in lines)
    return f"\n    []([[maybe_unused]] cwrap::Arguments& call, void* pointer){result} {{{body}\n    }}"


def _field_definition(field: Field, handle: HandleType) -> str:
    checks = [assertion] if (assertion := field.assertion()) else []
    if field.lengths:
        checks.insert(0, f"using CStruct [[maybe_unused]] = std::remove_pointer_t<{handle.pointer}>;")
    if field.is_borrowed:
        checks.append("cwrap::Views views(call, {cwrap::self});")
    policy = array_policy(field.is_borrowed, is_read_only=not field.is_borrowed)
    accessors = [_accessor(handle, " -> PyObject*", [*checks, f"return {field.pack(policy)};"])]
    if not field.is_const:
        accessors.append(_accessor(handle, "", _assignment(field)))
    return f'cwrap::add_field({handle.descriptor}, "{field.name}",{",".join(accessors)});'


def _field_stub(field: Field) -> str:
    getter = f"@property\ndef {field.name}(self) -> {field.result_annotation}: ..."
    if field.is_const:
        return getter
    return f"{getter}\n@{field.name}.setter\ndef {field.name}(self, value: {field.annotation}, /) -> None: ..."


def define_handle(entry: TypeEntry, handle: HandleType, out: ModuleBuilder) -> list[Field]:
    """Returns the fields, since an array among them may need the dtype of a struct."""
    name = handle.owner.name
    out.export(name, entry.where(HANDLE))
    out.variables.append(f"cwrap::HandleClass {handle.descriptor}")
    problem = f"the handle {name} must be a pointer type: declare `{handle.pointer}*`"
    out.assert_that(f"std::is_pointer_v<{handle.pointer}>", problem, entry.at)
    check_free_rules(handle, out.ctx)
    free = checked_free(handle.free, handle, out.ctx) if handle.free else "nullptr"
    code = f'cwrap::add_handle_class(module, {handle.descriptor}, "{name}", {doc_literal(entry)}, {free});'
    out.at_import(code, entry.where(FREE))

    fields = _fields_of(entry, out.ctx.types)
    include_for_fields(fields, out)
    for field in fields:
        with located_at(field.at):
            _check_field(field, handle, out)
        out.include("cwrap/python/handles/handle_fields.h")
        if field.is_borrowed:
            out.include(VIEWS_HEADER)
        out.at_import(_field_definition(field, handle), field.at)
    members = (*_BUILT_IN_MEMBERS, *map(_field_stub, fields))
    out.classes.append(ClassStub(name, f"@typing.final\nclass {name}:", members, entry.get("doc", "")))
    return fields
