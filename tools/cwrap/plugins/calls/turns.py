"""Makes the calls into a module take turns, on every target, unless `release_gil` says that they may overlap."""

from __future__ import annotations

import re

from cwrap.analysis.keys import CONVENTION
from cwrap.analysis.signature import Signature
from cwrap.model.nodes import Option
from cwrap.model.printing import BUILT_IN_FUNCTIONS, calls_c
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.fortran import FORTRAN_CONVENTIONS
from cwrap.plugins.calls.gil import MAY_OVERLAP, RELEASE_GIL, awaits_callbacks, kinds_of, release_of
from cwrap.plugins.types.stored_callbacks import stores_callbacks

_CALLED = re.compile(r"(\w+)\s*\(")


def _runs_c_while_unpacking(wrapper: Wrapper) -> bool:
    defaults = (binding.default for binding in wrapper.signature.bindings.values())
    called = {
        name for default in defaults if default and default.literal is None for name in _CALLED.findall(default.text)
    }
    has_hook = any(statement.stage is Stage.BEFORE_ARG_ASSIGN for statement in wrapper.body.statements)
    return has_hook or not called.issubset(BUILT_IN_FUNCTIONS)


def _runs_c_before_the_call(wrapper: Wrapper) -> bool:
    sizes = (size for kind in kinds_of(wrapper.signature) if kind.array for size in kind.array.shape.dimensions)
    has_hook = any(statement.needs_gil and statement.stage < Stage.CALL for statement in wrapper.body.statements)
    return has_hook or any(map(calls_c, sizes)) or _runs_c_while_unpacking(wrapper)


def _is_gil_enough(wrapper: Wrapper) -> bool:
    """Whether the wrapper keeps the GIL, and runs no C but the call, which leaves nothing behind for it to read."""
    signature, ctx = wrapper.signature, wrapper.ctx
    if ctx.target not in PYTHON_TARGETS or release_of(wrapper) or signature.loop or signature.runs_on_gpu:
        return False
    if any(statement.written and statement.stage is not Stage.UNPACK for statement in wrapper.body.statements):
        return False
    if stores_callbacks(ctx) or (signature.c_result and not signature.c_result.kind.number):
        return False
    return all(kind.number or kind.array for kind in kinds_of(signature)) and not _runs_c_before_the_call(wrapper)


def _is_fortran_with_callback(signature: Signature) -> bool:
    has_callback = any(binding.kind.calls_python and binding.is_given for binding in signature.bindings.values())
    return has_callback and signature.option.get(CONVENTION) in FORTRAN_CONVENTIONS


def _declare(wrapper: Wrapper, stage: Stage, class_name: str, hint: str, arguments: list[str]) -> str:
    name, initialiser = wrapper.fresh(hint), f"({', '.join(arguments)})" if arguments else ""
    wrapper.body.add(stage, f"cwrap::{class_name} {name}{initialiser};", wrapper.signature.option.at)
    return name


def _keep_others_out_of_fortran(wrapper: Wrapper, stage: Stage, arguments: list[str]) -> None:
    if _is_fortran_with_callback(wrapper.signature):
        wrapper.ctx.headers["cwrap/python/threads/reentry.h"] = None
        _declare(wrapper, stage, "NoReentry", "no_reentry", arguments)


def _take_turn(wrapper: Wrapper, stage: Stage, arguments: list[str]) -> str:
    """Returns the name of its variable."""
    if wrapper.ctx.target not in PYTHON_TARGETS:
        wrapper.ctx.headers["cwrap/frameworks/turn.h"] = None
        return _declare(wrapper, stage, "KernelTurn", "turn", arguments)
    wrapper.ctx.headers["cwrap/python/threads/module_turn.h"] = None
    if release_of(wrapper) and awaits_callbacks(wrapper):
        arguments = [*(arguments or ["/* needed */ true"]), "/* awaits callbacks */ true"]
    return _declare(wrapper, stage, "ModuleTurn", "turn", arguments)


def _first_stage(wrapper: Wrapper) -> Stage:
    return Stage.PREPARE if _runs_c_while_unpacking(wrapper) else Stage.TAKE_TURN


def _wait_until_free(wrapper: Wrapper) -> None:
    wrapper.ctx.headers["cwrap/python/threads/module_turn.h"] = None
    code = f"cwrap::ModuleTurn::wait_until_free({'call' if wrapper.signature.arrays else ''});"
    wrapper.body.add(Stage.ENTER, code, wrapper.signature.option.at, runs_no_python=True)


def _take_turn_unless(wrapper: Wrapper, condition: str) -> None:
    """The condition may name what a hook has set, so any C that comes before it runs in turn. A loop asks once."""
    body, at = wrapper.body, wrapper.signature.option.where(RELEASE_GIL)
    stage, needed = Stage.BEFORE_LOOP if wrapper.signature.loop else Stage.PLAN_LAUNCH, [f"/* needed */ !{MAY_OVERLAP}"]
    turn = _take_turn(wrapper, _first_stage(wrapper), []) if _runs_c_before_the_call(wrapper) else None
    body.add(
        stage, f"const bool {MAY_OVERLAP} = bool({condition.strip()});", at, provides=(MAY_OVERLAP,), written=condition
    )
    _keep_others_out_of_fortran(wrapper, stage, needed)
    if turn:
        body.add(stage, f"if ({MAY_OVERLAP}) {turn}.end();", at)
    else:
        _take_turn(wrapper, stage, needed)


class Turns(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        release = option.get(RELEASE_GIL)
        if release is True:
            return
        if release:
            _take_turn_unless(wrapper, release)
        elif _is_gil_enough(wrapper):
            _wait_until_free(wrapper)
        else:
            stage = _first_stage(wrapper)
            _keep_others_out_of_fortran(wrapper, stage, [])
            _take_turn(wrapper, stage, [])
