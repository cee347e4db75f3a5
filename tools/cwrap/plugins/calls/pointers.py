"""What the C++ for returned pointers has in common: a null check, and a guard that frees them."""

from __future__ import annotations

from collections.abc import Iterable

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.model.text import unshadowed
from cwrap.pipeline.base_kind import guard_of, slot_of
from cwrap.pipeline.statements import Stage, raising
from cwrap.pipeline.wrapper import Wrapper


def slots_of(bindings: Iterable[Binding]) -> str:
    return f"{{{', '.join(map(slot_of, bindings))}}}"


def free_function(name: str, pointer: str) -> str:
    """A C function that takes `pointer`, as a `void (*)(void*)`."""
    return f"[](void* pointer) {{ (void){unshadowed(name)}(static_cast<{pointer}>(pointer)); }}"


def role_of(binding: Binding, signature: Signature) -> str:
    """The C++ string under which a handle holds an argument with `keep_alive: latest`."""
    return f'"{signature.full_name}({binding.name})"'


def freeing(result: Result, name: str, pointer: str) -> str:
    """A call of a C function that takes `pointer`."""
    return f"(void){unshadowed(name)}(({pointer}){result.variable});"


def refuse_null(wrapper: Wrapper, result: Result, also: str = "") -> None:
    if result.optional:
        return
    signature = wrapper.signature
    what = f"left {result.name} null" if result.binding else "returned a null pointer"
    failure = raising("RuntimeError", f"{signature.name}(): {signature.option.cname} {what}")
    code = f"if (!{result.variable}{also}) {failure}"
    wrapper.body.add(Stage.CHECK_RESULT, code, signature.place_of(result))


def guard_with(wrapper: Wrapper, result: Result, release: str, only_on_success: bool = False) -> None:
    """Runs `release` on every way out, until packing the result cancels the guard."""
    code = f"cwrap::Finally {guard_of(result)}([&] {{ if ({result.variable}) {release} }});"
    stage = Stage.COMMIT if result.binding else Stage.ADOPT  # the kernel may fill an output and then throw
    wrapper.body.add(
        Stage.SUCCEED if only_on_success else stage, code, wrapper.signature.place_of(result), located=True
    )
