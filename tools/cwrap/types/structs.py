"""`struct` under `types:`. A C struct becomes a named tuple, and if it is plain data, also the element of an array.

A struct's conversions are C++ functions of the module, `pack_Name` and `unpack_Name`, so that all wrappers share them.
They are templates on the C type, and so are compiled only if a wrapper uses them.

A struct whose entries need more than that, such as one that points to arrays, has `parts`. As an argument it is then
read by the wrapper, part by part; see parts.py. As a result it is a named tuple too, with NumPy arrays in it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cwrap.model.ctype import CType, parse_declarator
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import ArgumentEntry, Code, Key
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Argument, TypeEntry
from cwrap.model.scalars import Scalar
from cwrap.model.text import python_name
from cwrap.types.base import ValueType
from cwrap.types.c_arrays import BORROWED
from cwrap.types.field_reading import FieldReader, points_to_array
from cwrap.types.fields import Field
from cwrap.types.parts import Parts, PartsType
from cwrap.types.table import Family, TypeTable

STRUCT = Key(
    "struct",
    on="type",
    type=list[ArgumentEntry],
    doc="The members that Python sees, each a declarator or an argument with its keys.",
)
PARTS = Key(
    "parts",
    on="type",
    type=list[ArgumentEntry],
    doc="As `struct`, where C has no struct and gets these arguments in a row.",
)
INSTANCE_OF = Key(
    "instance_of",
    on="type",
    type=list[str],
    doc="With `struct` or `parts`: the only classes that will do, by full name.",
)
INIT = Key("init", on="type", type=Code, doc="A C function that is called on the struct's address before it is filled.")


class Line(NamedTuple):
    """Some C++ in one of a struct's functions."""

    code: str
    at: Location | None = None  # the member that it concerns


def _refuse_repeated_names(entry: TypeEntry) -> None:
    """Among a function's arguments, a name may be repeated to pass it twice. A struct has each member once."""
    taken = set()
    for text in (item for item in entry.get(STRUCT) if isinstance(item, str)):
        with located_at(place_of(text, entry.at)):
            name = parse_declarator(text).name
            if not name or name in taken:
                raise Error(f"'{text}' cannot be a field", hint="a field has a type and a name of its own")
        taken.add(name)


def _holds_struct_with_parts(member: Argument, types: TypeTable) -> bool:
    """A pointer to any struct counts too, since the wrapper needs a variable for it to point to."""
    if member.shape:
        return False
    if whole := types.find(member.ctype, member.at):
        return whole.parts is not None
    return member.ctype.pointers == 1 and isinstance(types.find(member.ctype.pointee, member.at), StructType)


def _has_parts(entry: TypeEntry, members: Sequence[Argument], types: TypeTable) -> bool:
    if entry.get(INIT) or entry.get(INSTANCE_OF) or any(member.values or member.has_fields for member in members):
        return True
    return any(points_to_array(member, members, types) or _holds_struct_with_parts(member, types) for member in members)


def _expect_returnable(member: Argument) -> None:
    """Refuses what has a meaning only on the way to C."""
    name = member.name
    if member.get(BORROWED):
        raise Error(f"'{name}' has `borrowed`", hint="write that where the struct is returned")
    if member.ctype.base in ("real", "real_part"):
        message = f"'{name}' has the type `{member.ctype.base}`, but a struct is read in one way for all `dtypes`"
        raise Error(message, hint="declare a struct for each dtype, or list the members as outputs under `fields`")
    if member.get("if_true") is not None:
        message = f"'{name}' has `if_true`, which only turns a bool into C's value"
        raise Error(message, hint="declare its two values as an `enum`")


