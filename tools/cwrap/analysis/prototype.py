"""The prototype of the C function as a wrapper calls it, for a plugin that writes headers or bindings for other tools.

A declaration is close to a prototype, but not the same. An array is a pointer, `real` is a concrete type, an argument
with `pass: false` is missing, a `CONSTANT` has no declared type, and Fortran takes everything by address.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from cwrap.analysis.binding import Binding
from cwrap.analysis.invocation import CallArgument, call_arguments
from cwrap.analysis.keys import CAST_CONST, CONVENTION
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.scalars import COMPLEX_IN_C, SCALARS
from cwrap.model.text import integer_literal, unique_name
from cwrap.types.callbacks import CallbackType
from cwrap.types.number_literals import REAL_LITERAL

_FUNCTION_POINTER = "(*)"
_CAST = re.compile(
    r"(?:static_cast|reinterpret_cast|const_cast)\s*<(.+?)>\s*\(.*\)"  # static_cast<long>(x)
    r"|\(([\w\s:*]+|[\w\s:*]+\(\*\)\s*\([^()]*\))\)\s*[\w(&'\"].*",  # (long)x, or (int (*)(void*))f
    re.S,
)
_CONDITIONAL = re.compile(r"\(?[^?]+\?([^:]+):(.+?)\)?", re.S)
_MEASURE = re.compile(r"view_\w+\.(?:ndim|size|batch|ld|(?:shape|stride)\[[^]]+\])")
# The types of literals, and of the names that every wrapper has.
_EVIDENT = (
    (re.compile(f"{REAL_LITERAL}[fF]"), "float"),
    (re.compile(REAL_LITERAL), "double"),
    (re.compile(r"true|false"), "bool"),
    (re.compile(r"'(?:[^'\\]|\\.+)'"), "char"),
    (re.compile(r'"(?:[^"\\]|\\.)*"'), "const char*"),
    (re.compile(r'"(?:[^"\\]|\\.)*"\s*\[[^]]*\]'), "char"),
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
        if _FUNCTION_POINTER in self.type:
            return self.type.replace(_FUNCTION_POINTER, f"(*{self.name})", 1)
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
    if ctype.pointers and scalar.is_small_float:  # C has no halves, and takes their bits
        return replace(ctype, base=f"uint{max(scalar.bits, 8)}_t")
    return replace(ctype, base=COMPLEX_IN_C.get(scalar.dtype, scalar.cpp))


def _function_pointer(callback: CallbackType, convention: str) -> str:
    """The name of a callback's type need not exist in C, so it is spelled out."""
    parameters = [str(_in_c(ctype)) for ctype in callback.parameter_ctypes]
    result = str(_in_c(callback.result_ctype))
    if convention in FORTRAN_CONVENTIONS:
        parameters, result = list(map(_by_address, parameters)), _fortran_result(result, convention)
    return f"{result} (*)({', '.join(parameters) or 'void'})"


def _type_of_variable(binding: Binding, signature: Signature) -> str:
    """The C type of a parameter that gets the argument's own variable."""
    if binding.callback:
        return _function_pointer(binding.callback, signature.option.get(CONVENTION, "c"))
    if descriptor := binding.descriptor:
        return str(descriptor.passed_as) + "*" * bool(binding.listed)
    ctype = _in_c(binding.argument.ctype)
    if array := binding.supplied_array:  # C gets the address of the pointer
        base = array.pointee if array.element.is_packed else ctype.base
        return str(replace(ctype, base=base, pointers=ctype.pointers + binding.passing.by_address))
    if array := binding.item.array:
        if array.element.is_packed:  # C gets the bytes that hold the bits
            ctype = replace(ctype, base=array.pointee)
        if array.writable:  # a private copy is writable, whatever was declared
            ctype = replace(ctype, const=False)
    if binding.listed:  # the table is never read back, so C has no reason to write to its values
        ctype = replace(ctype, pointers=ctype.pointers + 1, const=ctype.const or not ctype.pointers)
    if ctype.pointers and not binding.passing.by_address and signature.option.get(CAST_CONST):
        ctype = replace(ctype, const=False)
    return str(ctype)


def _type_of_integer(text: str) -> str | None:
    """The type of an integer literal."""
    value = integer_literal(text)
    if value is None:
        return None
    suffix = text[len(text.rstrip("uUlL")) :].lower()
    limit = 2**32 if "u" in suffix else 2**31
    width = " ".join(["long"] * suffix.count("l")) or ("int" if -limit <= value < limit else "long long")
    return f"unsigned {width}" if "u" in suffix else width


