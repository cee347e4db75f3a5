"""What returned pointers have in common: a null check, a guard that frees them, and `keep_alive`."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.text import string_literal, unshadowed
from cwrap.pipeline.plan import Binding, Returned, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

KEEP_ALIVE = Key(
    "keep_alive",
    on="argument",
    type=bool,
    doc="The returned handle, or else `self`, holds this argument until it is freed.",
)


def free_function(name: str, pointer: str) -> str:
    """A C function that takes `pointer`, as a `void (*)(void*)`."""
    return f"[](void* pointer) {{ (void){unshadowed(name)}(static_cast<{pointer}>(pointer)); }}"


def refuse_null(wrapper: Wrapper, returned: Returned, also: str = "") -> None:
    if not returned.optional:
        at = returned.binding.argument.at if returned.binding else wrapper.option.where("return")
        what = f"left {returned.binding.name} null" if returned.binding else "returned a null pointer"
        message = string_literal(f"{wrapper.name}(): {wrapper.option.cname} {what}".replace("%", "%%"))
        wrapper.emit(Stage.CHECK_RESULT, f"if (!{returned.variable}{also}) CWRAP_RAISE(RuntimeError, {message});", at)


def guard_with(wrapper: Wrapper, returned: Returned, release: str) -> str:
    """Runs `release` on every way out until the guard, whose name is returned, is cancelled."""
    guard, variable = f"owned_{returned.variable.removeprefix('arg_')}", returned.variable
    code = f"cwrap::Finally {guard}([&] {{ if ({variable}) {release} }});"
    if returned.binding:  # declared early, since the kernel may fill it and then throw
        wrapper.add_written(Stage.COMMIT, code, returned.binding.argument.at)
    else:
        wrapper.add_written(Stage.ADOPT, code, wrapper.option.where("return"))
    return guard


def kept_alive(wrapper: Wrapper, borrowed: bool) -> list[Binding]:
    """The arguments that an owner must hold. A borrowed pointer lives in the objects that it came from."""
    return [
        binding
        for binding in wrapper.bindings.values()
        if binding.role in (Role.INPUT, Role.SELF)
        and (binding.argument.get(KEEP_ALIVE) or (borrowed and binding.converter and binding.converter.owner))
    ]


class Ownership(Plugin):
    keys = (KEEP_ALIVE,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if not binding.argument.values or not binding.argument.get(KEEP_ALIVE):
                continue
            at, converter = binding.argument.where(KEEP_ALIVE), binding.converter
            owners = [each.converter.owner for each in wrapper.returns if each.converter and not each.given]
            owner = next(filter(None, owners), wrapper.owner)
            if owner is None:
                raise Error(f"nothing can keep '{binding.name}' alive", at, "return a handle, or take one as `self`")
            lasts = (
                converter.can_be_kept
                if converter
                else owner.descriptor or not (binding.array and binding.array.converts)
            )
            if binding.role not in (Role.INPUT, Role.SELF) or not lasts:
                hint = "`keep_alive` is for handles, arrays and strings that the caller gives"
                raise Error(f"what C gets for '{binding.name}' lasts only for the call", at, hint)
