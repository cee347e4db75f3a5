"""`struct` under `types:`. A C struct becomes a named tuple, and if it is plain data, also the element of an array.

A struct's conversions are C++ functions of the module, `pack_Name` and `unpack_Name`, so that all wrappers share them.
They are templates on the C type, and so are compiled only if a wrapper uses them.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import TypeEntry
from cwrap.model.scalars import Scalar
from cwrap.types.base import ValueType
from cwrap.types.fields import read_fields
from cwrap.types.table import Family, TypeTable

STRUCT = Key("struct", on="type", type=list[Code], doc="The fields that Python sees, as C declarators.")


class StructType(ValueType):
    # The C++ of its fields is in the module's functions, and never in a wrapper.
    user_code_in_read = other_user_code = ""

    def __init__(self, entry: TypeEntry, types: TypeTable) -> None:
        self.cpp, self.name = entry.ctype.cpp, entry.class_name
        self.descriptor = f"class_{self.name}"  # the variable with the runtime's record of the class
        self.fields = read_fields(entry.get(STRUCT), entry.at, types)
        if not self.fields or entry.ctype.pointers:
            hint = "write `point: {struct: [double x]}`"
            raise Error("a struct is declared without `*`, and has fields", entry.at, hint)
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
        return f"{self.name} | tuple[{', '.join(field.annotation for field in self.fields)}]"

    @property
    def result_annotation(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return self.name

    def read(self, slot: str) -> str:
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
        return f"pack_{self.name}(call, {value})"

    def with_nested(self) -> Iterator[StructType]:
        """This struct, and those in its fields at any depth."""
        yield self
        for inner in self.inner:
            if isinstance(inner, StructType):
                yield from inner.with_nested()

    def functions(self) -> Iterator[tuple[str, list[str]]]:
        """The header and the statements of each function template that the module defines for this struct."""
        yield f"PyObject* pack_{self.name}([[maybe_unused]] cwrap::Frame& call, const CStruct& value)", self._packing()
        if unpacking := self._unpacking():
            yield f"CStruct unpack_{self.name}(cwrap::Frame& outer, int index)", unpacking
        if self.is_plain_data:
            yield f"void describe_{self.name}()", self._describing()

    def _packing(self) -> list[str]:
        packed = [field.pack() for field in self.fields]
        has_arrays = any(field.lengths for field in self.fields)
        items = "".join(f"\n      {item}," for item in packed) if has_arrays else ", ".join(packed)
        assertions = filter(None, (field.assertion() for field in self.fields))
        return [*assertions, f"return cwrap::new_struct({self.descriptor}, {{{items}}});"]

    def _unpacking(self) -> list[str] | None:
        """None if a field cannot be an argument. The struct can then only be a result, and `read` says why."""
        try:
            assignments = [field.unpack(slot) for slot, field in enumerate(self.fields)]
        except Error:
            return None
        return [
            f"cwrap::Fields<{len(self.fields)}> call(outer, index, {self.descriptor});",
            "CStruct value{};",
            "call.copy_undeclared(value);",
            *assignments,
            "return value;",
        ]

    def _describing(self) -> list[str]:
        """Records the struct's layout, from which the runtime makes its NumPy dtype."""
        nested = [
            f"describe_{field.type.name}<{field.item_cpp}>();"
            for field in self.fields
            if isinstance(field.type, StructType)
        ]
        # If the struct takes one more initialiser than there are fields, C has a member that is not declared.
        one_more = ", ".join(["{}"] * (len(self.fields) + 1))
        start = f"cwrap::describe_struct<CStruct>({self.descriptor}, CWRAP_TAKES({one_more}), {{"
        return [*nested, start, *(f"    {field.describe()}," for field in self.fields), "});"]


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    return StructType(entry, types) if entry and entry.get(STRUCT) is not None else None


FAMILY = Family("Structs", _resolve, keys=(STRUCT,))
