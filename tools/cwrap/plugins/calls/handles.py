"""Handles in a call: taking turns, `consumes`, `keep_alive`, and owning those that C makes."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import CONSTRUCTOR, CONSUMES, KEEP_ALIVE, OUTPUT, RAISES, VALUE
from cwrap.analysis.ownership import frees, given_handles, is_handle
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error
from cwrap.model.nodes import Module, Option
from cwrap.pipeline.base_kind import slot_of
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.handle_cycles import refuse_assumed_cycles
from cwrap.plugins.calls.pointers import freeing, guard_with, refuse_null, role_of, slots_of
from cwrap.plugins.types.handle_freeing import status_check
from cwrap.plugins.types.handles import HandleKind, is_counted
from cwrap.plugins.types.stored_callbacks import stores_callbacks


def _check_status(wrapper: Wrapper, kind: HandleKind) -> None:
    """For a wrapper of the handle's own `free` that has no `raises`. Nobody sees a result that is not declared, and
    `with` drops that of close(), so the type's rule applies to those."""
    signature, invocation = wrapper.signature, wrapper.invocation
    if signature.option.get(RAISES) is not None or not invocation or not invocation.is_plain or not kind.free:
        return
    if signature.c_result and signature.name == "close":
        wrapper.body.add(Stage.CALL, "errno = 0;", invocation.at)
        check = f"{status_check(kind.free, kind.free_rules)}(result);"
        wrapper.body.add(Stage.ADOPT, check, invocation.at, needs=("result",))
    elif not signature.has_result and len(invocation.arguments) == 1 and not kind.is_const:
        wrapper.invocation = invocation._replace(callee=f"{kind.descriptor}.free")


def _consume(wrapper: Wrapper, handle: Binding) -> None:
    signature, body, slot, at = wrapper.signature, wrapper.body, slot_of(handle), handle.argument.at
    is_close = signature.name == "close" and handle.role is Role.SELF
    is_own_free = frees(signature.option, handle)
    if is_own_free and (is_close or not signature.results):
        if is_close:  # as harmless to repeat as the one it replaces
            body.add(Stage.PREPARE, "if (cwrap::is_closed(self)) Py_RETURN_NONE;", at)
        body.add(Stage.RECHECK, f"if (cwrap::close_if_in_use(call, {slot})) Py_RETURN_NONE;", at)
    body.add(Stage.RECHECK, f"cwrap::expect_consumable(call, {slot});", at)
    if is_own_free and isinstance(handle.kind, HandleKind):
        _check_status(wrapper, handle.kind)
    ending = ", /* its own free */ true" if is_own_free else ""
    body.add(Stage.COMMIT, f"cwrap::consume(call, {slot}{ending});", at)


def _guarded_before(result: Result, signature: Signature) -> list[Result]:
    """The other new handles that exist when this one's guard is declared. C's own result comes after the outputs."""
    outputs = [other for other in signature.results if other.binding and is_handle(other.kind) and not other.given]
    earlier = outputs[: outputs.index(result)] if result.binding else outputs
    return [other for other in earlier if not other.borrowed and other.kind.free]


def _release(wrapper: Wrapper, result: Result, kind: HandleKind, free: str) -> str:
    """Frees a new handle when the call fails, unless its pointer is another handle's to free."""
    signature, release = wrapper.signature, freeing(result, free, kind.pointer)
    if stores_callbacks(wrapper.ctx):  # `free` may wait for a thread that is in one
        release = f"cwrap::free_after_failure([&] {{ {release} }});"
    if kind.has_storage:
        return release
    tests = [f"(const void*){result.variable} != {other.variable}" for other in _guarded_before(result, signature)]
    if (given := given_handles(signature.bindings)) and not is_counted(result, signature):
        tests.append(f"!cwrap::has_handle(call, {kind.descriptor}, {result.variable}, {slots_of(given)})")
    return f"if ({' && '.join(tests)}) {release}" if tests else release


def _ask_if_counted(signature: Signature, result: Result, kind: HandleKind) -> None:
    """Where C counts references, a function that returns its argument may or may not have added one."""
    if result.binding or is_counted(result, signature) or not re.search(r"(?i)unref|dec_?ref", kind.free or ""):
        return
    for binding in given_handles(signature.bindings):
        if binding.item.owner == kind.owner and not binding.consumed and not binding.argument.ctype.const:
            message = f"{kind.free} counts references, and {signature.option.cname} may return '{binding.name}' itself"
            hint = "in `return`, write `borrowed: false` if the caller gets a new reference, or else `borrowed: true`"
            raise Error(message, signature.place_of(result), hint)


