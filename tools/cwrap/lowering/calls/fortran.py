"""`convention: fortran`: the defaults that it changes, and the call of a Fortran routine.

Fortran takes every argument by address, and the length of each text after all the others. The runtime's
`cwrap::fortran::call` does both, from the types of its arguments. What it cannot tell from a type is wrapped here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.invocation import CallArgument, Invocation
from cwrap.analysis.keys import CONVENTION, LAUNCH, LAYOUT, LIKE, LIST, OUTPUT, VALUE
from cwrap.lowering.arrays.recheck import named_by_hooks
from cwrap.lowering.calls.c_call import user_argument
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.passes import Pass, with_each_option
from cwrap.lowering.variables import passed
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.location import located
from cwrap.model.nodes import Argument, Declaration, Option
from cwrap.model.text import unshadowed, wrapped
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


def _as_fortran_argument(argument: Argument) -> Argument:
    shape, ctype = argument.shape, argument.ctype
    may_be_matrix = shape is not None and (shape.batched or len(shape.dimensions) > 1)
    if may_be_matrix and argument.get(LAYOUT) is None and argument.get(LIKE) is None and not argument.repeats:
        return argument.replace(layout="F")
    is_by_value = not ctype.pointers and not ctype.reference
    if argument.get(OUTPUT) and is_by_value and not argument.parent:  # written as in Fortran: `int info`
        return replace(argument, ctype=replace(ctype, pointers=1))
    return argument


def _with_fortran_defaults(option: Option) -> Option:
    if option.get(CONVENTION) not in FORTRAN_CONVENTIONS:
        return option
    cname = option.cname if option.get("cname") else located(f"{option.name}_", option.where("name"))
    return replace(option, cname=cname, arguments=tuple(map(_as_fortran_argument, option.arguments)))


def _rewrite(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    return with_each_option(declarations, _with_fortran_defaults)


FORTRAN_DEFAULTS = Pass("FortranDefaults", keys=(CONVENTION,), rewrite=_rewrite)


def _refuse_bool(binding: Binding) -> None:
    """For an argument whose own memory Fortran gets. A bool that is passed by value is widened, and is fine."""
    item = binding.item
    element = item.array.element if item.array else item.number
    if element and element.kind == "bool":
        message = f"a LOGICAL has four bytes, and the bool behind '{binding.name}' has one"
        raise Error(message, binding.argument.at, "declare it as `int`; for LOGICAL(1), as `int8_t`")


def _is_text(binding: Binding) -> bool:
    return binding.argument.ctype.base == "char"


def _text_list(binding: Binding) -> str:
    """Fortran has no table of pointers to text. Its array of CHARACTER is one block, padded with blanks."""
    if binding.item.array:
        hint = f"for an array of CHARACTER(*), list a `const char* {binding.name}`; to write to one, pass one `char[n]`"
        raise Error("a Fortran routine cannot take a list of `char` arrays", binding.argument.where(LIST), hint)
    if binding.item.type.cpp == "char":
        return f"cwrap::fortran::characters({binding.variable}, 1)"
    view = binding.view
    return f"cwrap::fortran::PaddedBlock(call, {view}.parameter, {binding.variable}, {view}.size).characters()"


def _changeable_value(binding: Binding, address: str, wrapper: WrapperBuilder) -> str:
    """One value that the routine may change. An integer gets a wider cell, in case the library's are 8 bytes."""
    if binding.type.cpp == "char":
        return f"cwrap::fortran::characters({address}, 1)"
    if not binding.integer and not binding.enum:
        return address
    has_first_value = binding.role is not Role.OUTPUT or binding.argument.get(VALUE) is not None or binding.inferred
    may_be_set = has_first_value or binding.variable in named_by_hooks(wrapper)
    return f'cwrap::fortran::{"integer" if may_be_set else "integer_output"}({address}, "{binding.name}")'


