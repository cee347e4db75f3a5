"""The parameters of a callback: how the function that C calls declares each, and what Python gets for it."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.model.ctype import Declarator, parse_declarator
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name
from cwrap.types.arrays import ArrayType, item_type
from cwrap.types.base import InstanceType, ValueType
from cwrap.types.compounds import pack_unless_null
from cwrap.types.enums import EnumType
from cwrap.types.handles import HandleType
from cwrap.types.table import TypeTable
from cwrap.types.text import TextType

_OPEN_LIST = re.compile(r"(\*[^[]*?(\w+)\s*)\[\s*\]")


def parse_parameter(text: str) -> Declarator:
    """A list of pointers without a length, as in `char* names[]`, ends with a null pointer."""
    return parse_declarator(_OPEN_LIST.sub(r"\1[cwrap::count_until_null(\2)]", text))


def variable_of(parameter: Declarator) -> str:
    return f"arg_{parameter.name}"


class CallbackParameter(NamedTuple):
    declaration: str  # in the function that C calls
    pack: str = ""  # makes the Python object; empty for a parameter that Python does not see
    annotation: str = ""
    before: str = ""  # a statement before Python is called
    after: str = ""  # a statement after it has returned
    user_code: str = ""  # the C++ in `pack` that a user wrote


def _by_value(value_type: ValueType, variable: str, name: str) -> CallbackParameter:
    declaration, annotation = f"{value_type.cpp} {variable}", value_type.result_annotation
    if isinstance(value_type, HandleType):  # Python's object is closed when the callback returns
        pack = f"lent.lend({value_type.descriptor}, {variable})"
        return CallbackParameter(declaration, pack, annotation, before="cwrap::LentHandles lent;")
    if isinstance(value_type, InstanceType):
        hint = "Python could keep it after C has freed it: declare it as a `handle`"
        raise Error(f"a callback cannot pass the object '{name}' of pybind11's", hint=hint)
    return CallbackParameter(declaration, value_type.pack(variable), annotation, user_code=value_type.other_user_code)


class ParameterReader:
    """Describes the parameters of one callback. Fortran passes each by address, and its arrays are in F order."""

    def __init__(
        self, parameters: list[Declarator], hidden: set[str], is_fortran: bool, at: Location, types: TypeTable
    ) -> None:
        """Python does not see the parameters named in `hidden`, which are the lengths and the userdata."""
        self._hidden, self._is_fortran, self._at, self._types = hidden, is_fortran, at, types
        self._parameters = {parameter.name: parameter for parameter in parameters}
        for parameter in parameters:
            if self._parameters[parameter.name] is not parameter:
                raise Error(f"the callback has two parameters named '{parameter.name}'", hint="rename one")
        self._in_dimensions = {parameter.name: self._as_dimension(parameter) for parameter in parameters}

    def describe(self, parameter: Declarator, text: str) -> CallbackParameter:
        """`text` is the declarator as it was written."""
        if not self._is_fortran:
            return self._as_c_passes_it(parameter, text)
        self._check_for_fortran(parameter)
        described, ctype = self._as_c_passes_it(parameter, text), parameter.ctype
        if parameter.shape or ctype.pointers or ctype.reference:
            return described
        value_type = self._types.require(ctype, self._at)
        if isinstance(value_type, InstanceType):
            return described
        return described._replace(declaration=f"{value_type.cpp}& {variable_of(parameter)}")

    def _as_c_passes_it(self, parameter: Declarator, text: str) -> CallbackParameter:
        (ctype, name, shape), variable = parameter, variable_of(parameter)
        if shape:
            item = self._types.find(ctype.pointee, self._at)
            if isinstance(item, HandleType | TextType):
                return self._list(parameter, text, item)
            return self._array(parameter)
        whole = self._types.find(ctype, self._at)
        if name in self._hidden:
            return CallbackParameter(f"{whole.cpp if whole else ctype} {variable}")
        if whole or not ctype.pointers:
            return _by_value(whole or self._types.require(ctype, self._at), variable, name)
        pointee = self._types.find(ctype.pointee, self._at)
        if pointee and ctype.const:
            return self._pointer_to_value(parameter, pointee)
        hint = f"give it a shape, as in `{ctype.pointee} {name}[1]`, point to a const value, or name it in `userdata`"
        raise Error(f"a callback cannot pass the pointer '{ctype} {name}' to Python", hint=hint)

    def _as_dimension(self, parameter: Declarator) -> str:
        """C++ for the parameter where a dimension names it. A length may come by address, as in `const int* n`."""
        ctype, name, shape = parameter
        pointee = self._types.find(ctype.pointee, self._at) if ctype.pointers == 1 and not shape else None
        is_address = name in self._hidden and pointee and pointee.number and pointee.number.is_integer
        return f"(*{variable_of(parameter)})" if is_address else variable_of(parameter)

    def _check_length(self, name: str, array: str) -> None:
        c_names = self._types.c_names
        if parameter := self._parameters.get(name):
            ctype = parameter.ctype.pointee if parameter.ctype.pointers else parameter.ctype
            found = self._types.find(ctype, self._at)
            is_whole = isinstance(found, EnumType) or (found and found.number and found.number.is_whole)
            if parameter.shape or not is_whole:
                raise Error(f"the length '{name}' of the callback's '{array}' is no integer", hint="name one that is")
        elif name.islower() and name not in c_names.listed and name not in c_names.mentioned:
            hint = f"name a parameter of the callback; for a constant of C's, write `constants: [int {name}]`"
            raise Error(f"nothing gives the dimension '{name}' of the callback's '{array}'", hint=hint)

    def _lengths(self, parameter: Declarator) -> list[str]:
        name, shape = parameter.name, parameter.shape
        assert shape
        if shape.batched:
            raise Error("an array of a callback has a fixed rank", hint="name its dimensions")
        for size in shape.dimensions:
            if isinstance(size, Name):
                self._check_length(size.name, name)
        return [f'call.extent("{name}", {to_cpp(size, self._in_dimensions, name)})' for size in shape.dimensions]

    def _list(self, parameter: Declarator, text: str, item_type: ValueType) -> CallbackParameter:
        """An array of handles or of text, which Python gets as a list."""
        name, variable, lengths = parameter.name, variable_of(parameter), self._lengths(parameter)
        if len(lengths) != 1:
            raise Error(f"the list '{name}' has one dimension", hint=f"write `{parameter.ctype.pointee} {name}[n]`")
        item = _by_value(item_type, "item", name)
        const = " const" if re.search(r"\*\s*const\b", text) else ""  # as in `char* const names[n]`
        pack = f"cwrap::list_to_python({variable}, {lengths[0]}, [&]({item.declaration}) {{ return {item.pack}; }})"
        return CallbackParameter(f"{item_type.cpp}{const}* {variable}", pack, f"list[{item.annotation}]", item.before)

    def _array(self, parameter: Declarator) -> CallbackParameter:
        """Python gets a copy, since it could keep the array. Its changes are copied back, unless the array is const."""
        (ctype, name, shape), variable = parameter, variable_of(parameter)
        assert shape
        lengths = self._lengths(parameter)
        array = ArrayType(item_type(ctype, shape, self._at, self._types), shape, writable=not ctype.const)
        if array.element.is_struct:
            raise Error("a callback cannot pass an array of structs", hint="pass one struct, or its bytes as `void`")
        arguments = f"{{{', '.join(lengths)}}}"
        if self._is_fortran and len(lengths) > 1:
            arguments = f"{{{', '.join(reversed(lengths))}}}, /* transposed */ true"
        return CallbackParameter(
            f"{array.cpp} {variable}",
            pack=f"lent_{name}.to_python()",
            annotation="bytes" if array.is_bytes and ctype.const else "numpy.typing.NDArray[typing.Any]",
            before=f"cwrap::LentArray<{array.element_tag}> lent_{name}(call, {variable}, {arguments});",
            after="" if ctype.const else f"lent_{name}.copy_back();",
        )

    def _pointer_to_value(self, parameter: Declarator, pointee: ValueType) -> CallbackParameter:
        """A `const T*` without a shape. Python gets the one value, or None for a null pointer."""
        name, variable = parameter.name, variable_of(parameter)
        if isinstance(pointee, TextType):
            hint = f"write `{pointee.cpp} {name}[n]`, with `[1]` for one string, or `[]` if a null pointer ends them"
            raise Error(f"the callback does not say how many strings '{name}' points to", hint=hint)
        value = _by_value(pointee, f"*{variable}", name)
        return value._replace(
            declaration=f"const {pointee.cpp.removeprefix('const ')}* {variable}",
            pack=pack_unless_null(variable, value.pack),
        )

    def _check_for_fortran(self, parameter: Declarator) -> None:
        ctype, name, shape = parameter
        if isinstance(self._types.find(ctype.pointee if shape else ctype, self._at), TextType):
            hint = f"write `const char {name}[8]`, with its length"
            raise Error(f"Fortran's text has no NUL, so the callback's '{name}' cannot be a '{ctype}'", hint=hint)
        if ctype.base == "bool":
            message = f"a LOGICAL has four bytes, and the bool of the callback's '{name}' has one"
            raise Error(message, hint="declare it as `int`; for LOGICAL(1), as `int8_t`")
