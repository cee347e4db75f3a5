"""What a callback's parameters are in C, and how Python gets each."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.kind import Kind
from cwrap.model.ctype import Declarator, parse_declarator
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import to_cpp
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


def _lengths(parameter: Declarator, variables: dict[str, str]) -> list[str]:
    name, shape = parameter.name, parameter.shape
    assert shape
    if shape.batched:
        raise Error("an array of a callback has a fixed rank", hint="name its dimensions")
    return [f'call.extent("{name}", {to_cpp(size, variables, name)})' for size in shape.dimensions]


def _list(parameter: Declarator, text: str, kind: Kind, variables: dict[str, str]) -> CallbackParameter:
    name, variable, lengths = parameter.name, variables[parameter.name], _lengths(parameter, variables)
    if len(lengths) != 1:
        raise Error(f"the list '{name}' has one dimension", hint=f"write `{parameter.ctype.pointee} {name}[n]`")
    item, const = _value(kind, "item", name), " const" if re.search(r"\*\s*const\b", text) else ""
    pack = f"cwrap::list_to_python({variable}, {lengths[0]}, [&]({item.declaration}) {{ return {item.pack}; }})"
    return CallbackParameter(f"{kind.cpp}{const}* {variable}", pack, f"list[{item.annotation}]", item.before)


def _array(parameter: Declarator, variables: dict[str, str], at: Location, ctx: Context) -> CallbackParameter:
    (ctype, name, shape), variable = parameter, variables[parameter.name]
    assert shape
    lengths = ", ".join(_lengths(parameter, variables))
    array = ArrayKind.plain(ctype, shape, at, ctx)
    if array.array.element.is_struct:
        raise Error("a callback cannot pass an array of structs", hint="pass one struct, or its bytes as `void`")
    lent = f"cwrap::LentArray<{array.item}> lent_{name}(call, {variable}, {{{lengths}}});"
    annotation = "bytes" if array.is_bytes and ctype.const else "numpy.typing.NDArray[typing.Any]"
    after = f"lent_{name}.copy_back();" if not ctype.const else ""
    return CallbackParameter(f"{array.cpp} {variable}", f"lent_{name}.to_python()", annotation, lent, after)


def describe_parameter(
    parameter: Declarator, text: str, is_hidden: bool, variables: dict[str, str], at: Location, ctx: Context
) -> CallbackParameter:
    """`text` is its declarator as it was written."""
    (ctype, name, shape), variable = parameter, variables[parameter.name]
    if shape:
        item = ctx.find_kind(ctype.pointee, at)
        if isinstance(item, HandleKind | StringKind):
            return _list(parameter, text, item, variables)
        return _array(parameter, variables, at, ctx)
    kind = ctx.find_kind(ctype, at)
    if is_hidden:
        return CallbackParameter(f"{kind.cpp if kind else ctype} {variable}")
    if kind is None and ctype.pointers and (inner := ctx.find_kind(ctype.pointee, at)) and ctype.const:
        if isinstance(inner, StringKind):
            hint = f"for a list, write `{inner.cpp} {name}[n]`, or `{inner.cpp} {name}[]` if a null pointer ends it"
            ctx.warn(f"Python gets only the first string of the callback's '{name}'", at, hint)
        value = _value(inner, f"*{variable}", name)
        pack = f"{variable} ? {value.pack} : Py_NewRef(Py_None)"
        return value._replace(declaration=f"const {inner.cpp.removeprefix('const ')}* {variable}", pack=pack)
    if kind is None and ctype.pointers:
        hint = f"give it a shape, as in `{ctype.pointee} {name}[1]`, point to a const value, or name it in `userdata`"
        raise Error(f"a callback cannot pass the pointer '{ctype} {name}' to Python", hint=hint)
    return _value(kind or ctx.kind(ctype, at), variable, name)
