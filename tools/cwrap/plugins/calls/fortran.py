"""`convention: fortran`: the defaults that it changes, and its call."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Sequence

from cwrap.analysis.binding import Binding, Passing, Role
from cwrap.analysis.keys import CONVENTION, LAUNCH, LAYOUT, LIST, OUTPUT, VALUE
from cwrap.model.errors import Error
from cwrap.model.location import located
from cwrap.model.nodes import Argument, Declaration, Module, Option
from cwrap.model.text import names_in, unshadowed, wrapped
from cwrap.pipeline.context import Context
from cwrap.pipeline.invocation import Invocation, Passed
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin, with_each_option
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.call import result_declaration, written_argument

FORTRAN_CONVENTIONS = ("fortran", "intel_fortran", "f2c")  # they differ only in how a function returns its result


def _as_fortran_argument(argument: Argument) -> Argument:
    shape, ctype = argument.shape, argument.ctype
    may_be_matrix = shape is not None and (shape.batched or len(shape.dimensions) > 1)
    if may_be_matrix and argument.get(LAYOUT) is None and not argument.repeats:
        return argument.replace(layout="F")
    if argument.get(OUTPUT) and not ctype.pointers and not ctype.reference:  # as `integer info` is written
        return dataclasses.replace(argument, ctype=dataclasses.replace(ctype, pointers=1))
    return argument


def _with_defaults(option: Option) -> Option:
    if option.get(CONVENTION) not in FORTRAN_CONVENTIONS:
        return option
    cname = option.cname if option.get("cname") else located(f"{option.name}_", option.where("name"))
    return dataclasses.replace(option, cname=cname, arguments=tuple(map(_as_fortran_argument, option.arguments)))


class FortranDefaults(Plugin):
    keys = (CONVENTION,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        return with_each_option(declarations, _with_defaults)


def _refuse_logical(binding: Binding) -> None:
    item = binding.item
    element = item.array.element if item.array else item.number
    if element and element.kind == "bool" and (binding.view or binding.passing.by_address):
        message = f"a LOGICAL has four bytes, and the bool behind '{binding.name}' has one"
        raise Error(message, binding.argument.at, "declare it as `int`; for LOGICAL(1), as `int8_t`")


def _is_text(binding: Binding) -> bool:
    return binding.argument.ctype.base == "char"


def _text_list(binding: Binding) -> str:
    """Fortran has no table of pointers to text: an array of CHARACTER is one block, and has one length."""
    if binding.item.array:
        hint = f"for an array of CHARACTER(*), list a `const char* {binding.name}`; to write to one, pass one `char[n]`"
        raise Error("a Fortran routine cannot take a list of `char` arrays", binding.argument.where(LIST), hint)
    if binding.item.cpp == "char":
        return f"cwrap::fortran::characters({binding.variable}, 1)"
    view = binding.view
    return f"cwrap::fortran::PaddedBlock(call, {view}.parameter, {binding.variable}, {view}.size).characters()"


def _is_only_written(binding: Binding, option: Option) -> bool:
    """Whether it is an output that gets no first value, neither from `value` nor from a hook."""
    is_in_hook = binding.variable in names_in(option.get("before_call") or "")
    return binding.role is Role.OUTPUT and binding.argument.get(VALUE) is None and not is_in_hook


def _address_argument(binding: Binding, address: str, option: Option) -> str:
    """One value that the routine may change."""
    if binding.kind.cpp == "char":
        return f"cwrap::fortran::characters({address}, 1)"
    is_integer = binding.integer or (binding.kind.travel and binding.kind.travel.form == "enum")
    function = "integer_output" if _is_only_written(binding, option) else "integer"
    return f'cwrap::fortran::{function}({address}, "{binding.name}")' if is_integer else address


def _written_argument(passed: Passed, wrapper: Wrapper) -> tuple[str, Binding | None]:
    text = written_argument(passed, wrapper)
    for binding in wrapper.signature.bindings.values():
        if passed.written.replace(" ", "") == f"&{binding.variable}" and not binding.view:
            _refuse_logical(binding._replace(passing=Passing(by_address=True)))
            return _address_argument(binding, text, wrapper.signature.option), binding
    array = next((array for array in wrapper.signature.arrays if array.name == passed.what), None)
    if array is None or not _is_text(array):
        return text, None
    return f"cwrap::fortran::rest_of({array.variable}, {array.view}.size, {text})", array


def _variable_argument(binding: Binding, option: Option) -> str:
    _refuse_logical(binding)
    ctype, text = binding.argument.ctype, binding.kind.passed(binding)
    if _is_text(binding) and binding.kind.listed:
        return _text_list(binding)
    if _is_text(binding) and binding.array:
        return f"cwrap::fortran::characters({text}, {binding.view}.size)"
    if ctype.reference and not ctype.const:
        return _address_argument(binding, f"&{text}", option)
    return _address_argument(binding, text, option) if binding.passing.by_address else text


def _argument(passed: Passed, wrapper: Wrapper) -> tuple[str, Binding | None]:
    """Its C++, and the binding whose variables that names."""
    if passed.binding is None:
        return _written_argument(passed, wrapper)
    return _variable_argument(passed.binding, wrapper.signature.option), passed.binding


def _template_arguments(invocation: Invocation) -> str:
    result = invocation.result
    if result is None:
        return ""
    if result.ctype.base == "char" or result.kind.array or result.by_address:
        hint = "pass it as an output; for a CHARACTER function, put that and its length first"
        raise Error(f"a Fortran function cannot return a '{result.ctype}'", result.at, hint)
    if invocation.convention == "fortran":
        return f"<{result.kind.cpp}>"
    return f"<{result.kind.cpp}, cwrap::fortran::Convention::{invocation.convention}>"


def _routine(invocation: Invocation, wrapper: Wrapper, symbols: dict[str, None]) -> str:
    """The linker finds it by name, so that no header need declare it, and one that does may do so in any way."""
    callee = invocation.callee.strip()
    parameters = r"(?:[^;{}()]|\([^;{}()]*\))*"  # a function pointer has brackets of its own
    is_defined_here = re.search(rf"\b{re.escape(callee)}\s*\({parameters}\)\s*\{{", wrapper.ctx.c_names.code)
    if is_defined_here or "::" in callee or "<" in callee:
        return unshadowed(callee)
    symbols[callee] = None
    name = "cwrap_" + re.sub(r"\W", "_", callee)
    wrapper.body.add(Stage.PREPARE, f"CWRAP_SYMBOL({name}, {callee});", invocation.at, located=True)
    return name


class FortranCall(Plugin):
    def __init__(self) -> None:
        self._symbols: dict[str, None] = {}

    def process_module(self, module: Module, out: Output) -> None:
        out.prototypes += [f"CWRAP_ANNOUNCE_SYMBOL({each})" for each in self._symbols]

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        invocation = wrapper.invocation
        if invocation is None or invocation.convention not in FORTRAN_CONVENTIONS:
            return
        if invocation.needs_nvcc:
            at = option.where(LAUNCH if invocation.launch else CONVENTION)
            raise Error("device code cannot be called as Fortran", at, "write `convention: c`")
        wrapper.ctx.headers["cwrap/calls/fortran.h"] = None
        routine = _routine(invocation, wrapper, self._symbols)
        printed = [_argument(passed, wrapper) for passed in invocation.arguments]
        arguments = ["call", routine, *(text for text, _ in printed)]
        declaration = result_declaration(wrapper) if invocation.result else ""
        bindings = [binding for _, binding in printed if binding]
        lengths = [f"{binding.view}.size" for binding in bindings if binding.view and _is_text(binding)]
        written = [invocation.callee, *lengths, *(each.written for each in invocation.arguments if each.written)]
        wrapper.body.add(
            Stage.CALL,
            wrapped(f"{declaration}cwrap::fortran::call{_template_arguments(invocation)}(", arguments, ");"),
            invocation.at,
            needs=[each.variable for each in bindings],
            written=", ".join(written),
        )
