"""Handles: what a call does for the handles that it takes, such as locking them, `consumes` and `keep_alive`."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import CONSTRUCTOR, CONSUMES, KEEP_ALIVE, OUTPUT, RAISES
from cwrap.analysis.ownership import given_handles, is_freed_by
from cwrap.analysis.signature import Signature
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.objects.handle_cycles import refuse_assumed_cycles
from cwrap.lowering.objects.handle_freeing import status_check
from cwrap.lowering.objects.new_handles import guard_new_handle, latest_key
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import python_object, slots_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage
from cwrap.types.freeing import function_in
from cwrap.types.handles import HandleType


def _lock(wrapper: WrapperBuilder, given: list[Binding]) -> None:
    """Calls on one handle take turns, even where `release_gil` lets other calls overlap."""
    objects = ", ".join(str(python_object(binding)) for binding in sorted(given, key=lambda found: bool(found.listed)))
    if any(binding.listed for binding in given):
        wrapper.add(Stage.PREPARE, f"cwrap::ManyTurns turns({{{objects}}});")
    else:
        wrapper.add(Stage.PREPARE, f"cwrap::Turns turns({objects});")


def _check_status_of_free(wrapper: WrapperBuilder, handle: HandleType) -> None:
    """Applies the type's rule for a failed `free` to a wrapper of that function, unless it has `raises` of its own.

    That is needed where nobody would see the status: `with` drops what close() returns, and so does a wrapper that
    declares no result.
    """
    signature, invocation = wrapper.signature, wrapper.invocation
    if wrapper.option.get(RAISES) is not None or not invocation or not invocation.is_plain or not handle.free:
        return
    function = function_in(handle.free)
    is_whole_free = function == handle.free and len(invocation.arguments) == 1
    if signature.c_result and signature.name == "close":
        wrapper.add(Stage.CALL, "errno = 0;", invocation.at)
        wrapper.add(Stage.ADOPT, f"{status_check(function, handle)}(result);", invocation.at, needs=("result",))
    elif not signature.has_result and is_whole_free and not handle.is_const and len(wrapper.invocations) == 1:
        wrapper.invocations = (invocation._replace(callee=f"{handle.descriptor}.free_alone"),)  # it checks the status


def _consume(wrapper: WrapperBuilder, binding: Binding, handle: HandleType) -> None:
    """Closes the Python object of a handle that C takes over."""
    signature, slot, at = wrapper.signature, binding.slot_in_cpp, binding.argument.at
    is_own_free = is_freed_by(wrapper.option, binding)
    is_close = signature.name == "close" and binding.role is Role.SELF
    if is_own_free and is_close:  # it replaces the built-in close(), and like that one may be called twice
        wrapper.add(Stage.PREPARE, "if (cwrap::is_closed(self)) Py_RETURN_NONE;", at)
    if is_own_free and (is_close or not signature.results):  # if others still use it, the last of them frees it
        wrapper.add(Stage.RECHECK, f"if (cwrap::close_if_in_use(call, {slot})) Py_RETURN_NONE;", at)
    wrapper.add(Stage.RECHECK, f"cwrap::expect_consumable(call, {slot});", at)
    if is_own_free:
        _check_status_of_free(wrapper, handle)
    wrapper.add(Stage.COMMIT, f"cwrap::consume(call, {slot}{', /* its own free */ true' * is_own_free});", at)


def _hold_copies(wrapper: WrapperBuilder) -> None:
    """C keeps the copy of such an array, not the caller's own. Only a copy that is a Python array needs a statement."""
    for binding in wrapper.signature.arrays:
        array, argument = binding.array, binding.argument
        if array and array.copies and argument.get(KEEP_ALIVE) and (argument.get(OUTPUT) or array.copies_if):
            code = f"cwrap::hold_copy(call, {binding.slot_in_cpp}, {binding.view}.object);"
            wrapper.add(Stage.COMMIT, code, argument.at, needs=(binding.view,))


def _hold(wrapper: WrapperBuilder, holder: str | None, held: tuple[Binding, ...]) -> None:
    """Makes an object keep some arguments alive. `holder` is the C++ for it."""
    latest = [binding for binding in held if binding.argument.get(KEEP_ALIVE) == "latest"]
    if lasting := [binding for binding in held if binding not in latest]:
        wrapper.add(Stage.COMMIT, f"cwrap::keep_alive(call, {holder}, {slots_of(lasting)});", lasting[0].argument.at)
    for binding in latest:  # the earlier object goes only once C has accepted the new one
        name, at = wrapper.fresh(f"latest_{binding.stem}"), binding.argument.at
        key = latest_key(binding, wrapper.signature)
        wrapper.add(Stage.COMMIT, f"cwrap::Latest {name}(call, {holder}, {binding.slot_in_cpp}, {key});", at)
        wrapper.add(Stage.FINISH if wrapper.signature.loop else Stage.SUCCEED, f"{name}.drop_earlier();", at)


def holder_of_callbacks(signature: Signature) -> str | None:
    """C++ for the object that holds the function's stored callbacks, where Python's None stands for the module.

    There is no such C++ if the holder is a new object, which exists only after the call.
    """
    holding = signature.holding
    if holding.callbacks:
        return python_object(holding.first_handle) if holding.first_handle else "Py_None"
    return "self" if holding.by_self else None


def _lower(wrapper: WrapperBuilder) -> None:
    signature, holding = wrapper.signature, wrapper.signature.holding
    if given := given_handles(signature.bindings):
        _lock(wrapper, given)
    for binding in given:
        if binding.handle and binding.consumed:
            _consume(wrapper, binding, binding.handle)
    for result in signature.results:
        if result.handle and not result.given:
            guard_new_handle(wrapper, result, result.handle)
    _hold_copies(wrapper)
    if signature.owner and signature.owner.is_handle:
        _hold(wrapper, "self", holding.by_self)
    if holding.first_handle:
        _hold(wrapper, python_object(holding.first_handle), holding.by_first_handle)
    if holding.callbacks:
        _hold(wrapper, holder_of_callbacks(signature), holding.callbacks)


def _finish(out: ModuleBuilder) -> None:
    refuse_assumed_cycles(out.signatures, out.ctx.report)


HANDLES = Pass("Handles", keys=(CONSTRUCTOR, CONSUMES), lower=_lower, finish=_finish)
