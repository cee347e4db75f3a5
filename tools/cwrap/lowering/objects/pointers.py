"""What all pointers from C need: a check for null, and a guard that frees them if the call fails."""

from __future__ import annotations

from cwrap.analysis.interface import Result
from cwrap.lowering.variables import raising
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import unshadowed
from cwrap.tree.stages import Stage


def guard_of(result: Result) -> str:
    """The name of the guard that frees a result until Python owns it."""
    return f"owned_{result.binding.stem if result.binding else 'result'}"


def freeing(result: Result, function: str, pointer: str) -> str:
    """A statement that gives a result to the C function which frees it. That takes the type `pointer`."""
    return f"(void){unshadowed(function)}(({pointer}){result.variable});"


def refuse_null(wrapper: WrapperBuilder, result: Result, and_also: str = "") -> None:
    """Raises for a null pointer, unless the result may be None. `and_also` extends the condition, as in ` && n`."""
    if result.optional:
        return
    signature = wrapper.signature
    what = f"left {result.name} null" if result.binding else "returned a null pointer"
    failure = raising("RuntimeError", f"{signature.name}(): {signature.option.cname} {what}")
    wrapper.add(Stage.CHECK_RESULT, f"if (!{result.variable}{and_also}) {failure}", signature.place_of(result))


def add_guard(wrapper: WrapperBuilder, result: Result, release: str, only_on_success: bool = False) -> None:
    """Runs the statement `release` on every way out, until packing the result cancels the guard."""
    stage = Stage.COMMIT if result.binding else Stage.ADOPT  # the kernel may fill an output and then throw
    if only_on_success:
        stage = Stage.SUCCEED
    code = f"cwrap::Finally {guard_of(result)}([&] {{ if ({result.variable}) {release} }});"
    wrapper.add(stage, code, wrapper.signature.place_of(result), blames_declaration=True)
