"""`callback` under `types:`. A Python callable becomes a C function pointer.

C is given a lambda without captures, the *trampoline*. It packs C's arguments, calls Python and reads the result. To
find its callable, it uses the `void*` that C hands back, the *userdata*.
lowering/objects/callbacks.py puts the trampoline into a wrapper.
"""

from __future__ import annotations

import re
from collections.abc import Hashable

from cwrap.model.ctype import CType, Declarator, parse_type
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import FORTRAN_CONVENTIONS, Code, Key
from cwrap.model.nodes import TypeEntry
from cwrap.model.shapes import Name
from cwrap.model.text import indent, with_variables, wrapped
from cwrap.types.base import NULL_DEFAULT, DefaultValue, ValueType, is_null_word
from cwrap.types.callback_parameters import ParameterReader, parse_parameter, variable_of
from cwrap.types.handles import HandleType
from cwrap.types.table import Family, TypeTable

CALLBACK = Key("callback", on="type", type=Code, doc="The C signature of a callback: `double(double x, void* data)`.")
USERDATA = Key(
    "userdata",
    on="type",
    type=str,
    doc="The callback's parameter through which C passes its context, or a C++ expression that gets it from them.",
)
ON_ERROR = Key(
    "on_error",
    on="type",
    type=Code,
    doc="What C gets once the callback has raised. Default: zero. In a `void` one, an expression that tells C so.",
)
_SIGNATURE = re.compile(r"(?P<result>[^()]+?)(?:\(\s*\*\s*\w*\s*\))?\s*\((?P<parameters>.*)\)", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^\[<]*[\]>])")


def _userdata(entry: TypeEntry, parameters: list[Declarator], variables: dict[str, str]) -> str | None:
    """C++ for the userdata inside the trampoline, or None if C passes none."""
    text = entry.get(USERDATA)
    if not text:
        return None
    if not text.isidentifier():
        return with_variables(text, variables)
    if not any(parameter.name == text and parameter.ctype.base == "void" for parameter in parameters):
        raise Error(f"the callback has no `void* {text}`", entry.where(USERDATA), suggest_or_list(text, variables))
    return variables[text]


def _check_result(result: ValueType, ctype: CType, convention: str) -> None:
    if isinstance(result, HandleType) or (result.can_be_null and (ctype.pointers or result.points_to_host)):
        raise Error(f"a callback cannot return a '{ctype}'", hint="nothing would keep the memory alive")
    if result.points_to_host:
        hint = "nothing would keep the text alive: leave that field out of `struct`, or make it a `char` array"
        raise Error(f"a callback cannot return a '{ctype}', which points to text", hint=hint)
    is_complex = result.number is not None and result.number.kind == "complex"
    if convention in FORTRAN_CONVENTIONS and (ctype.base == "char" or (is_complex and convention != "fortran")):
        hint = f"it comes back through a hidden first argument: write `void({ctype} result[1], ...)`"
        raise Error(f"under `convention: {convention}`, a callback cannot return a '{ctype}'", hint=hint)


def _returned(result: ValueType, convention: str) -> str:
    """C++ for what the trampoline returns."""
    if convention in FORTRAN_CONVENTIONS and result.number:
        if result.number.is_whole:
            return "int64_t(result)"  # which is right for an INTEGER or a LOGICAL of any size
        if convention == "f2c" and result.number.dtype == "float32":
            return "double(result)"
    return "result"