def _user_argument(argument: CallArgument, wrapper: WrapperBuilder) -> tuple[str, Binding | None]:
    text, signature = user_argument(argument, wrapper), wrapper.signature
    compact = argument.user_code.replace(" ", "")
    binding = signature.binding_of(compact[1:]) if compact.startswith("&") else None
    if binding and not binding.view:
        _refuse_bool(binding)
        return _changeable_value(binding, text, wrapper), binding
    array = next((array for array in signature.arrays if array.name == argument.label), None)
    if array is None or not _is_text(array):
        return text, None
    # `pass: arg_s + 2` points into a text, and Fortran must be told how much of it is left.
    return f"cwrap::fortran::rest_of({array.variable}, {array.view}.size, {text})", array


def _variable_argument(binding: Binding, wrapper: WrapperBuilder) -> str:
    if binding.view or binding.passing.by_address:
        _refuse_bool(binding)
    ctype, text = binding.argument.ctype, passed(binding)
    if binding.descriptor:
        return text
    if _is_text(binding) and binding.listed:
        return _text_list(binding)
    if _is_text(binding) and binding.array:
        return f"cwrap::fortran::characters({text}, {binding.view}.size)"
    if ctype.reference and not ctype.const:
        return _changeable_value(binding, f"&{text}", wrapper)
    return _changeable_value(binding, text, wrapper) if binding.passing.by_address else text


def _argument(argument: CallArgument, wrapper: WrapperBuilder) -> tuple[str, Binding | None]:
    """Its C++, and the binding whose variables that C++ names."""
    if argument.binding is None:
        return _user_argument(argument, wrapper)
    return _variable_argument(argument.binding, wrapper), argument.binding


def _template_arguments(invocation: Invocation) -> str:
    """They tell the runtime what the routine returns, and how."""
    result = invocation.result
    if result is None:
        return ""
    if result.ctype.base == "char" or result.array or result.by_address:
        hint = "pass it as an output; for a CHARACTER function, put that and its length first"
        raise Error(f"a Fortran function cannot return a '{result.ctype}'", result.at, hint)
    if invocation.convention == "fortran":
        return f"<{result.type.cpp}>"
    return f"<{result.type.cpp}, cwrap::fortran::Convention::{invocation.convention}>"


def _routine(invocation: Invocation, wrapper: WrapperBuilder) -> str:
    """A C++ name for the routine. The linker finds it, so no header need declare it, and one may do so in any way."""
    callee = invocation.callee.strip()
    parameters = r"(?:[^;{}()]|\([^;{}()]*\))*"  # a function pointer has brackets of its own
    is_defined_here = re.search(rf"\b{re.escape(callee)}\s*\({parameters}\)\s*\{{", wrapper.ctx.c_names.code)
    if is_defined_here or "::" in callee or "<" in callee:
        return unshadowed(callee)
    name = "cwrap_" + re.sub(r"\W", "_", callee)
    wrapper.ctx.require_prototype(f"CWRAP_ANNOUNCE_SYMBOL({callee})")
    if not wrapper.declares(name):  # two branches may call it
        code = f"CWRAP_SYMBOL({name}, {callee});"
        wrapper.add(Stage.PREPARE, code, invocation.at, blames_declaration=True, declares=(name,))
    return name


def call_fortran(wrapper: WrapperBuilder, invocation: Invocation, taking_result: str) -> Statement:
    if invocation.needs_nvcc:
        at = wrapper.option.where(LAUNCH if invocation.launch else CONVENTION)
        raise Error("device code cannot be called as Fortran", at, "write `convention: c`")
    wrapper.ctx.require_header("cwrap/calls/fortran.h")
    routine = _routine(invocation, wrapper)
    printed = [_argument(argument, wrapper) for argument in invocation.arguments]
    bindings = [binding for _, binding in printed if binding]
    start = f"{taking_result}cwrap::fortran::call{_template_arguments(invocation)}("
    # Naming these as user code lets the check of lengths see that the routine is told them.
    lengths = [f"{binding.view}.size" for binding in bindings if binding.view and _is_text(binding)]
    return wrapper.statement(
        Stage.CALL,
        wrapped(start, ["call", routine, *(text for text, _ in printed)], ");"),
        invocation.at,
        needs=[binding.variable for binding in bindings],
        user_code=", ".join([invocation.callee, *lengths, *invocation.user_code]),
    )
