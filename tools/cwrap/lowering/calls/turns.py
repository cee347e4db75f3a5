"""Turns: makes the calls into a module take turns, unless `release_gil` says that they may overlap.

C is not assumed to be thread-safe. The *turn* is a lock that each module has. A wrapper holds it from before the first
C that it may run, which can be a hook or a default, until it has read C's results.
"""

from __future__ import annotations

import re

from cwrap.analysis.composites import frees_descriptors, init_of, is_struct_to_fill
from cwrap.analysis.keys import CONVENTION
from cwrap.lowering.calls.gil import MAY_OVERLAP, RELEASE_GIL, awaits_callbacks, release_of, values_of
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.printing import BUILT_IN_FUNCTIONS, calls_c
from cwrap.tree.stages import Stage
from cwrap.types.base import FilledType

_CALLED = re.compile(r"(\w+)\s*\(")
_MODULE_TURN = "cwrap/python/threads/module_turn.h"


def _runs_c_while_unpacking(wrapper: WrapperBuilder) -> bool:
    defaults = (binding.default for binding in wrapper.signature.bindings.values())
    computed = " ".join(default.text for default in defaults if default and default.literal is None)
    has_hook = any(statement.stage is Stage.BEFORE_ARG_ASSIGN for statement in wrapper.body)
    has_init = any(map(init_of, filter(is_struct_to_fill, wrapper.signature.bindings.values())))  # defaults may need it
    return has_hook or has_init or any(name not in BUILT_IN_FUNCTIONS for name in _CALLED.findall(computed))


def _runs_c_before_the_call(wrapper: WrapperBuilder) -> bool:
    sizes = (size for value in values_of(wrapper.signature) if value.array for size in value.array.shape.dimensions)
    has_hook = any(statement.needs_gil and statement.stage < Stage.CALL for statement in wrapper.body)
    return has_hook or any(map(calls_c, sizes)) or _runs_c_while_unpacking(wrapper)


def _is_gil_enough(wrapper: WrapperBuilder) -> bool:
    """Whether the GIL alone keeps other calls out, which makes the shortest calls cheaper.

    It does if the wrapper keeps the GIL, runs no C but the call, and reads nothing that C has left behind.
    """
    signature, ctx = wrapper.signature, wrapper.ctx
    if not ctx.has_python or release_of(wrapper) or signature.loop or signature.runs_on_gpu:
        return False
    with_user_code = (statement for statement in wrapper.body if statement.user_code and not statement.runs_no_python)
    if any(statement.stage not in (Stage.UNPACK, Stage.ASSEMBLE) for statement in with_user_code):
        return False
    if frees_descriptors(signature):  # that happens after Python has made the results
        return False
    if ctx.stores_callbacks or (signature.c_result and not signature.c_result.number):
        return False
    is_data = all(value.number or value.array or isinstance(value.type, FilledType) for value in values_of(signature))
    return is_data and not _runs_c_before_the_call(wrapper)


def _declare_lock(wrapper: WrapperBuilder, stage: Stage, class_name: str, wanted: str, arguments: list[str]) -> str:
    """Returns the name of the lock's variable."""
    name, initialiser = wrapper.fresh(wanted), f"({', '.join(arguments)})" if arguments else ""
    wrapper.add(stage, f"cwrap::{class_name} {name}{initialiser};")
    return name


def _keep_others_out_of_fortran(wrapper: WrapperBuilder, stage: Stage, arguments: list[str]) -> None:
    """A callback gives up the turn, but a Fortran routine is not reentrant. So those with one have a second lock."""
    has_callback = any(binding.callback and binding.is_given for binding in wrapper.signature.bindings.values())
    if has_callback and wrapper.option.get(CONVENTION) in FORTRAN_CONVENTIONS:
        wrapper.ctx.require_header("cwrap/python/threads/reentry.h")
        _declare_lock(wrapper, stage, "NoReentry", "no_reentry", arguments)


def _take_turn(wrapper: WrapperBuilder, stage: Stage, arguments: list[str]) -> str:
    """Returns the name of the turn's variable."""
    if not wrapper.ctx.has_python:
        wrapper.ctx.require_header("cwrap/frameworks/turn.h")
        return _declare_lock(wrapper, stage, "KernelTurn", "turn", arguments)
    wrapper.ctx.require_header(_MODULE_TURN)
    if release_of(wrapper) and awaits_callbacks(wrapper):
        arguments = [*(arguments or ["/* needed */ true"]), "/* awaits callbacks */ true"]
    return _declare_lock(wrapper, stage, "ModuleTurn", "turn", arguments)


def _first_stage_with_c(wrapper: WrapperBuilder) -> Stage:
    return Stage.PREPARE if _runs_c_while_unpacking(wrapper) else Stage.ACQUIRE


def _wait_until_free(wrapper: WrapperBuilder) -> None:
    wrapper.ctx.require_header(_MODULE_TURN)
    code = f"cwrap::ModuleTurn::wait_until_free({'call' if wrapper.signature.arrays else ''});"
    if any(statement.stage is Stage.ASSEMBLE and not statement.runs_no_python for statement in wrapper.body):
        wrapper.add(Stage.ASSEMBLE, code, runs_no_python=True, first=True)  # C makes a descriptor there
    wrapper.add(Stage.ENTER, code, runs_no_python=True)


def _take_turn_unless(wrapper: WrapperBuilder, condition: str) -> None:
    """The condition may name what a hook has set, so it is evaluated late, and any C before it runs in turn."""
    at, needed = wrapper.option.where(RELEASE_GIL), [f"/* needed */ !{MAY_OVERLAP}"]
    stage = Stage.BEFORE_LOOP if wrapper.signature.loop else Stage.CHECK_CONTENTS
    early_turn = _take_turn(wrapper, _first_stage_with_c(wrapper), []) if _runs_c_before_the_call(wrapper) else None
    code = f"const bool {MAY_OVERLAP} = bool({condition.strip()});"
    wrapper.add(stage, code, at, declares=(MAY_OVERLAP,), user_code=condition)
    _keep_others_out_of_fortran(wrapper, stage, needed)
    if early_turn:
        wrapper.add(stage, f"if ({MAY_OVERLAP}) {early_turn}.end();", at)
    else:
        _take_turn(wrapper, stage, needed)


def _lower(wrapper: WrapperBuilder) -> None:
    release = wrapper.option.get(RELEASE_GIL)
    if release is True:
        return
    if release:
        _take_turn_unless(wrapper, release)
    elif _is_gil_enough(wrapper):
        _wait_until_free(wrapper)
    else:
        stage = _first_stage_with_c(wrapper)
        _keep_others_out_of_fortran(wrapper, stage, [])
        _take_turn(wrapper, stage, [])


TURNS = Pass("Turns", lower=_lower)
