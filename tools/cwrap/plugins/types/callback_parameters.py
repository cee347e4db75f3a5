"""What a callback's parameters are in C, and how Python gets each."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.kind import Kind
from cwrap.model.ctype import Declarator, parse_declarator
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name
from cwrap.pipeline.context import Context
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.types.handles import HandleKind
from cwrap.plugins.types.strings import StringKind

LENDING = "cwrap::LentHandles lent;"
_OPEN_LIST = re.compile(r"(\*[^[]*?(\w+)\s*)\[\s*\]")


def parse_parameter(text: str) -> Declarator:
    """`char* names[]` ends with a null pointer."""
    return parse_declarator(_OPEN_LIST.sub(r"\1[cwrap::count_until_null(\2)]", text))


class CallbackParameter(NamedTuple):
    declaration: str
    pack: str = ""  # empty if Python does not see it
    annotation: str = ""
    before: str = ""
    after: str = ""
    written: str = ""  # the user's C++ in `pack`


def _value(kind: Kind, variable: str, name: str) -> CallbackParameter:
    if isinstance(kind, HandleKind):
        pack = f"lent.lend({kind.descriptor}, {variable})"
        return CallbackParameter(f"{kind.cpp} {variable}", pack, kind.result_annotation, LENDING)
    if kind.owner:
        hint = "Python could keep it after C has freed it: declare it as a `handle`"
        raise Error(f"a callback cannot pass the object '{name}' of pybind11's", hint=hint)
    pack = kind.pack(variable)
    return CallbackParameter(f"{kind.cpp} {variable}", pack, kind.result_annotation, written=kind.also_written)


class ParameterReader:
    """Describes the parameters of one callback. Fortran passes each by address, and its arrays are in F order."""

    def __init__(
        self, parameters: list[Declarator], hidden: set[str], is_fortran: bool, at: Location, ctx: Context
    ) -> None:
        self.hidden, self.is_fortran, self.at, self.ctx = hidden, is_fortran, at, ctx
        self.parameters = {each.name: each for each in parameters}
        if len(self.parameters) < len(parameters):
            name = next(each.name for each in parameters if self.parameters[each.name] is not each)
            raise Error(f"the callback has two parameters named '{name}'", hint="rename one")
        self.in_dimensions = {each.name: self._as_dimension(each) for each in parameters}

    def _as_dimension(self, parameter: Declarator) -> str:
        """A length may come by address, as in `const int* n`."""
        ctype, name, shape = parameter
        pointee = self.ctx.find_kind(ctype.pointee, self.at) if ctype.pointers == 1 and not shape else None
        is_length = name in self.hidden and pointee and pointee.number and pointee.number.is_integer
        return f"(*arg_{name})" if is_length else f"arg_{name}"

    def _check_length(self, name: str, array: str) -> None:
        if parameter := self.parameters.get(name):
            ctype = parameter.ctype.pointee if parameter.ctype.pointers else parameter.ctype
            kind = self.ctx.find_kind(ctype, self.at)
            if parameter.shape or not (kind and (kind.enum or (kind.number and kind.number.is_whole))):
                raise Error(f"the length '{name}' of the callback's '{array}' is no integer", hint="name one that is")
        elif name.islower() and name not in self.ctx.c_names.listed and name not in self.ctx.c_names.mentioned:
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
        return [f'call.extent("{name}", {to_cpp(size, self.in_dimensions, name)})' for size in shape.dimensions]

    def _list(self, parameter: Declarator, text: str, kind: Kind) -> CallbackParameter:
        name, variable, lengths = parameter.name, f"arg_{parameter.name}", self._lengths(parameter)
        if len(lengths) != 1:
            raise Error(f"the list '{name}' has one dimension", hint=f"write `{parameter.ctype.pointee} {name}[n]`")
        item, const = _value(kind, "item", name), " const" if re.search(r"\*\s*const\b", text) else ""
        pack = f"cwrap::list_to_python({variable}, {lengths[0]}, [&]({item.declaration}) {{ return {item.pack}; }})"
        return CallbackParameter(f"{kind.cpp}{const}* {variable}", pack, f"list[{item.annotation}]", item.before)

    def _array(self, parameter: Declarator) -> CallbackParameter:
        (ctype, name, shape), variable = parameter, f"arg_{parameter.name}"
        assert shape
        lengths = self._lengths(parameter)
        array = ArrayKind.plain(ctype, shape, self.at, self.ctx)
        if array.array.element.is_struct:
            raise Error("a callback cannot pass an array of structs", hint="pass one struct, or its bytes as `void`")
        arguments = f"{{{', '.join(lengths)}}}"
        if self.is_fortran and len(lengths) > 1:
            arguments = f"{{{', '.join(reversed(lengths))}}}, /* transposed */ true"
        lent = f"cwrap::LentArray<{array.item}> lent_{name}(call, {variable}, {arguments});"
        annotation = "bytes" if array.is_bytes and ctype.const else "numpy.typing.NDArray[typing.Any]"
        after = f"lent_{name}.copy_back();" if not ctype.const else ""
        return CallbackParameter(f"{array.cpp} {variable}", f"lent_{name}.to_python()", annotation, lent, after)

    def _pointer_to_value(self, parameter: Declarator, inner: Kind) -> CallbackParameter:
        name, variable = parameter.name, f"arg_{parameter.name}"
        if isinstance(inner, StringKind):
            hint = f"write `{inner.cpp} {name}[n]`, with `[1]` for one string, or `[]` if a null pointer ends them"
            raise Error(f"the callback does not say how many strings '{name}' points to", hint=hint)
        value = _value(inner, f"*{variable}", name)
        pack = f"{variable} ? {value.pack} : Py_NewRef(Py_None)"
        return value._replace(declaration=f"const {inner.cpp.removeprefix('const ')}* {variable}", pack=pack)

    def _check_fortran(self, parameter: Declarator) -> None:
        ctype, name, shape = parameter
        if isinstance(self.ctx.find_kind(ctype.pointee if shape else ctype, self.at), StringKind):
            hint = f"write `const char {name}[8]`, with its length"
            raise Error(f"Fortran's text has no NUL, so the callback's '{name}' cannot be a '{ctype}'", hint=hint)
        if ctype.base == "bool":
            message = f"a LOGICAL has four bytes, and the bool of the callback's '{name}' has one"
            raise Error(message, hint="declare it as `int`; for LOGICAL(1), as `int8_t`")

    def _as_in_c(self, parameter: Declarator, text: str) -> CallbackParameter:
        (ctype, name, shape), variable, at, ctx = parameter, f"arg_{parameter.name}", self.at, self.ctx
        if shape:
            item = ctx.find_kind(ctype.pointee, at)
            is_list = isinstance(item, HandleKind | StringKind)
            return self._list(parameter, text, item) if item and is_list else self._array(parameter)
        kind = ctx.find_kind(ctype, at)
        if name in self.hidden:
            return CallbackParameter(f"{kind.cpp if kind else ctype} {variable}")
        if kind is None and ctype.pointers and (inner := ctx.find_kind(ctype.pointee, at)) and ctype.const:
            return self._pointer_to_value(parameter, inner)
        if kind is None and ctype.pointers:
            hint = (
                f"give it a shape, as in `{ctype.pointee} {name}[1]`, point to a const value, or name it in `userdata`"
            )
            raise Error(f"a callback cannot pass the pointer '{ctype} {name}' to Python", hint=hint)
        return _value(kind or ctx.kind(ctype, at), variable, name)

    def describe(self, parameter: Declarator, text: str) -> CallbackParameter:
        """`text` is its declarator as it was written."""
        if not self.is_fortran:
            return self._as_in_c(parameter, text)
        self._check_fortran(parameter)
        described, (ctype, name, shape) = self._as_in_c(parameter, text), parameter
        if shape or ctype.pointers or ctype.reference:
            return described
        kind = self.ctx.kind(ctype, self.at)
        return described if kind.owner else described._replace(declaration=f"{kind.cpp}& arg_{name}")
