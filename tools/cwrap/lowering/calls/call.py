"""Call: calls the function, in the way that its declaration asks for."""

from __future__ import annotations

from cwrap.analysis.keys import CAST_CONST
from cwrap.lowering.calls.c_call import call_c
from cwrap.lowering.calls.fortran import call_fortran
from cwrap.lowering.calls.prototypes import prototype_check
from cwrap.lowering.cuda.launcher_files import write_launcher_files
from cwrap.lowering.cuda.launchers import call_through_launcher, needs_launcher
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.tree.stages import Stage


def _lower(wrapper: WrapperBuilder) -> None:
    invocation = wrapper.invocation
    if invocation is None:
        return
    if needs_launcher(invocation, wrapper):
        invocation = wrapper.invocation = invocation._replace(needs_nvcc=True)
    if invocation.convention in FORTRAN_CONVENTIONS:
        call_fortran(wrapper, invocation)
    elif invocation.needs_nvcc:
        call_through_launcher(wrapper, invocation)
    else:
        call_c(wrapper, invocation)
        if check := prototype_check(invocation, wrapper):
            wrapper.add(Stage.RECHECK, check, runs_no_python=True)


CALL = Pass("Call", keys=(CAST_CONST,), lower=_lower, finish=write_launcher_files)
