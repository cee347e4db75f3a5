"""Handles in a call: taking turns, `consumes`, `keep_alive`, and owning those that C makes."""

from __future__ import annotations

from cwrap.analysis.keys import CONSTRUCTOR, CONSUMES
from cwrap.analysis.ownership import frees
from cwrap.analysis.signature import Binding, Result, Role
from cwrap.model.nodes import Option
from cwrap.pipeline.base_kind import slot_of
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.pointers import freeing, guard_with, refuse_null, slots_of
from cwrap.plugins.types.handles import HandleKind


def _consume(wrapper: Wrapper, handle: Binding) -> None:
    signature, body, slot, at = wrapper.signature, wrapper.body, slot_of(handle), handle.argument.at
    if frees(signature.option, handle) and not signature.results:
        if signature.name == "close" and handle.role is Role.SELF:  # as harmless to repeat as the one it replaces
            body.add(Stage.PREPARE, "if (cwrap::is_closed(self)) Py_RETURN_NONE;", at)
        body.add(Stage.RECHECK, f"if (cwrap::close_if_in_use(call, {slot})) Py_RETURN_NONE;", at)
    body.add(Stage.RECHECK, f"cwrap::expect_consumable(call, {slot});", at)
    body.add(Stage.COMMIT, f"cwrap::consume(call, {slot});", at)


def _adopt(wrapper: Wrapper, result: Result, kind: HandleKind) -> None:
    refuse_null(wrapper, result)
    if not result.borrowed:
        free = kind.free_of(result, wrapper.signature)
        guard_with(wrapper, result, freeing(result, free, kind.pointer) if free else "{}")


class Handles(Plugin):
    keys = (CONSTRUCTOR, CONSUMES)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        given = [each for each in signature.bindings.values() if isinstance(each.kind, HandleKind) and each.is_given]
        if given:
            objects = ", ".join(str(each.kind.object(each)) for each in given)
            wrapper.body.add(Stage.PREPARE, f"cwrap::Turns turns({objects});", option.at)
        for handle in given:
            if handle.consumed:
                _consume(wrapper, handle)
        for result in signature.results:
            if isinstance(result.kind, HandleKind) and not result.given:
                _adopt(wrapper, result, result.kind)
        if (held := signature.held_by_self) and signature.owner and signature.owner.is_handle:
            wrapper.body.add(Stage.COMMIT, f"cwrap::keep_alive(call, self, {slots_of(held)});", held[0].argument.at)