def _type_of_expression(text: str, signature: Signature) -> str | None:
    """The C type of a `CONSTANT` or a `pass`, where its text shows it."""
    text = text.strip()
    if found := _type_of_integer(text) or next((name for pattern, name in _EVIDENT if pattern.fullmatch(text)), None):
        return found
    if cast := _CAST.fullmatch(text):
        return (cast[1] or cast[2]).strip()
    if binding := signature.binding_of(text.removeprefix("&")):
        is_address = text.startswith("&") and not binding.passing.by_address
        return _type_of_variable(binding, signature) + "*" * is_address
    if text in signature.shapes.variables.values():  # a dimension that is no argument
        return "int64_t"
    if conditional := _CONDITIONAL.fullmatch(text):
        branches = [_type_of_expression(branch, signature) for branch in conditional.groups()]
        return "double" if "double" in branches else branches[0] or branches[1] or f"typeof({conditional[1].strip()})"
    return None


def _type_of(argument: CallArgument, signature: Signature) -> str:
    if argument.binding:
        return _type_of_variable(argument.binding, signature)
    code, evident = argument.user_code, _type_of_expression(argument.user_code, signature)
    binding = _passed_binding(argument, signature)
    if binding is None:
        return evident or f"typeof({code})"
    if original := binding.argument.original_ctype:  # a plugin has changed what Python passes, as `if_true` does
        return str(_in_c(original)) if original.name != "bool" else evident or f"typeof({code})"
    # `{arg: long i, pass: arg_i + 1}` keeps its declared type. A cast, an address or a character says otherwise.
    if evident and (_CAST.fullmatch(code) or evident.endswith("*") or evident == "char"):
        return evident
    return _type_of_variable(binding, signature)


def _passed_binding(argument: CallArgument, signature: Signature) -> Binding | None:
    """The declared argument that C gets here, as it is or through `pass`. None for a CONSTANT."""
    bindings = signature.bindings.values()
    return argument.binding or next((binding for binding in bindings if binding.name == argument.label), None)


def _by_address(ctype: str) -> str:
    """How Fortran takes a value of this type. A LOGICAL is as wide as an int."""
    ctype = "int" if ctype == "bool" else ctype.replace("&", "*")
    return ctype if ctype.endswith("*") or _FUNCTION_POINTER in ctype else f"{ctype}*"


def _fortran_result(result: str, convention: str) -> str:
    if result == "bool":
        return "int"
    return "double" if (result, convention) == ("float", "f2c") else result


def _as_fortran(prototype: CPrototype, convention: str) -> CPrototype:
    """Fortran takes the address of each value, and after all the arguments, the length of each text."""
    parameters = []
    for parameter in prototype.parameters:
        block = re.sub(r"char\*+$", "char*", parameter.type)  # a list of text is one block of characters
        parameters.append(replace(parameter, type=_by_address(block)))
    texts = [parameter for parameter in parameters if parameter.type in ("char*", "const char*")]
    parameters += [CParameter(f"{text.name}_length", "size_t") for text in texts]
    result = _fortran_result(prototype.result, convention)
    if result in COMPLEX_IN_C.values() and convention != "fortran":  # it comes back through a hidden first argument
        name = unique_name("result", {parameter.name for parameter in parameters})
        return CPrototype(prototype.name, "void", (CParameter(name, f"{result}*"), *parameters))
    return CPrototype(prototype.name, result, tuple(parameters))


def prototype_of(signature: Signature) -> CPrototype:
    parameters: list[CParameter] = []
    declared = set(signature.bindings)
    for position, argument in enumerate(call_arguments(signature)):
        used = {parameter.name for parameter in parameters}
        binding = _passed_binding(argument, signature)
        name = unique_name(binding.argument.name, used) if binding else unique_name(f"arg{position}", used | declared)
        parameters.append(CParameter(name, _type_of(argument, signature)))
    result = str(_in_c(signature.c_result.ctype)) if signature.c_result else "void"
    prototype = CPrototype(signature.callees[0].strip(), result, tuple(parameters))
    convention = signature.option.get(CONVENTION)
    return _as_fortran(prototype, convention) if convention in FORTRAN_CONVENTIONS else prototype
