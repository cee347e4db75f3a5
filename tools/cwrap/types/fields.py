"""A member of a C struct, as declared under a struct's `struct` or a handle's `fields`.

The C++ here runs where a variable named `value` is the struct, and `CStruct` is its type. A field leaves all that
concerns its value to its type, so any type that can be returned can be a field. field_reading.py makes the fields.
"""

from __future__ import annotations

from typing import NamedTuple

from cwrap.model.location import Location
from cwrap.types.arrays import ArrayType
from cwrap.types.base import ValueType
from cwrap.types.compounds import or_none, pack_unless_null

MOST_DIMENSIONS = 8  # the runtime's Field::kMostDimensions


def items_of(array: ArrayType, member: str) -> str:
    """C++ for the address of the first item of a member, which is a pointer or an array."""
    return f"cwrap::items_of<{array.pointee}>({member})"


class Field(NamedTuple):
    member: str  # its name in C++
    name: str  # its name in Python
    type: ValueType  # for an array such as `double p[3]`, the type of one item
    lengths: tuple[str, ...]  # of such an array, which Python sees as nested tuples
    is_const: bool  # as a handle's attribute, it cannot be set
    at: Location
    c_array: str = ""  # if `type` is an array, the C++ that describes it; see c_arrays.py
    by_address: bool = False  # the member points to one struct of that type, or is null
    is_borrowed: bool = False  # its arrays are views
    points_to_const: bool = False  # it is a const struct, or the address of one, so its views are read-only
    is_nullable: bool = False  # it is an array, and a null pointer is None
    sized_by: frozenset[str] = frozenset()  # C's members that give that array's lengths and strides
    is_size: bool = False  # it gives those of one of a handle's arrays, so a view of it is read-only

    @property
    def array(self) -> ArrayType | None:
        return self.type if isinstance(self.type, ArrayType) else None

    @property
    def has_arrays(self) -> bool:
        """Whether Python may get NumPy arrays for it."""
        return bool(self.array or self.type.parts)

    @property
    def is_text(self) -> bool:
        """Whether it is an array of `char`, whose last dimension Python sees as a str."""
        return bool(self.lengths) and self.type.cpp == "char"

    @property
    def is_bytes(self) -> bool:
        """Whether it is an array of uint8_t, which C may well have as one of `char`."""
        return bool(self.lengths) and self.type.number is not None and self.type.number.dtype == "uint8"

    @property
    def has_invalid_bytes(self) -> bool:
        """Text may lack its NUL. This agrees with the runtime's `Field::is_restricted`."""
        return self.is_text or self.type.has_invalid_bytes

    def _nested(self, item: str, template: str) -> str:
        for _ in self.lengths[1:] if self.is_text else self.lengths:
            item = template.format(item)
        return item

    @property
    def annotation(self) -> str:
        return self._nested(self.type.annotation, "collections.abc.Iterable[{}]")

    @property
    def result_annotation(self) -> str:
        annotation = self._nested(self.type.result_annotation, "tuple[{}, ...]")
        return or_none(annotation) if self.by_address or self.is_nullable else annotation

    @property
    def in_struct(self) -> str:
        return f"value.{self.member}"

    @property
    def item_cpp(self) -> str:
        """The type that C gives the member, or one item of it."""
        return f"CWRAP_ITEM_OF(CStruct, {self.member})"

    def assertion(self) -> str | None:
        """A static_assert that C's member has the declared lengths and number type, if there is anything to assert."""
        tests, in_c, number = [], f"decltype({self.in_struct})", self.type.number
        if self.lengths:
            tests.append(f"cwrap::has_extents<{in_c}, {', '.join(f'({length})' for length in self.lengths)}>")
        if self.is_text:
            tests.append(f"sizeof({self.item_cpp}) == 1")
        if number and number.kind != "complex" and self.lengths:
            tests.append(f"cwrap::is_item_of<{self.item_cpp}, {self.type.cpp}>")
        elif number and number.kind != "complex":
            tests.append(f"cwrap::is_alias_of<std::decay_t<{in_c}>, {self.type.cpp}>")
        if not tests:
            return None
        return f'static_assert({" && ".join(tests)}, "the field {self.member} is not declared as C has it");'

    def pack(self, policy: str = "{}") -> str:
        """An expression that makes a Python object of the member. `policy` is C++ for a cwrap::ArrayPolicy."""
        if self.array:
            packed = f"{self.c_array}.to_python({policy})"
            return pack_unless_null(items_of(self.array, self.in_struct), packed) if self.is_nullable else packed
        if self.points_to_const and self.type.parts:
            policy = f"cwrap::for_const({policy})"
        if self.by_address:
            return pack_unless_null(self.in_struct, self.type.pack_with_arrays(f"*{self.in_struct}", policy))
        if self.type.parts:
            return self.type.pack_with_arrays(self.in_struct, policy)
        if not self.lengths:
            return self.type.pack_member(self.in_struct)
        item = self.type.pack_member("uint8_t(item)" if self.is_bytes else "item")
        pack_item = "nullptr" if self.is_text else f"[&](const auto& item) {{ return {item}; }}"
        return f"cwrap::pack_items<decltype({self.in_struct})>(CWRAP_BYTES_OF({self.in_struct}), {pack_item})"

    def unpack_items(self, slot: int, target: str) -> str:
        """For an array, a statement that reads the argument in `slot` into the zeroed bytes at `target`."""
        read_item = "nullptr" if self.is_text else f"[](cwrap::Arguments& call) {{ return {self.type.read('0')}; }}"
        return f"cwrap::unpack_items<decltype({self.in_struct})>(call, {slot}, {target}, {read_item});"

    def unpack(self, slot: int) -> str:
        """The statements that read the argument in `slot` into the member."""
        if self.lengths:
            return f"{self.assertion()}\n  {self.unpack_items(slot, f'CWRAP_BYTES_OF({self.in_struct})')}"
        return self.type.assign_member(self.in_struct, str(slot))

    def describe(self) -> str:
        """An expression that tells the runtime where the member lies, and what its dtype is."""
        further = ("cwrap::DType::uint8",) if self.is_bytes else self.type.field_arguments
        return f"cwrap::field<CStruct>({', '.join([f'CWRAP_MEMBER({self.member})', *further])})"