class CallbackType(ValueType):
    headers = ("cwrap/python/callbacks/callbacks.h",)
    holds_python_object = True
    can_be_null = True

    def __init__(self, entry: TypeEntry, types: TypeTable, convention: str = "c") -> None:
        """Python sees the same callable under each `convention`, but Fortran passes the arguments by address."""
        self.entry, self.cpp, self._convention = entry, entry.ctype.name, convention
        signature = _SIGNATURE.fullmatch(entry.get(CALLBACK).strip())
        if not signature:
            raise Error("this is not a C signature", hint="write `double(double x, void* data)`")
        listed = signature["parameters"]
        texts = [] if listed.strip() in ("", "void") else _TOP_LEVEL_COMMA.split(listed)
        declarators = [
            declarator._replace(name=declarator.name or str(position))
            for position, declarator in enumerate(map(parse_parameter, texts))
        ]
        self._variables = {declarator.name: variable_of(declarator) for declarator in declarators}
        self.userdata = _userdata(entry, declarators, self._variables)

        sizes = [size for declarator in declarators if declarator.shape for size in declarator.shape.dimensions]
        hidden = {size.name for size in sizes if isinstance(size, Name)} | {entry.get(USERDATA, "")}
        reader = ParameterReader(declarators, hidden, convention in FORTRAN_CONVENTIONS, entry.at, types)
        self.parameters = [reader.describe(*pair) for pair in zip(declarators, texts, strict=True)]

        result = parse_type(signature["result"])
        self.result = None if result.name == "void" else types.require(result, entry.at)
        if self.result:
            _check_result(self.result, result, convention)
        self._on_error = entry.get(ON_ERROR, "").strip()
        self.result_ctype, self.parameter_ctypes = result, [declarator.ctype for declarator in declarators]
        self._has_complex = any("complex" in ctype.base.lower() for ctype in (result, *self.parameter_ctypes))

    @property
    def user_code_in_read(self) -> str:
        return "\n".join([self._on_error, self.result.user_code_in_read]).strip() if self.result else ""

    @property
    def other_user_code(self) -> str:
        of_parameters = (parameter.user_code for parameter in self.parameters)
        return "\n".join([self.entry.get(CALLBACK), self.userdata or "", self._on_error, *of_parameters])

    @property
    def annotation(self) -> str:
        shown = ", ".join(parameter.annotation for parameter in self.parameters if parameter.pack)
        return f"collections.abc.Callable[[{shown}], {self.result.annotation if self.result else 'object'}]"

    @property
    def summary(self) -> str:
        return "Callable"

    @property
    def identity(self) -> Hashable:
        return "callable"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || PyCallable_Check(call.object({slot})))"

    def default(self, text: str) -> DefaultValue:
        if super().default(text) is not NULL_DEFAULT:
            raise Error("a callback can only default to None", hint="write `default: NULL`")
        return NULL_DEFAULT

    def convert(self, value: str, name: str) -> str:
        return "nullptr" if is_null_word(value) or value == "0" else value

    def respell(self, passed: str, is_address: bool) -> str:
        return f"cwrap::respell_function({passed})" if self._has_complex else passed

    def trampoline(self, start: str, invoke: str, end: str, first_parameters: tuple[str, ...] = ()) -> str:
        """The lambda that C calls, between `start` and `end`. `invoke` begins the runtime's call that runs Python."""
        parameters = [*first_parameters, *(parameter.declaration for parameter in self.parameters)]
        return "\n".join([wrapped(f"{start}[](", parameters, ") {"), *map(indent, self._body(invoke)), f"}}{end}"])

    def _body(self, invoke: str) -> list[str]:
        packed = [parameter.pack for parameter in self.parameters if parameter.pack]
        statements = list(dict.fromkeys(parameter.before for parameter in self.parameters))
        statements.append(wrapped("call.run({", packed, "});", margin=4))
        if self.result:
            statements.append(f"result = {self.result.read('0')};")
        statements += [parameter.after for parameter in self.parameters]
        lines = [f"{invoke}, [&](cwrap::Invocation& call) {{", *map(indent, filter(None, statements)), "});"]
        if self.result:
            initial = f" = {self._on_error}" if self._on_error else "{}"  # which C gets if Python raises
            return [
                f"{self.result.cpp} result{initial};",
                *lines,
                f"return {_returned(self.result, self._convention)};",
            ]
        if self._on_error:
            tell_c = f"if (!has_run) (void)({with_variables(self._on_error, self._variables)});"
            return [f"bool has_run = {lines[0]}", *lines[1:], tell_c]
        return lines


def _resolve(ctype: CType, types: TypeTable) -> ValueType | None:
    entry = types.entry_for(ctype)
    if entry is None or entry.get(CALLBACK) is None:
        return None
    with located_at(entry.where(CALLBACK)):
        return CallbackType(entry, types)


FAMILY = Family("Callbacks", _resolve, keys=(CALLBACK, USERDATA, ON_ERROR))
