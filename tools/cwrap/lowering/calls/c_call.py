"""The call of a C or C++ function, and the pieces that other ways of calling share with it."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.invocation import CallArgument, Invocation
from cwrap.analysis.keys import CAST_CONST
from cwrap.analysis.signature import CResult, Signature
from cwrap.lowering.expressions import check_bare_names, guarded
from cwrap.lowering.user_code import check_comments
from cwrap.lowering.variables import passed
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.scalars import with_parts
from cwrap.model.text import GPU_LOCALS, WRAPPER_LOCALS, wrapped
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage
from cwrap.types.library_floats import LibraryFloatType

_LOOP_PREFIXES = ("each_", "all_", "out_", "once_")  # of the locals of a loop


def _is_data(binding: Binding) -> bool:
    """Whether it is a number or an array, which nobody can call and which cannot lead to Python code."""
    return bool(binding.array or binding.integer or binding.is_real)


def callee_of(invocation: Invocation, signature: Signature) -> str:
    """The callee, with `::` before it if a local would hide it. A kernel may well be named `stack` or `arg_max`."""
    name = invocation.callee.partition("<")[0].strip()
    if name.startswith(("arg_", "view_")):  # that may also be an argument which is meant to be called
        data = filter(_is_data, signature.bindings.values())
        is_hidden = any(name in (binding.variable, binding.view) for binding in data)
    else:
        is_hidden = (
            name in with_parts(signature.option.named_dtypes)
            or name in WRAPPER_LOCALS
            or (signature.runs_on_gpu and name in GPU_LOCALS)
            or (signature.loop is not None and (name == "loop" or name.startswith(_LOOP_PREFIXES)))
        )
    return f"::{invocation.callee}" if is_hidden else invocation.callee


def user_argument(argument: CallArgument, wrapper: WrapperBuilder) -> str:
    """The C++ of a `CONSTANT` or a `pass`, checked."""
    check_bare_names(argument.user_code, wrapper, argument.at)
    check_comments(argument.user_code, f"{argument.user_code})", argument.at)
    return guarded(argument.user_code, wrapper, argument.label)


def deduces_types(invocation: Invocation, wrapper: WrapperBuilder) -> bool:
    """Whether the callee is a template, which must get each argument in exactly its declared type."""
    return invocation.callee.rpartition("::")[2] in wrapper.ctx.c_names.function_templates


def exact_argument(binding: Binding, signature: Signature) -> str:
    """An argument in its declared type, less `const` if the function has `cast_const`."""
    ctype = binding.argument.ctype
    is_own_pointer = not binding.passing.by_address and not binding.descriptor
    if ctype.const and ctype.pointers and is_own_pointer and signature.option.get(CAST_CONST):
        return f"cwrap::without_const({passed(binding)})"
    return passed(binding)


def argument_text(argument: CallArgument, invocation: Invocation, wrapper: WrapperBuilder) -> str:
    binding = argument.binding
    if binding is None:
        return user_argument(argument, wrapper)
    exact, by_address = exact_argument(binding, wrapper.signature), binding.passing.by_address
    if binding.descriptor or (binding.callback and not binding.is_given):  # both already have C's own types
        return exact
    adapted = binding.type.respell(exact, by_address)
    is_our_half = binding.number and binding.number.is_small_float and not isinstance(binding.type, LibraryFloatType)
    if is_our_half and wrapper.signature.runs_on_gpu and not by_address:
        adapted = f"float({binding.variable})"  # CUDA's own half types convert from a float, and do so exactly
    return exact if adapted != exact and deduces_types(invocation, wrapper) else adapted


def result_cpp(result: CResult) -> str:
    """The type of the variable `result`."""
    return result.ctype.cpp if result.by_address else result.type.cpp


def _returns_c_result(signature: Signature) -> bool:
    return any(result.binding is None for result in signature.results)


def around_arguments(invocation: Invocation, signature: Signature) -> tuple[str, str]:
    """The text before and after the call's arguments. It converts C's result to the declared type."""
    start = f"{callee_of(invocation, signature)}("
    if signature.runs_on_gpu and not signature.has_result:
        return start, "), cwrap::cuda::check_if_status(call);"  # an overloaded comma sees an undeclared cudaError_t
    conversion = invocation.result.type.result_conversion(_returns_c_result(signature)) if invocation.result else ""
    return (f"{conversion}({start}", "));") if conversion else (start, ");")


def result_declaration(wrapper: WrapperBuilder) -> str:
    """What the statement of the call starts with, such as `double result = `."""
    signature = wrapper.signature
    if not signature.has_result:
        return ""
    after_call = (statement for statement in wrapper.body if statement.stage > Stage.CALL)
    is_used = _returns_c_result(signature) or "result" in names_used(after_call)
    if signature.c_result:
        return f"{'' if is_used else '[[maybe_unused]] '}{result_cpp(signature.c_result)} result = "
    return "auto result = " if is_used else ""


def _cannot_lead_to_python(argument: CallArgument) -> bool:
    return argument.binding is not None and (_is_data(argument.binding) or argument.binding.role is Role.FILLED)


def call_c(wrapper: WrapperBuilder, invocation: Invocation, taking_result: str) -> Statement:
    start, end = around_arguments(invocation, wrapper.signature)
    arguments = [argument_text(argument, invocation, wrapper) for argument in invocation.arguments]
    return wrapper.statement(
        Stage.CALL,
        wrapped(taking_result + start, arguments, end),
        invocation.at,
        runs_no_python=all(map(_cannot_lead_to_python, (*invocation.arguments, *invocation.fields))),
        needs=[binding.variable for binding in invocation.bindings],
        user_code=", ".join([invocation.callee, *invocation.user_code]),
    )
