"""Makes the calls into a module take turns, on every target, unless `release_gil` says that they may overlap."""

from __future__ import annotations

from cwrap.analysis.keys import CONVENTION
from cwrap.analysis.signature import Signature
from cwrap.model.nodes import Option
from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.shapes import Call, walk
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.fortran import FORTRAN_CONVENTIONS
from cwrap.plugins.calls.gil import MAY_OVERLAP, RELEASE_GIL, awaits_callbacks, kinds_of, release_of


def _declaration(class_name: str, name: str, arguments: list[str]) -> str:
    return f"cwrap::{class_name} {name}({', '.join(arguments)});" if arguments else f"cwrap::{class_name} {name};"


def _is_fortran_with_callback(signature: Signature) -> bool:
    has_callback = any(binding.kind.calls_python and binding.is_given for binding in signature.bindings.values())
    return has_callback and signature.option.get(CONVENTION) in FORTRAN_CONVENTIONS


def _take_turn(wrapper: Wrapper, stage: Stage, unless: str = "") -> None:
    ctx, signature = wrapper.ctx, wrapper.signature
    arguments = [f"/* needed */ !{unless}"] if unless else []
    if _is_fortran_with_callback(signature):
        ctx.headers["cwrap/python/reentry.h"] = None
        wrapper.body.add(stage, _declaration("NoReentry", wrapper.fresh("no_reentry"), arguments), signature.option.at)
    if ctx.target not in PYTHON_TARGETS:
        ctx.headers["cwrap/frameworks/turn.h"], turn = None, "KernelTurn"
    else:
        ctx.headers["cwrap/python/module_turn.h"], turn = None, "ModuleTurn"
        if release_of(wrapper) and awaits_callbacks(wrapper):
            arguments = [*(arguments or ["/* needed */ true"]), "/* awaits callbacks */ true"]
    wrapper.body.add(stage, _declaration(turn, wrapper.fresh("turn"), arguments), signature.option.at)


def _is_gil_enough(wrapper: Wrapper) -> bool:
    """Whether the wrapper keeps the GIL, and runs no C but the call, which leaves nothing behind for it to read."""
    signature = wrapper.signature
    if wrapper.ctx.target not in PYTHON_TARGETS or release_of(wrapper) or signature.loop or signature.runs_on_gpu:
        return False
    if any(statement.written and statement.stage is not Stage.UNPACK for statement in wrapper.body.statements):
        return False
    if signature.c_result and not signature.c_result.kind.number:
        return False
    sizes = (size for kind in kinds_of(signature) if kind.array for size in kind.array.shape.dimensions)
    functions = {node.function for size in sizes for node in walk(size) if isinstance(node, Call)}
    return all(kind.number or kind.array for kind in kinds_of(signature)) and functions.issubset(BUILT_IN_FUNCTIONS)


def _wait_until_free(wrapper: Wrapper) -> None:
    wrapper.ctx.headers["cwrap/python/module_turn.h"] = None
    code = f"cwrap::ModuleTurn::wait_until_free({'call' if wrapper.signature.arrays else ''});"
    wrapper.body.add(Stage.ENTER, code, wrapper.signature.option.at, runs_no_python=True)


def _take_turn_unless(wrapper: Wrapper, condition: str) -> None:
    """The condition may name what `before_call` has set, so the turn starts after that hook. A loop asks once."""
    stage = Stage.LOCK if wrapper.signature.loop else Stage.PLAN_LAUNCH
    code = f"const bool {MAY_OVERLAP} = bool({condition.strip()});"
    wrapper.body.add(stage, code, wrapper.signature.option.where(RELEASE_GIL), written=condition)
    _take_turn(wrapper, stage, unless=MAY_OVERLAP)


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
            has_early_hook = any(statement.stage is Stage.BEFORE_ARG_ASSIGN for statement in wrapper.body.statements)
            _take_turn(wrapper, Stage.PREPARE if has_early_hook else Stage.TAKE_TURN)