class StructType(ValueType):
    # The C++ of its fields is in the module's functions, and never in a wrapper.
    user_code_in_read = other_user_code = ""

    def __init__(self, entry: TypeEntry, types: TypeTable) -> None:
        self.cpp, self.name = entry.ctype.cpp, entry.class_name
        self.descriptor = f"class_{self.name}"  # the variable with the runtime's record of the class
        _refuse_repeated_names(entry)
        members = types.read_arguments(entry.get(STRUCT), entry.at)
        if not members or entry.ctype.pointers:
            hint = "write `point: {struct: [double x]}`"
            raise Error("a struct is declared without `*`, and has fields", entry.at, hint)
        self._reader, self._is_reading = FieldReader(members, types, goes_back=True), False
        self._returned_fields: list[Field] | None = None
        self.fields: list[Field]
        if _has_parts(entry, members, types):
            self.parts = Parts(members, entry.get(INSTANCE_OF, ()), entry.get(INIT, ""))
            self.fields, self.headers = [], ("cwrap/python/structs/structs.h",)
            self.names = [python_name(member.name.lstrip("_")) for member in self.parts.seen_by_python]
            return
        self.fields = self._returned_fields = self._reader.read_all(members)
        self.names = [field.name for field in self.fields]
        self.inner = tuple(field.type for field in self.fields)
        self.is_plain_data = all(inner.is_plain_data for inner in self.inner)
        self.has_invalid_bytes = any(field.has_invalid_bytes for field in self.fields)
        self.field_arguments = ("cwrap::DType::other", f"&{self.descriptor}")
        self.headers = ("cwrap/python/structs/structs.h",)
        if any(field.lengths for field in self.fields):
            self.headers += ("cwrap/python/structs/array_fields.h",)
        if self.is_plain_data:
            self.element = Scalar(self.cpp, self.name, "struct", 8)
            self.headers += ("cwrap/python/structs/struct_fields.h",)

    @property
    def annotation(self) -> str:
        as_tuple = f"tuple[{', '.join(field.annotation for field in self.fields)}]"
        return f"{self.name} | {as_tuple} | _{self.name}Like | collections.abc.Mapping[str, typing.Any]"

    @property
    def result_annotation(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return self.name

    def read(self, slot: str) -> str:
        if self.parts:
            hint = "pass it as an argument of its own, or as a member of another struct"
            raise Error(f"{self.name} has arrays or keys among its members, so it cannot be read here", hint=hint)
        for field in self.fields:
            try:
                field.type.read("0")
            except Error as error:
                fault = error.faults[0]
                message = f"{self.name} cannot be an argument, because of its field '{field.name}': {fault.message}"
                raise Error(message, hint=fault.hint) from None
        return f"unpack_{self.name}<{self.cpp}>(call, {slot})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_struct(call, {slot}, {self.descriptor})"

    def pack(self, value: str) -> str:
        return self.pack_with_arrays(value, "{}")

    def pack_with_arrays(self, value: str, policy: str) -> str:
        self.returned_fields()  # which may raise
        return f"pack_{self.name}(call, {value}{f', {policy}' if self.parts else ''})"

    def returned_fields(self) -> list[Field]:
        """The fields of the named tuple. A struct with parts may only serve as an argument, and then this raises."""
        if self._returned_fields is not None:
            return self._returned_fields
        assert self.parts
        if self._is_reading:
            raise Error(f"a {self.name} points to another, and that chain may have no end", hint="declare a handle")
        self._is_reading = True
        try:
            for member in self.parts.seen_by_python:
                _expect_returnable(member)
            self._returned_fields = self._reader.read_all(self.parts.seen_by_python)
        except Error as error:  # the type is sound, so the place is that of the result
            fault = error.faults[0]
            raise Error(f"a {self.name} cannot be returned: {fault.message}", hint=fault.hint) from None
        finally:
            self._is_reading = False
        return self._returned_fields

    @property
    def can_be_returned(self) -> bool:
        with suppress(Error):
            self.returned_fields()
        return self._returned_fields is not None

    def with_nested(self) -> Iterator[StructType]:
        """This struct, and those in its fields at any depth."""
        yield self
        for inner in self.inner:
            if isinstance(inner, StructType):
                yield from inner.with_nested()

    def functions(self) -> Iterator[tuple[str, list[Line]]]:
        """The header and the statements of each function template that the module defines for this struct."""
        parameters = "[[maybe_unused]] cwrap::Frame& call, const CStruct& value"
        if self.parts:
            if self.can_be_returned:
                yield (
                    f"PyObject* pack_{self.name}({parameters}, [[maybe_unused]] cwrap::ArrayPolicy policy)",
                    self._packing(),
                )
            return
        yield f"PyObject* pack_{self.name}({parameters})", self._packing()
        if unpacking := self._unpacking():
            yield f"CStruct unpack_{self.name}(cwrap::Frame& outer, int index)", unpacking
        if self.is_plain_data:
            yield f"void describe_{self.name}()", self._describing()

    def _packing(self) -> list[Line]:
        fields = self.returned_fields()
        assertions = [Line(assertion, field.at) for field in fields if (assertion := field.assertion())]
        items = [Line(f"    {field.pack('policy')},", field.at) for field in fields]
        return [*assertions, Line(f"return cwrap::new_struct({self.descriptor}, {{"), *items, Line("});")]

    def _unpacking(self) -> list[Line] | None:
        """None if a field cannot be an argument. The struct can then only be a result, and `read` says why."""
        try:
            assignments = [Line(field.unpack(slot), field.at) for slot, field in enumerate(self.fields)]
        except Error:
            return None
        return [
            Line(f"cwrap::Fields<{len(self.fields)}> call(outer, index, {self.descriptor});"),
            Line("CStruct value{};"),
            Line("call.copy_undeclared(value);"),
            *assignments,
            Line("return value;"),
        ]

    def _describing(self) -> list[Line]:
        """Records the struct's layout, from which the runtime makes its NumPy dtype."""
        nested = [
            Line(f"describe_{field.type.name}<{field.item_cpp}>();", field.at)
            for field in self.fields
            if isinstance(field.type, StructType)
        ]
        # If the struct takes one more initialiser than there are fields, C has a member that is not declared.
        one_more = ", ".join(["{}"] * (len(self.fields) + 1))
        start = f"cwrap::describe_struct<CStruct>({self.descriptor}, CWRAP_TAKES({one_more}), {{"
        return [
            *nested,
            Line(start),
            *(Line(f"    {field.describe()},", field.at) for field in self.fields),
            Line("});"),
        ]


class SuppliedStructType(ValueType):
    """An output `T**`, through which C gives the address of a struct. Python gets the struct."""

    can_be_null = True

    def __init__(self, struct: StructType, pointer: CType) -> None:
        self.struct, self.inner, self.cpp, self.is_const = struct, (struct,), pointer.cpp, pointer.const

    @property
    def annotation(self) -> str:
        return self.struct.result_annotation

    def pack(self, value: str) -> str:
        return self.struct.pack(f"*{value}")

    def pack_with_arrays(self, value: str, policy: str) -> str:
        return self.struct.pack_with_arrays(f"*{value}", policy)


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None:
        return None
    if entry.get(STRUCT) is not None and entry.get(PARTS) is not None:
        raise Error("a type has `struct` or `parts`, not both", entry.where(PARTS), "use `struct` if C has a struct")
    if entry.get(STRUCT) is not None:
        return StructType(entry, types)
    if entry.get(INIT) and not entry.get("array"):
        raise Error("`init` belongs to a `struct` or a descriptor", entry.where(INIT), "for a handle, use `allocate`")
    if entry.get(PARTS) is not None:
        members = types.read_arguments(entry.get(PARTS), entry.at)
        return PartsType(entry.ctype, Parts(members, entry.get(INSTANCE_OF, ())))
    if entry.get(INSTANCE_OF):
        raise Error("`instance_of` belongs to `struct` or `parts`", entry.where(INSTANCE_OF), "remove it")
    return None


FAMILY = Family("Structs", _resolve, keys=(STRUCT, PARTS, INSTANCE_OF, INIT))
