"""`convention: fortran`: the defaults that it changes, and its call."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Sequence

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVENTION, LAUNCH, LAYOUT, OUTPUT
from cwrap.model.errors import Error
from cwrap.model.location import located
from cwrap.model.nodes import Argument, Declaration, Module, Option
from cwrap.model.text import unshadowed, wrapped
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
    if shape and len(shape.dimensions) > 1 and argument.get(LAYOUT) is None and not argument.repeats:
        return argument.replace(layout="F")
    if argument.get(OUTPUT) and not ctype.pointers and not ctype.reference:  # as `integer info` is written
        return dataclasses.replace(argument, ctype=dataclasses.replace(ctype, pointers=1))
    return argument


def _with_defaults(option: Option) -> Option:
    if option.get(CONVENTION) != "fortran":
        return option
    cname = option.cname if option.get("cname") else located(f"{option.name}_", option.where("name"))
    return dataclasses.replace(option, cname=cname, arguments=tuple(map(_as_fortran_argument, option.arguments)))


class FortranDefaults(Plugin):
    keys = (CONVENTION,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        return with_each_option(declarations, _with_defaults)


def _refuse_logical(binding: Binding) -> None:
    element = binding.array.element if binding.array else binding.kind.number
    if element and element.kind == "bool" and (binding.array or binding.passing.by_address):
        message = f"a LOGICAL has four bytes, and the bool behind '{binding.name}' has one"
        raise Error(message, binding.argument.at, "declare it as `int`; for LOGICAL(1), as `int8_t`")


def _is_characters(binding: Binding) -> bool:
    return binding.array is not None and binding.argument.ctype.base == "char"


def _argument(passed: Passed, wrapper: Wrapper) -> str:
    binding = passed.binding
    if binding is None:
        return written_argument(passed, wrapper)
    _refuse_logical(binding)
    text = binding.kind.passed(binding)
    if _is_characters(binding):
        return f"cwrap::fortran::characters({text}, {binding.view}.size)"
    if binding.kind.cpp == "char" and binding.passing.by_address:
        return f"cwrap::fortran::characters({text}, 1)"
    is_reference = binding.argument.ctype.reference and not binding.argument.ctype.const
    return f"&{text}" if is_reference else text


def _result_type(invocation: Invocation) -> str:
    result = invocation.result
    if result is None:
        return ""
    if result.ctype.base == "char" or result.kind.array or result.by_address:
        hint = "pass it as an output; for a CHARACTER function, put that and its length first"
        raise Error(f"a Fortran function cannot return a '{result.ctype}'", result.at, hint)
    return f"<{result.kind.cpp}>"


def _routine(invocation: Invocation, wrapper: Wrapper, symbols: dict[str, None]) -> str:
    """The linker finds it by name, so that no header need declare it, and one that does may do so in any way."""
    callee = invocation.callee.strip()
    is_defined_here = re.search(rf"\b{re.escape(callee)}\s*\([^;{{}}()]*\)\s*\{{", wrapper.ctx.c_names.code)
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
        if invocation is None or invocation.convention != "fortran":
            return
        if invocation.needs_nvcc:
            at = option.where(LAUNCH if invocation.launch else CONVENTION)
            raise Error("device code cannot be called as Fortran", at, "write `convention: c`")
        wrapper.ctx.headers["cwrap/calls/fortran.h"] = None
        arguments = [
            _routine(invocation, wrapper, self._symbols),
            *(_argument(each, wrapper) for each in invocation.arguments),
        ]
        declaration = result_declaration(wrapper) if invocation.result else ""
        bindings = [each.binding for each in invocation.arguments if each.binding]
        lengths = [f"{each.view}.size" for each in bindings if _is_characters(each)]
        written = [invocation.callee, *lengths, *(each.written for each in invocation.arguments if each.written)]
        wrapper.body.add(
            Stage.CALL,
            wrapped(f"{declaration}cwrap::fortran::call{_result_type(invocation)}(", arguments, ");"),
            invocation.at,
            needs=[each.variable for each in bindings],
            written=", ".join(written),
        )
