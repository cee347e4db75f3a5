"""HasType: quick ways to ask what the type of an argument or a result is."""

from __future__ import annotations

from cwrap.model.scalars import Scalar
from cwrap.types.arrays import ArrayType
from cwrap.types.base import InstanceType, PythonClass, ValueType
from cwrap.types.c_arrays import SuppliedArrayType
from cwrap.types.callbacks import CallbackType
from cwrap.types.compounds import ListType
from cwrap.types.dtypes import DtypeType
from cwrap.types.enums import EnumType
from cwrap.types.handles import HandleType
from cwrap.types.parts import CompositeType
from cwrap.types.structs import StructType


class HasType:
    """Each property gives None unless `type` is of that class, so `if array := binding.array:` tests and narrows."""

    __slots__ = ()
    type: ValueType

    @property
    def array(self) -> ArrayType | None:
        return self.type if isinstance(self.type, ArrayType) else None

    @property
    def supplied_array(self) -> ArrayType | None:
        """The array of an output that C supplies. It has no view, so `array` is None."""
        return self.type.array if isinstance(self.type, SuppliedArrayType) else None

    @property
    def listed(self) -> ListType | None:
        return self.type if isinstance(self.type, ListType) else None

    @property
    def struct(self) -> StructType | None:
        return self.type if isinstance(self.type, StructType) else None

    @property
    def composite(self) -> CompositeType | None:
        return self.type if isinstance(self.type, CompositeType) else None

    @property
    def enum(self) -> EnumType | None:
        return self.type if isinstance(self.type, EnumType) else None

    @property
    def chooser(self) -> DtypeType | None:
        """The type of an argument that chooses a dtype."""
        return self.type if isinstance(self.type, DtypeType) else None

    @property
    def handle(self) -> HandleType | None:
        return self.type if isinstance(self.type, HandleType) else None

    @property
    def callback(self) -> CallbackType | None:
        return self.type if isinstance(self.type, CallbackType) else None

    @property
    def owner(self) -> PythonClass | None:
        """The Python class of a handle, or of an object of pybind11's."""
        return self.type.owner if isinstance(self.type, InstanceType) else None

    @property
    def number(self) -> Scalar | None:
        return self.type.number

    @property
    def integer(self) -> Scalar | None:
        number = self.type.number
        return number if number and number.is_integer else None

    @property
    def is_real(self) -> bool:
        """Whether it is a real or a complex number."""
        number = self.type.number
        return number is not None and number.kind in ("float", "complex")

    @property
    def is_record(self) -> bool:
        """Whether it is a struct that an array can hold."""
        return isinstance(self.type, StructType) and self.type.is_plain_data

    @property
    def element(self) -> Scalar | None:
        """An array's element. For any other value, the element of an array of them."""
        return self.type.element
