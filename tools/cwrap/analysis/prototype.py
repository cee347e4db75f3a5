"""The prototype of the C function as a wrapper calls it, for a plugin that writes headers or bindings for other tools.

A declaration is close to a prototype, but not the same. An array is a pointer, `real` is a concrete type, an argument
with `pass: false` is missing, a `CONSTANT` has no declared type, and Fortran takes everything by address.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from cwrap.analysis.binding import Binding
from cwrap.analysis.invocation import CallArgument, call_arguments
from cwrap.analysis.keys import CONVENTION
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.scalars import SCALARS
from cwrap.model.text import integer_literal, unique_name

_C_COMPLEX = {"complex64": "float _Complex", "complex128": "double _Complex"}
_CAST = re.compile(
    r"(?:static_cast|reinterpret_cast|const_cast)\s*<(.+?)>\s*\(.*\)|\(([\w\s:*]+)\)\s*[\w(&'\"].*", re.S
)
_CONDITIONAL = re.compile(r"\(?[^?]+\?([^:]+):(.+?)\)?", re.S)
_MEASURE = re.compile(r"view_\w+\.(?:ndim|size|batch|ld|(?:shape|stride)\[[^]]+\])")
# The types of literals, and of the names that every wrapper has.
_EVIDENT = (
    (re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?[fF]"), "float"),
    (re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?"), "double"),
    (re.compile(r"true|false"), "bool"),
    (re.compile(r"'(?:[^'\\]|\\.+)'"), "char"),
    (re.compile(r'"(?:[^"\\]|\\.)*"'), "const char*"),
    (re.compile(r"NULL|nullptr|userdata_\w+"), "void*"),
    (re.compile(r"sizeof\b.*"), "size_t"),
    (re.compile(r"stream"), "cudaStream_t"),
    (_MEASURE, "int64_t"),
)


@dataclass(frozen=True)
class CParameter:
    name: str
    type: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass(frozen=True)
class CPrototype:
    name: str
    result: str
    parameters: tuple[CParameter, ...]

    def __str__(self) -> str:
        return f"{self.result} {self.name}({', '.join(map(str, self.parameters)) or 'void'})"


def _in_c(ctype: CType) -> CType:
    """The type with the name that C has for its base, in place of a dtype such as `float32`."""
    scalar = SCALARS.get(ctype.base)
    if scalar is None:
        return ctype
    return replace(ctype, base=_C_COMPLEX.get(scalar.dtype, scalar.cpp))


def _type_of_variable(binding: Binding) -> str:
    """The C type of a parameter that gets the argument's own variable."""
    ctype = _in_c(binding.argument.ctype)
    if array := binding.item.array:
        if array.element.is_packed:  # C gets the bytes that hold the bits
            ctype = replace(ctype, base=array.pointee)
        if array.writable:  # a private copy is writable, whatever was declared
            ctype = replace(ctype, const=False)
    return f"{ctype}*" if binding.listed else str(ctype)


def _type_of_expression(text: str, signature: Signature) -> str | None:
    """The C type of a `CONSTANT` or a `pass`, where its text shows it."""
    text = text.strip()
    if (value := integer_literal(text)) is not None:
        return "int" if -(2**31) <= value < 2**31 else "int64_t"
    if found := next((name for pattern, name in _EVIDENT if pattern.fullmatch(text)), None):
        return found
    if cast := _CAST.fullmatch(text):
        return (cast[1] or cast[2]).strip()
    if binding := signature.binding_of(text.removeprefix("&")):
        is_address = text.startswith("&") and not binding.passing.by_address
        return _type_of_variable(binding) + "*" * is_address
    if text in signature.shapes.variables.values():  # a dimension that is no argument
        return "int64_t"
    if conditional := _CONDITIONAL.fullmatch(text):
        return _type_of_expression(conditional[1], signature) or _type_of_expression(conditional[2], signature)
    return None


def _type_of(argument: CallArgument, signature: Signature) -> str:
    if argument.binding:
        return _type_of_variable(argument.binding)
    binding = next((found for found in signature.bindings.values() if found.name == argument.label), None)
    if binding and (original := binding.argument.original_ctype) and original.name != "bool":
        return str(_in_c(original))  # a plugin has changed what Python passes, but C still takes what was declared
    evident = _type_of_expression(argument.user_code, signature)
    if binding and not binding.argument.original_ctype and not (evident and evident.endswith("*")):
        return _type_of_variable(binding)  # as in `{arg: int i, pass: arg_i + 1}`
    return evident or f"typeof({argument.user_code})"


def _as_fortran(parameters: list[CParameter]) -> list[CParameter]:
    """Fortran takes the address of each value, and after all the arguments, the length of each text."""
    by_address = []
    for parameter in parameters:
        cpp = "int" if parameter.type == "bool" else parameter.type.replace("&", "*")  # a LOGICAL is as wide as an int
        by_address.append(replace(parameter, type=cpp if cpp.endswith("*") else f"{cpp}*"))
    texts = [parameter for parameter in by_address if re.fullmatch(r"(?:const )?char\*+", parameter.type)]
    return [*by_address, *(CParameter(f"{text.name}_length", "size_t") for text in texts)]


def prototype_of(signature: Signature) -> CPrototype:
    parameters: list[CParameter] = []
    declared = set(signature.bindings)
    for position, argument in enumerate(call_arguments(signature)):
        used = {parameter.name for parameter in parameters}
        binding = argument.binding or next((b for b in signature.bindings.values() if b.name == argument.label), None)
        name = unique_name(binding.argument.name, used) if binding else unique_name(f"arg{position}", used | declared)
        parameters.append(CParameter(name, _type_of(argument, signature)))
    if signature.option.get(CONVENTION) in FORTRAN_CONVENTIONS:
        parameters = _as_fortran(parameters)
    result = str(_in_c(signature.c_result.ctype)) if signature.c_result else "void"
    return CPrototype(signature.option.cname.strip(), result, tuple(parameters))