def _adopt(wrapper: Wrapper, result: Result, kind: HandleKind) -> None:
    if kind.has_storage and result.binding and result.binding.argument.get(VALUE) is not None:
        raise Error(f"cwrap allocates '{result.name}', so it has no `value`", result.binding.argument.at, "remove it")
    if not kind.has_storage:
        refuse_null(wrapper, result)
    if not result.borrowed:
        _ask_if_counted(wrapper.signature, result, kind)
        free = kind.free_of(result, wrapper.signature)
        guard_with(wrapper, result, _release(wrapper, result, kind, free) if free else "{}", kind.has_storage)


def freeing_on_success(signature: Signature, condition: str) -> list[str]:
    """For a way out before `raises`: frees each handle that cwrap has allocated, unless C says that it failed."""
    test = " && ".join([condition, *(f"!({rule['when'].strip()})" for rule in signature.option.get(RAISES, ()))])
    return [
        f"if ({test}) {freeing(result, kind.free, kind.pointer)}"
        for result in signature.results
        if isinstance(kind := result.kind, HandleKind) and kind.has_storage and kind.free
    ]


def _hold_copies(wrapper: Wrapper) -> None:
    """Most copies are memory of the call's, which passes to the holder. These are Python's arrays."""
    for binding in wrapper.signature.arrays:
        array, argument = binding.array, binding.argument
        if array and array.copies and argument.get(KEEP_ALIVE) and (argument.get(OUTPUT) or array.copies_if):
            code = f"cwrap::hold_copy(call, {slot_of(binding)}, {binding.view}.object);"
            wrapper.body.add(Stage.COMMIT, code, argument.at, needs=(binding.view,))


def _hold(wrapper: Wrapper, holder: str, held: tuple[Binding, ...]) -> None:
    """`holder` is the C++ for its object."""
    body = wrapper.body
    latest = [each for each in held if each.argument.get(KEEP_ALIVE) == "latest"]
    if others := [each for each in held if each not in latest]:
        body.add(Stage.COMMIT, f"cwrap::keep_alive(call, {holder}, {slots_of(others)});", others[0].argument.at)
    for binding in latest:
        name, at = wrapper.fresh(f"latest_{binding.stem}"), binding.argument.at
        role = role_of(binding, wrapper.signature)
        body.add(Stage.COMMIT, f"cwrap::Latest {name}(call, {holder}, {slot_of(binding)}, {role});", at)
        body.add(Stage.FINISH if wrapper.signature.loop else Stage.SUCCEED, f"{name}.drop_earlier();", at)


def holder_of_callbacks(signature: Signature) -> str | None:
    """The C++ for the object that holds them, which is None for the module. Nothing if the call has yet to make it."""
    if signature.stored_callbacks:
        holder = signature.first_handle
        return holder.kind.object(holder) if holder else "Py_None"
    return "self" if signature.held_by_self else None


def _take_turns(wrapper: Wrapper, given: list[Binding]) -> None:
    objects = [str(each.kind.object(each)) for each in given]
    lists = [each for each in wrapper.signature.lists if isinstance(each.item, HandleKind) and each.is_given]
    at = wrapper.signature.option.at
    if lists:
        objects += [f"call.object({each.slot})" for each in lists]
        wrapper.body.add(Stage.PREPARE, f"cwrap::ManyTurns turns({{{', '.join(objects)}}});", at)
    elif objects:
        wrapper.body.add(Stage.PREPARE, f"cwrap::Turns turns({', '.join(objects)});", at)


class Handles(Plugin):
    keys = (CONSTRUCTOR, CONSUMES)

    def process_module(self, module: Module, out: Output) -> None:
        refuse_assumed_cycles(out.signatures, out.ctx.report)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        given = [each for each in signature.bindings.values() if isinstance(each.kind, HandleKind) and each.is_given]
        if given or signature.lists:
            _take_turns(wrapper, given)
        for handle in given:
            if handle.consumed:
                _consume(wrapper, handle)
        for result in signature.results:
            if isinstance(result.kind, HandleKind) and not result.given:
                _adopt(wrapper, result, result.kind)
        _hold_copies(wrapper)
        if (held := signature.held_by_self) and signature.owner and signature.owner.is_handle:
            _hold(wrapper, "self", held)
        if signature.held_by_first and (first := signature.first_handle):
            _hold(wrapper, str(first.kind.object(first)), signature.held_by_first)
        if signature.stored_callbacks:
            _hold(wrapper, str(holder_of_callbacks(signature)), signature.stored_callbacks)
