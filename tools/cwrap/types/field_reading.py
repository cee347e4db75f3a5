"""Makes the fields that Python gets of a struct or of a handle, from the arguments that declare its members.

A member with constant lengths, such as `double origin[3]`, lies in the struct and becomes a tuple. One whose shape
names other members, such as `double data[size]`, becomes a NumPy array. Its lengths are read from the struct itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cwrap.model.ctype import designator
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import Argument
from cwrap.model.shapes import Expression, indexed_names, names
from cwrap.model.text import python_name
from cwrap.types.arrays import ArrayType
from cwrap.types.base import ValueType
from cwrap.types.c_arrays import BORROWED, STRIDES, c_array_type, described, expressions_of
from cwrap.types.fields import MOST_DIMENSIONS, Field, items_of
from cwrap.types.member_strides import implied_strides
from cwrap.types.parts import is_dimension
from cwrap.types.table import TypeTable


def points_to_array(member: Argument, siblings: Iterable[Argument], types: TypeTable) -> bool:
    """Whether its shape names a dimension. With constant lengths alone, the array lies in the struct itself."""
    if member.shape is None:
        return False
    own = {sibling.name for sibling in siblings}
    named = [name for size in member.shape.dimensions for name in names(size)]
    return any(name in own or is_dimension(name, types.c_names) for name in named)


class FieldReader:
    """Reads the fields of one struct. `members` are all that are declared, since any of them may be a length.

    With `goes_back`, the fields make a tuple that C may get as an argument.
    """

    def __init__(self, members: Sequence[Argument], types: TypeTable, goes_back: bool = False) -> None:
        self._members = {member.name: member for member in members if member.name and not member.repeats}
        self._types, self._goes_back = types, goes_back
        self._sizing: set[str] = set()  # C's members that the shape and the strides of the current field name

    def read_all(self, members: Iterable[Argument]) -> list[Field]:
        fields: list[Field] = []
        for member in members:
            field = self.read(member)
            if member.repeats or any(field.name == earlier.name for earlier in fields):
                raise _no_field(member)
            fields.append(field)
        return fields

    def read(self, member: Argument) -> Field:
        name = python_name(member.name.lstrip("_"))
        if not name.isidentifier():
            raise _no_field(member)
        with located_at(member.at):
            path, shape, is_borrowed = self._path(member), member.shape, bool(member.get(BORROWED))
            is_array = (
                is_borrowed or member.get(STRIDES) or points_to_array(member, self._members.values(), self._types)
            )
            if shape and is_array:
                self._sizing.clear()
                array, c_array = self._array(member, ())
                field = Field(path, name, array, (), True, member.at, c_array, is_borrowed=is_borrowed)
                # An array with any default also takes None.
                is_nullable = bool(member.get("nullable") or member.get("default"))
                return field._replace(is_nullable=is_nullable, sized_by=frozenset(self._sizing))
            if shape:
                return Field(path, name, self._item_type(member), shape.texts, member.ctype.const, member.at)
            value_type, by_address = self._single_type(member)
            is_const = member.ctype.const or by_address or value_type.parts is not None
            return Field(
                path, name, value_type, (), is_const, member.at, "", by_address, is_borrowed, member.ctype.const
            )

    def _path(self, member: Argument) -> str:
        """The member as C++ names it in the struct."""
        if member.get("pass") not in (None, True) and not member.original_ctype:
            raise Error(f"'{member.name}' has `pass`, so C's struct has no such member", hint="name one with `member`")
        if member.get("list") is not None:
            raise Error(f"the list '{member.name}' cannot be read from C", hint="declare it as an array")
        own = designator(member.get(MEMBER, "").strip() or member.name)
        if not member.parent:
            return own
        parent = self._members[member.parent]
        if parent.ctype.pointers:
            hint = f"declare {parent.ctype.base} under `types:`, in place of its `fields`"
            raise Error(f"'{member.name}' lies behind the pointer '{parent.name}', which may be null", hint=hint)
        return f"{self._path(parent)}.{own}"

    def _single_type(self, member: Argument) -> tuple[ValueType, bool]:
        """The type, and whether the member is the address of a struct of that type."""
        ctype, types = member.ctype, self._types
        if ctype.pointers == 1 and not types.find(ctype, member.at):
            pointee, entry = types.find(ctype.pointee, member.at), types.entry_for(ctype.pointee)
            if pointee and entry and entry.get("struct"):
                return _returnable(pointee, member), True
        return _returnable(types.require(ctype, member.at), member), False

    def _item_type(self, member: Argument) -> ValueType:
        """For an array that lies in the struct."""
        shape, name, pointee = member.shape, member.name, member.ctype.pointee
        assert shape
        if shape.batched or not shape.is_exact or len(shape.texts) > MOST_DIMENSIONS:
            raise Error(
                f"the field '{name}' needs a fixed shape", hint=f"write up to {MOST_DIMENSIONS} constant lengths"
            )
        item = _returnable(self._types.require(pointee, member.at), member)
        if not item.is_plain_data:
            hint = "its items are numbers, `char`, enums or plain structs"
            raise Error(f"the field '{name}' cannot hold '{pointee}'", hint=hint)
        return item

    def _array(self, member: Argument, waiting: tuple[str, ...]) -> tuple[ArrayType, str]:
        """Its type, and the C++ that describes it. The shapes of the members in `waiting` index this one."""
        assert member.shape
        if member.name in waiting:
            raise Error(f"the shape of '{member.name}' depends on itself", hint="give it by other members")
        if member.get("device") == "cuda" or member.get("as") is not None:
            raise Error(
                f"'{member.name}' is no plain array on the CPU", hint="leave it out, or declare a second struct"
            )
        layout, strides = (
            member.get("layout", "C"),
            member.get(STRIDES) or implied_strides(member, self._members.values()),
        )
        keeps_gaps = self._goes_back and bool(member.get(STRIDES)) and member.get("layout") not in ("C", "F")
        array = c_array_type(member.ctype, member.shape, member.at, self._types, layout, strides)
        variables: dict[str, str] = {}
        for expression in expressions_of(array):
            variables |= self._variables_in(expression, (*waiting, member.name))
        in_struct = f"value.{self._path(member)}"
        c_array = described(array, member.name, items_of(array, in_struct), variables, keeps_gaps=keeps_gaps)
        return array, f"cwrap::within_member<decltype({in_struct})>({c_array})"

    def _variables_in(self, expression: Expression, waiting: tuple[str, ...]) -> dict[str, str]:
        """The C++ for each member that a length or a stride names."""
        variables = {}
        for name in names(expression):
            member = self._members.get(name) or self._members.get(name.removeprefix("arg_"))
            if member is None:
                if is_dimension(name, self._types.c_names):
                    hint = (
                        f"list the member that has it, as in `int {name}`, or give the length by those that are listed"
                    )
                    raise Error(f"the dimension '{name}' of '{waiting[-1]}' is no member", hint=hint)
                continue
            self._sizing.add(self._path(member))
            variables[name] = self._operand(member, name in indexed_names(expression), waiting)
        return variables

    def _operand(self, member: Argument, is_indexed: bool, waiting: tuple[str, ...]) -> str:
        not_integer = Error(
            f"'{member.name}' cannot give a length of '{waiting[-1]}'",
            hint="name an integer, or one item of a vector of integers, as in `p[n]`",
        )
        if member.shape:
            array, c_array = self._array(member, waiting)
            is_vector = len(array.shape.dimensions) == 1 and not array.element.is_packed
            if not (is_indexed and is_vector and array.element.is_integer):
                raise not_integer
            return c_array
        found = self._types.find(member.ctype, member.at)
        if is_indexed or (found and found.number and not found.number.is_whole):
            raise not_integer
        if member.ctype.pointers:
            raise Error(
                f"the pointer '{member.name}' may be null, so no length can lie behind it",
                hint=not_integer.faults[0].hint,
            )
        return f"value.{self._path(member)}"


def _no_field(member: Argument) -> Error:
    text = member.constant or f"{member.ctype} {member.name}"
    return Error(f"'{text}' cannot be a field", member.at, "a field has a type and a name of its own")


def _returnable(value_type: ValueType, member: Argument) -> ValueType:
    if value_type.holds_python_object:
        raise Error(
            f"a struct cannot hold a '{member.ctype}'", hint="fields are numbers, text, enums, structs and arrays"
        )
    value_type.pack("")  # raises if the type cannot be returned
    return value_type
