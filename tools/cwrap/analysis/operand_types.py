"""A small type checker for the expressions in a declaration.

`double y[x.size]` should have been `view_x.size`. The C++ compiler would say so in terms of generated code, so cwrap
reports it first, with a hint. It knows only the declared arguments. A constant or a struct's member always passes.
"""

from __future__ import annotations

import enum
from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.keys import DEFAULT, TRIM, VALUE
from cwrap.analysis.signature import CResult, Shapes
from cwrap.model.errors import Error, Report, suggest_or_list
from cwrap.model.location import Location
from cwrap.model.printing import is_checked
from cwrap.model.scalars import Scalar
from cwrap.model.shapes import Access, Call, Expression, Name, Number, Operation, Shape, names, parse_dimension

# The members of a cwrap::View.
_COUNTS = ("ndim", "size", "batch", "ld")
_PER_AXIS = ("shape", "stride")
_OTHER_MEMBERS = ("data", "is_dense", "is_fortran")


class _Type(enum.Enum):
    """The type of an expression, as far as it matters here. Error messages quote the values."""

    INTEGER = "an integer"
    REAL = "a real number"
    ARRAY = "an array"
    VIEW = "a view"
    PER_AXIS = "one number for each axis"
    TEXT = "text"
    STRUCT = "a struct"
    UNKNOWN = "unknown"


_HOW_TO_USE = {
    _Type.ARRAY: "for its length, write `view_{}.size`",
    _Type.VIEW: "name a member, as in `{}.size`",
    _Type.PER_AXIS: "name an axis, as in `{}[0]`",
    _Type.TEXT: "for its length, write `strlen({})`",
    _Type.STRUCT: "name one of the members of `{}`",
}


def _spelled(node: Expression) -> str:
    """The expression as an error message shows it."""
    match node:
        case Name(name):
            return name
        case Access("", (owner, index)):
            return f"{_spelled(owner)}[{_spelled(index)}]"
        case Access(member, (owner,)):
            return _spelled(owner) + member
    return node.text if isinstance(node, Number) else "..."


def _type_of_number(number: Scalar | None) -> _Type:
    if number is not None and number.is_whole:
        return _Type.INTEGER
    return _Type.REAL if number is not None and number.kind == "float" else _Type.UNKNOWN


def _misused(node: Expression, found: _Type, problem: str) -> Error:
    hint = _HOW_TO_USE.get(found, "a dimension is a C integer expression")
    return Error(
        f"'{_spelled(node)}' is {found.value}, {problem}", hint=hint.format(_spelled(node).removeprefix("arg_"))
    )


