"""Handles in a call: taking turns, `consumes`, `keep_alive`, results and `constructor`."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.text import unshadowed
from cwrap.pipeline.plan import Binding, Returned, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.handle_types import HandleConverter
from cwrap.plugins.ownership import free_function, guard_with, kept_alive, refuse_null

CONSTRUCTOR = Key(
    "constructor", on="function", type=bool, doc="The function is the constructor of the handle it yields."
)
CONSUMES = Key("consumes", on="argument", type=bool, doc="C takes this handle over; the Python object is closed.")


def _slots(bindings: list[Binding]) -> str:
    return f"{{{', '.join(dict.fromkeys(binding.slot for binding in bindings))}}}"


class Handles(Plugin):
    keys = (CONSTRUCTOR, CONSUMES)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        given: list[Binding] = []
        for binding in wrapper.bindings.values():
            if isinstance(binding.converter, HandleConverter) and binding.role in (Role.INPUT, Role.SELF):
                given.append(binding)
            elif binding.argument.values and binding.argument.get(CONSUMES):
                raise Error(
                    "only a handle that the caller gives can be consumed", binding.argument.where(CONSUMES), "remove it"
                )
        if given:
            wrapper.emit(
                Stage.PREPARE, f"cwrap::Turns turns({', '.join(str(each.object) for each in given)});", option.at
            )
        made = [each for each in wrapper.returns if isinstance(each.converter, HandleConverter) and not each.given]
        # What C has taken over may still need whatever it kept alive, so its new owner keeps it.
        consumed = [binding for binding in given if self._consumes(wrapper, binding)] if given else []
        if option.get(CONSTRUCTOR):
            if len(wrapper.returns) != 1 or not made or wrapper.owner or made[0].optional or not made[0].converter:
                hint = "it returns one handle that is not nullable, or a status with `raises` and one `T**` output"
                raise Error("this function cannot be a constructor", option.where(CONSTRUCTOR), hint)
            wrapper.owner, wrapper.is_constructor = made[0].converter.owner, True
            wrapper.name = made[0].converter.annotation
        for returned in made:
            self._return(wrapper, returned, consumed)
        own = next((binding for binding in given if binding.role is Role.SELF), None) if given else None
        if own and not made and (kept := [each for each in kept_alive(wrapper, False) + consumed if each is not own]):
            wrapper.emit(Stage.COMMIT, f"cwrap::keep_alive(call, self, {_slots(kept)});", kept[0].argument.at)

    def _consumes(self, wrapper: Wrapper, binding: Binding) -> bool:
        assert isinstance(binding.converter, HandleConverter)
        frees, at = wrapper.option.cname.lstrip(":") == (binding.converter.free or "").lstrip(":"), binding.argument.at
        if not frees and not binding.argument.get(CONSUMES):
            return False
        if frees and not wrapper.returns:
            if (
                wrapper.name == "close" and binding.role is Role.SELF
            ):  # as harmless to repeat as the close() it replaces
                wrapper.emit(Stage.PREPARE, "if (cwrap::is_closed(self)) Py_RETURN_NONE;", at)
            wrapper.emit(Stage.RECHECK, f"if (cwrap::close_if_in_use(call, {binding.slot})) Py_RETURN_NONE;", at)
        wrapper.emit(Stage.RECHECK, f"cwrap::expect_consumable(call, {binding.slot});", at)
        wrapper.emit(Stage.COMMIT, f"cwrap::consume(call, {binding.slot});", at)
        return True

    def _return(self, wrapper: Wrapper, returned: Returned, consumed: list[Binding]) -> None:
        handle, variable = returned.converter, returned.variable
        assert isinstance(handle, HandleConverter)
        settings = wrapper.result.settings if wrapper.result and returned.binding is None else {}
        borrowed = settings.get("borrowed", handle.is_const and not settings.get("free"))
        kept = kept_alive(wrapper, borrowed) + consumed
        slots = f", {_slots(kept)}" if kept else ""
        refuse_null(wrapper, returned)
        if borrowed:
            returned.pack = f"cwrap::borrowed_handle(call, {handle.descriptor}, {variable}{slots})"
            return
        name = settings.get("free") or handle.free
        guard = guard_with(
            wrapper, returned, f"(void){unshadowed(name)}(({handle.pointer}){variable});" if name else "{}"
        )
        free = free_function(name, handle.pointer) if name and name != handle.free else f"{handle.descriptor}.free"
        returned.pack = f"cwrap::owned_handle(call, {handle.descriptor}, {variable}, {guard}, {free}{slots})"
