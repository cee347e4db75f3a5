"""What returned pointers have in common: a null check, a guard that frees them, and `keep_alive`."""

from __future__ import annotations

from cwrap.model.keys import Key
from cwrap.model.text import string_literal
from cwrap.pipeline.plan import Binding, Returned, Role
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

KEEP_ALIVE = Key(
    "keep_alive",
    on="argument",
    type=bool,
    doc="The returned handle, or else `self`, holds this argument until it is freed.",
)


def is_borrowed(wrapper: Wrapper, returned: Returned) -> bool:
    return returned.binding is None and wrapper.result is not None and bool(wrapper.result.settings.get("borrowed"))


def refuse_null(wrapper: Wrapper, returned: Returned, unless: str = "") -> None:
    at = returned.binding.argument.at if returned.binding else wrapper.option.where("return")
    if not returned.optional:
        what = f"left {returned.binding.name} null" if returned.binding else "returned a null pointer"
        message = string_literal(f"{wrapper.name}(): {wrapper.option.cname} {what}".replace("%", "%%"))
        wrapper.emit(Stage.CHECK_RESULT, f"if (!{returned.variable}{unless}) CWRAP_RAISE(RuntimeError, {message});", at)


def guard_with(wrapper: Wrapper, returned: Returned, release: str) -> str:
    """Runs `release` on every way out until the guard, whose name is returned, is cancelled."""
    guard, variable = f"owned_{returned.variable.removeprefix('arg_')}", returned.variable
    code = f"cwrap::Finally {guard}([&] {{ if ({variable}) {release} }});"
    if returned.binding:  # declared early, since the kernel may fill it and then throw
        wrapper.add_written(Stage.COMMIT, code, returned.binding.argument.at)
    else:
        wrapper.add_written(Stage.ADOPT, code, wrapper.option.where("return"))
    return guard


def adopt_result(wrapper: Wrapper, returned: Returned, release: str) -> str | None:
    """Checks a returned pointer for null, and guards it unless it is borrowed."""
    refuse_null(wrapper, returned)
    return None if is_borrowed(wrapper, returned) else guard_with(wrapper, returned, release)


def kept_alive(wrapper: Wrapper, returned: Returned | None) -> list[Binding]:
    """The arguments that must outlive `returned`, or with None, `self`. A borrowed pointer lives in its sources."""
    borrowed = returned is not None and is_borrowed(wrapper, returned)
    return [
        binding
        for binding in wrapper.bindings.values()
        if binding.role in (Role.INPUT, Role.SELF)
        and (binding.argument.get(KEEP_ALIVE) or (borrowed and binding.converter and binding.converter.owner))
    ]
