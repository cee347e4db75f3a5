"""Call: calls the function, in the way that its declaration asks for. With `values` or `cases`, there are several."""

from __future__ import annotations

from cwrap.analysis.invocation import Invocation
from cwrap.analysis.keys import CAST_CONST
from cwrap.lowering.calls.branches import chained
from cwrap.lowering.calls.c_call import call_c, result_cpp, result_declaration
from cwrap.lowering.calls.fortran import call_fortran
from cwrap.lowering.calls.prototypes import prototype_check
from cwrap.lowering.cuda.launcher_files import write_launcher_files
from cwrap.lowering.cuda.launchers import call_host_function, launch_kernels, needs_launcher
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.text import indent
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


def _call(wrapper: WrapperBuilder, invocation: Invocation, start: str) -> Statement:
    """`start` is what takes the result, such as `double result = `."""
    if invocation.convention in FORTRAN_CONVENTIONS:
        return call_fortran(wrapper, invocation, start)
    return (call_host_function if invocation.needs_nvcc else call_c)(wrapper, invocation, start)


def _calls(wrapper: WrapperBuilder) -> list[Statement]:
    """Where several branches give a result, they stand in a lambda, since its type may have no default value."""
    invocations = wrapper.invocations
    result = invocations[0].result
    declaration = result_declaration(wrapper) if result or invocations[0].is_plain else ""
    if len(invocations) == 1 or not declaration:
        return chained(wrapper, [_call(wrapper, invocation, declaration) for invocation in invocations])
    first, *others = chained(wrapper, [_call(wrapper, invocation, "return ") for invocation in invocations])
    opening = f"{declaration}[&]() -> {result_cpp(result)} {{" if result else f"{declaration}[&] {{"
    return [
        wrapper.statement(Stage.CALL, opening, needs=first.needs, runs_no_python=True),
        *(statement._replace(code=indent(statement.code)) for statement in (first, *others)),
        wrapper.statement(Stage.CALL, "}();", runs_no_python=True),
    ]


def _prototype_checks(wrapper: WrapperBuilder) -> list[Statement]:
    checks = [prototype_check(invocation, wrapper) for invocation in wrapper.invocations]
    statements = [wrapper.statement(Stage.RECHECK, check, runs_no_python=True) if check else None for check in checks]
    return chained(wrapper, statements)


def _lower(wrapper: WrapperBuilder) -> None:
    if not wrapper.invocations:
        return
    if needs_launcher(wrapper):
        wrapper.invocations = tuple(invocation._replace(needs_nvcc=True) for invocation in wrapper.invocations)
    first = wrapper.invocations[0]
    if first.launch and first.convention not in FORTRAN_CONVENTIONS:
        launch_kernels(wrapper)
        return
    for statement in (*_calls(wrapper), *(_prototype_checks(wrapper) if first.is_plain else ())):
        wrapper.body.add(statement)


CALL = Pass("Call", keys=(CAST_CONST,), lower=_lower, finish=write_launcher_files)
