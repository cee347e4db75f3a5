"""Prints the invocation."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import CResult, Signature
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.text import GPU_LOCALS, WRAPPER_LOCALS, wrapped
from cwrap.pipeline.body import check_comments
from cwrap.pipeline.invocation import Invocation, Passed
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import check_bare_names, guarded

CAST_CONST = Key(
    "cast_const",
    on="function",
    type=bool,
    doc="What is declared `const` may go to a parameter that C forgot to mark so.",
)


def callee_of(invocation: Invocation, signature: Signature) -> str:
    """A kernel may have the name of a local, such as `stack` or `arg_max`."""
    head = invocation.callee.partition("<")[0].strip()
    is_local = head == "real" or head in WRAPPER_LOCALS or (signature.runs_on_gpu and head in GPU_LOCALS)
    is_local |= signature.loop is not None and (head == "loop" or head.startswith(("each_", "all_", "out_", "once_")))
    if head.startswith(("arg_", "view_")):  # unless that argument is what is to be called
        uncallable = filter(_is_data, signature.bindings.values())
        is_local = any(head in (each.variable, each.view) for each in uncallable)
    return f"::{invocation.callee}" if is_local else invocation.callee


def written_argument(passed: Passed, wrapper: Wrapper) -> str:
    check_bare_names(passed.written, wrapper, passed.at)
    check_comments(passed.written, f"{passed.written})", passed.at)
    return guarded(passed.written, wrapper, passed.what)


def deduces_types(invocation: Invocation, wrapper: Wrapper) -> bool:
    return invocation.callee.rpartition("::")[2] in wrapper.ctx.c_names.function_templates


def argument_text(passed: Passed, invocation: Invocation, wrapper: Wrapper) -> str:
    binding = passed.binding
    if binding is None:
        return written_argument(passed, wrapper)
    is_half = binding.kind.number is not None and binding.kind.number.is_small_float
    if (
        is_half
        and wrapper.signature.runs_on_gpu
        and not binding.passing.by_address
        and not deduces_types(invocation, wrapper)
    ):
        return f"float({binding.variable})"  # from which CUDA's own halves are made exactly
    ctype = binding.argument.ctype
    if ctype.const and ctype.pointers and not binding.passing.by_address and wrapper.signature.option.get(CAST_CONST):
        binding = binding._replace(variable=f"cwrap::without_const({binding.variable})")
    exact, respelled = binding.kind.passed(binding), binding.kind.respelled(binding)
    return exact if respelled != exact and deduces_types(invocation, wrapper) else respelled


def _is_data(binding: Binding) -> bool:
    """Whether C can do nothing with it but compute."""
    return bool(binding.array or binding.integer or binding.is_real)


def result_type(result: CResult) -> str:
    return result.ctype.cpp if result.by_address else result.kind.cpp


def _is_returned(signature: Signature) -> bool:
    return any(each.binding is None for each in signature.results)


def around_arguments(invocation: Invocation, signature: Signature) -> tuple[str, str]:
    """The text before and after the arguments of the call, which gives the declared type."""
    start = f"{callee_of(invocation, signature)}("
    if signature.runs_on_gpu and not signature.has_result:
        return start, "), cwrap::cuda::check_if_status(call);"
    conversion = invocation.result.kind.received(_is_returned(signature)) if invocation.result else ""
    return (f"{conversion}({start}", "));") if conversion else (start, ");")


def result_declaration(wrapper: Wrapper) -> str:
    """What the statement of the call starts with."""
    signature, body = wrapper.signature, wrapper.body
    if not signature.has_result:
        return ""
    after_call = (each for each in body.statements if each.stage > Stage.CALL)
    is_used = _is_returned(signature) or "result" in body.names_used(after_call)
    if signature.c_result:
        return f"{'' if is_used else '[[maybe_unused]] '}{result_type(signature.c_result)} result = "
    return "auto result = " if is_used else ""


class Call(Plugin):
    keys = (CAST_CONST,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        invocation = wrapper.invocation
        if invocation is None or not invocation.is_plain:
            return
        start, end = around_arguments(invocation, wrapper.signature)
        arguments = [argument_text(each, invocation, wrapper) for each in invocation.arguments]
        wrapper.body.add(
            Stage.CALL,
            wrapped(result_declaration(wrapper) + start, arguments, end),
            invocation.at,
            runs_no_python=all(each.binding and _is_data(each.binding) for each in invocation.arguments),
            needs=[each.binding.variable for each in invocation.arguments if each.binding],
            written=", ".join([invocation.callee, *(each.written for each in invocation.arguments if each.written)]),
        )