class OperandTypes:
    """Checks the expressions of one overload. Each `expect_` method raises an Error that has no location yet."""

    def __init__(self, bindings: Bindings, shapes: Shapes) -> None:
        self._variables = shapes.variables
        self._bindings = {binding.variable: binding for binding in bindings.values()}
        self._views = {binding.view: binding for binding in bindings.values() if binding.view}

    def expect_integer(self, node: Expression) -> None:
        found = self._type_of(node, integers_only=True)
        if found not in (_Type.INTEGER, _Type.UNKNOWN):
            raise _misused(node, found, "where an integer is needed")

    def expect_number(self, node: Expression) -> None:
        if (binding := self._binding(node)) and binding.listed:
            message = f"'{_spelled(node)}' is a whole list, where a number is needed"
            raise Error(message, hint=f"for one of its items, write `{_spelled(node)}[0]`")
        found = self._type_of(node, integers_only=False)
        if found not in (_Type.INTEGER, _Type.REAL, _Type.UNKNOWN):
            raise _misused(node, found, "where a number is needed")

    def _type_of(self, node: Expression, integers_only: bool) -> _Type:
        """Also checks the node's parts. With `integers_only`, the operands of arithmetic must be integers."""
        match node:
            case Name(name):
                return self._type_of_name(name)
            case Access("", (owner, index)):
                self.expect_integer(index)
                return self._type_of_item(owner)
            case Access(member, (owner,)):
                return self._type_of_member(owner, member)
            case Operation(_, operands) | Call(_, operands):
                for operand in operands:
                    if integers_only and is_checked(node):
                        self.expect_integer(operand)
                    else:
                        self._type_of(operand, integers_only=False)
        return _Type.UNKNOWN

    def _binding(self, node: Expression) -> Binding | None:
        return self._bindings.get(self._variables.get(node.name, "")) if isinstance(node, Name) else None

    def _type_of_name(self, name: str) -> _Type:
        if name in self._views:
            return _Type.VIEW if self._views[name].array else _Type.UNKNOWN
        binding = self._binding(Name(name))
        if binding is None:
            return _Type.INTEGER if name in self._variables else _Type.UNKNOWN
        if binding.array:
            return _Type.ARRAY
        if binding.is_record or binding.composite:
            return _Type.STRUCT
        return _Type.TEXT if binding.type.cpp == "const char*" else _type_of_number(binding.number)

    def _type_of_item(self, owner: Expression) -> _Type:
        found, binding = self._type_of(owner, integers_only=False), self._binding(owner)
        if found in (_Type.INTEGER, _Type.REAL, _Type.VIEW):
            raise _misused(owner, found, "and has no items")
        if binding and binding.array:
            return _type_of_number(binding.array.element)
        return _Type.INTEGER if found is _Type.PER_AXIS else _Type.UNKNOWN

    def _type_of_member(self, owner: Expression, member: str) -> _Type:
        found, name = self._type_of(owner, integers_only=False), member.lstrip(".->")
        if found is _Type.VIEW:
            if member[0] != "." or name not in (*_COUNTS, *_PER_AXIS, *_OTHER_MEMBERS):
                raise Error(f"a view has no `{member}`", hint=suggest_or_list(name, (*_COUNTS, *_PER_AXIS)))
            if name in _COUNTS:
                return _Type.INTEGER
            return _Type.PER_AXIS if name in _PER_AXIS else _Type.UNKNOWN
        is_like_a_view = isinstance(owner, Name) and owner.name.startswith("view_") and name in (*_COUNTS, *_PER_AXIS)
        if found is _Type.UNKNOWN and is_like_a_view and _spelled(owner) not in {*self._views, *self._variables}:
            message = f"there is no {_spelled(owner)}: only an array or a list has a view"
            raise Error(message, hint=suggest_or_list(_spelled(owner), self._views))
        if found not in (_Type.UNKNOWN, _Type.STRUCT) and not (found is _Type.ARRAY and member.startswith("->")):
            raise _misused(owner, found, f"and has no `{member}`")
        return _Type.UNKNOWN


def _shapes_of(bindings: Bindings, c_result: CResult | None) -> Iterator[tuple[Shape, Location, Binding | None]]:
    """Every declared shape, with its place and its argument. One of memory that C supplies has no argument."""
    for binding in bindings.values():
        if array := binding.item.array:
            yield array.shape, binding.argument.at, binding
        elif array := binding.supplied_array:
            yield array.shape, binding.argument.at, None
    if c_result and c_result.array:
        yield c_result.array.shape, c_result.at, None


def _numeric_expressions(bindings: Bindings) -> Iterator[tuple[Expression, Location]]:
    """Each `value`, `default` and `trim` that should give a number, and that cwrap can parse."""
    for binding in bindings.values():
        if not binding.argument.values:
            continue
        is_number = binding.integer is not None or binding.is_real
        for key in (VALUE, DEFAULT) if is_number else (TRIM,):
            if text := binding.argument.get(key):
                try:
                    tree = parse_dimension(text)
                except Error:  # it is other C++
                    continue
                if binding.argument.name not in names(tree):  # in its own default, that name means something of C's
                    yield tree, binding.argument.where(key)


def check(bindings: Bindings, shapes: Shapes, c_result: CResult | None, report: Report) -> None:
    """Reports the type errors in an overload's shapes, list lengths and numeric keys."""
    integers: list[tuple[Expression, Location]] = []
    for shape, at, binding in _shapes_of(bindings, c_result):
        # dimensions.py has already checked the bare names in an argument's shape.
        sizes = [size for size in shape.dimensions if binding is None or not isinstance(size, Name | Number)]
        integers += [(size, at) for size in sizes]
        if binding and binding.role is not Role.INPUT and any(binding.view in names(size) for size in sizes):
            report.error(f"the shape of '{binding.name}' depends on itself", at, "name a dimension or another array")
    for binding in bindings.values():
        if binding.listed and not isinstance(binding.listed.length, Name | Number):
            integers.append((binding.listed.length, binding.argument.at))
    numbers = list(_numeric_expressions(bindings))
    if not integers and not numbers:
        return
    types = OperandTypes(bindings, shapes)
    for expect, expressions in ((types.expect_integer, integers), (types.expect_number, numbers)):
        for expression, at in expressions:
            try:
                expect(expression)
            except Error as error:
                report.add(error, at)
