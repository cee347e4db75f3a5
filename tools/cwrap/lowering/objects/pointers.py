"""What all pointers from C need: a check for null, and a guard that frees them if the call fails."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.analysis.interface import Result
from cwrap.lowering.variables import raising
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage


def guard_of(result: Result) -> str:
    """The name of the guard that frees a result until Python owns it."""
    return f"owned_{result.binding.stem if result.binding else 'result'}"


def refuse_null(wrapper: WrapperBuilder, result: Result, and_also: str = "") -> None:
    """Raises for a null pointer, unless the result may be None. `and_also` extends the condition, as in ` && n`."""
    if result.optional:
        return
    signature = wrapper.signature
    what = f"left {result.name} null" if result.binding else "returned a null pointer"
    failure = raising("RuntimeError", f"{signature.name}(): {signature.option.cname} {what}")
    wrapper.add(Stage.CHECK_RESULT, f"if (!{result.variable}{and_also}) {failure}", signature.place_of(result))


def add_guard(
    wrapper: WrapperBuilder,
    result: Result,
    release: str,
    stage: Stage | None = None,
    is_pointer: bool = True,
    needs: Iterable[str] = (),
) -> None:
    """Runs the statement `release` on every way out from `stage` on, until packing the result cancels the guard."""
    if stage is None:
        stage = Stage.COMMIT if result.binding else Stage.ADOPT  # the kernel may fill an output and then throw
    action = f"if ({result.variable}) {release}" if is_pointer else release
    code = f"cwrap::Finally {guard_of(result)}([&] {{ {action} }});"
    wrapper.add(stage, code, wrapper.signature.place_of(result), needs=needs, blames_declaration=True)
