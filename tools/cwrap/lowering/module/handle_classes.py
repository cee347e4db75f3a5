"""The Python class of a handle, with an attribute for each of its `fields`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from cwrap.lowering.module.class_parts import doc_literal, include_for_fields
from cwrap.lowering.module_builder import ClassStub, ModuleBuilder
from cwrap.lowering.objects.handle_freeing import check_free_rules, checked_free
from cwrap.lowering.objects.views import VIEWS_HEADER
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import integer_literal
from cwrap.types.c_arrays import BORROWED, STRIDES, array_policy
from cwrap.types.field_reading import FieldReader
from cwrap.types.fields import Field
from cwrap.types.handles import FIELDS, FREE, HANDLE, HandleType
from cwrap.types.structs import StructType
from cwrap.types.table import TypeTable

_BUILT_IN_MEMBERS = (
    "@property\ndef closed(self) -> bool: ...",
    "def close(self, /) -> None: ...",
    "def __enter__(self, /) -> typing.Self: ...",
    "def __exit__(self, /, *args: object) -> None: ...",
)


_KEYS_OF_FIELDS = (BORROWED.name, MEMBER.name, STRIDES.name, "layout")
_STEP = re.compile(r"\[?\w+")  # a name or an index in a member's path


def _sizes_in(fields: Iterable[Field]) -> Iterator[str]:
    """C's members that give the lengths and the strides of the arrays, including those in a nested struct."""
    for field in fields:
        yield from field.sized_by
        if isinstance(field.type, StructType) and not field.by_address:
            yield from (f"{field.member}.{size}" for size in _sizes_in(field.type.returned_fields()))


def _surely_differ(step: str, other: str) -> bool:
    """Whether two steps of a path surely lead to different members. An index that is a name may have any value."""
    if step.startswith("[") and other.startswith("["):
        one, two = integer_literal(step[1:]), integer_literal(other[1:])
        return None not in (one, two) and one != two
    return step != other


def _overlap(member: str, other: str) -> bool:
    """Whether one member is the other, or may lie in it, as `shape[0]` does in `shape`."""
    return not any(map(_surely_differ, _STEP.findall(member), _STEP.findall(other)))


def _protected(field: Field, sizes: set[str]) -> Field:
    """A field that sizes an array is read-only, since a longer array would reach beyond C's memory."""
    if not any(_overlap(field.member, size) for size in sizes):
        return field
    return field._replace(is_const=True, is_size=not field.type.parts)


def _fields_of(entry: TypeEntry, types: TypeTable) -> list[Field]:
    members = types.read_arguments(entry.get(FIELDS, ()), entry.at)
    fields = FieldReader(members, types).read_all(members)
    for member, field in zip(members, fields, strict=True):
        for key in (*member.values, *["fields"] * member.has_fields):
            if key not in _KEYS_OF_FIELDS:
                hint = f"it may have {', '.join(_KEYS_OF_FIELDS)}"
                raise Error(f"`{key}` cannot apply to a handle's field", member.where(key), hint)
            if key != MEMBER.name and not (field.has_arrays if key == BORROWED.name else field.array):
                raise Error(
                    f"`{key}` cannot apply to '{field.name}', which is no NumPy array", member.where(key), "remove it"
                )
    sizes = set(_sizes_in(fields))
    return [_protected(field, sizes) for field in fields]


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
    policy = array_policy(field.is_borrowed, is_read_only=field.is_size or not field.is_borrowed)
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
        out.init.append(out.statement_of([(_field_definition(field, handle), field.at)]))
        out.fields.append((entry.ctype.base, field))
    members = (*_BUILT_IN_MEMBERS, *map(_field_stub, fields))
    out.classes.append(ClassStub(name, f"@typing.final\nclass {name}:", members, entry.get("doc", "")))
    return fields
