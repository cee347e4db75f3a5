"""Prints the invocation."""

from __future__ import annotations

from cwrap.analysis.signature import Binding, CResult, Signature
from cwrap.model.nodes import Option
from cwrap.model.text import WRAPPER_LOCALS, wrapped
from cwrap.pipeline.invocation import Invocation, Passed
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.expressions import guarded, warn_of_bare_names


def callee_of(invocation: Invocation, signature: Signature) -> str:
    """A kernel may have the name of a local, such as `stack` or `arg_max`."""
    head = invocation.callee.partition("<")[0].strip()
    is_local = head == "real" or head in WRAPPER_LOCALS
    if head.startswith(("arg_", "view_")):  # unless that argument is what is to be called
        uncallable = filter(_is_data, signature.bindings.values())
        is_local = any(head in (each.variable, each.view) for each in uncallable)
    return f"::{invocation.callee}" if is_local else invocation.callee


def _argument(passed: Passed, invocation: Invocation, wrapper: Wrapper) -> str:
    binding = passed.binding
    if binding is None:
        warn_of_bare_names(passed.written, wrapper, passed.at)
        return guarded(passed.written, wrapper, passed.what)
    exact, respelled = binding.kind.passed(binding), binding.kind.respelled(binding)
    if respelled != exact and invocation.callee.rpartition("::")[2] in wrapper.ctx.c_names.function_templates:
        return exact  # the template deduces its types
    return respelled


def _is_data(binding: Binding) -> bool:
    """Whether C can do nothing with it but compute."""
    return bool(binding.array or binding.integer or binding.is_real)


def _result_type(result: CResult) -> str:
    return result.ctype.cpp if result.by_address else result.kind.cpp


class Call(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature, invocation, body = wrapper.signature, wrapper.invocation, wrapper.body
        if invocation is None:
            return
        start, end = f"{callee_of(invocation, signature)}(", ");"
        if signature.has_result:
            is_returned = any(each.binding is None for each in signature.results)
            is_used = is_returned or "result" in body.names_used(
                each for each in body.statements if each.stage > Stage.CALL
            )
            if result := invocation.result:
                if conversion := result.kind.received(is_returned):
                    start, end = f"{conversion}({start}", "));"
                start = f"{'' if is_used else '[[maybe_unused]] '}{_result_type(result)} result = {start}"
            elif is_used:
                start = f"auto result = {start}"
        arguments = [_argument(each, invocation, wrapper) for each in invocation.arguments]
        body.add(
            Stage.CALL,
            wrapped(start, arguments, end),
            invocation.at,
            runs_no_python=all(each.binding and _is_data(each.binding) for each in invocation.arguments),
            needs=[each.binding.variable for each in invocation.arguments if each.binding],
            written=", ".join([invocation.callee, *(each.written for each in invocation.arguments if each.written)]),
        )
