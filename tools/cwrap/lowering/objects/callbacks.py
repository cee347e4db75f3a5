"""Callbacks: gives C a function pointer for each Python callable, and raises afterwards what the callable raised.

A callback is *lent* to C for one call, unless it has `keep_alive`, and is then *stored*. A stored one is known to the
runtime by a number, its *ticket*, which C gets as the userdata. Where C has no userdata, each stored callback takes one
of a fixed number of functions, a *thunk*, that knows the ticket.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVENTION, KEEP_ALIVE
from cwrap.analysis.ownership import is_stored_callback
from cwrap.lowering.objects.handles import holder_of_callbacks
from cwrap.lowering.objects.new_handles import freeing_if_initialised
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import attribute_of, slots_of
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import FORTRAN_CONVENTIONS
from cwrap.model.text import names_in
from cwrap.tree.stages import Stage
from cwrap.types.callbacks import CallbackType


def _has_userdata(binding: Binding) -> bool:
    return binding.callback is not None and bool(binding.callback.userdata)


def _lent(binding: Binding, callback: CallbackType, start: str, ticket: str) -> list[str]:
    """`start` begins the declaration of the function pointer."""
    name, nullable = binding.stem, str(binding.nullable).lower()
    lines = [
        f'static const cwrap::CallbackSite site_{name}{{"the result of {name}", {nullable}}};',
        f"cwrap::Callback callback_{name}(call, {binding.slot}, site_{name}{f', {ticket}' if ticket else ''});",
    ]
    invoke = f"cwrap::Callback::invoke(site_{name}"
    if callback.userdata:
        lines.append(f"[[maybe_unused]] void* userdata_{name} = callback_{name}.userdata();")
        invoke += f", {callback.userdata}"
    return [*lines, callback.trampoline(f"{start}+", invoke, ";")]


def _stored(binding: Binding, callback: CallbackType, start: str, ticket: str, function: str) -> list[str]:
    name, nullable = binding.stem, str(binding.nullable).lower()
    may_share = str(binding.argument.get(KEEP_ALIVE) != "latest").lower()
    site = f'static cwrap::StoredSite site_{name}{{"{function}", "the result of {name}", {nullable}}};'
    stored = f"cwrap::Stored::make(call, {binding.slot}, site_{name}, {ticket}, /* may share */ {may_share})"
    invoke = f"cwrap::Stored::invoke(site_{name}, {callback.userdata or 'thunk'}"
    if callback.userdata:
        userdata = f"[[maybe_unused]] void* userdata_{name} = reinterpret_cast<void*>({ticket});"
        return [site, f"{stored};", userdata, callback.trampoline(f"{start}+", invoke, ";")]
    thunk = callback.trampoline(f"{start}cwrap::thunk_for(call, callback_{name}, ", invoke, ");", ("int thunk",))
    return [site, f"cwrap::Stored* callback_{name} = {stored};", thunk]


def _declare(wrapper: WrapperBuilder, binding: Binding, callback: CallbackType, ticket: str) -> None:
    at, convention = binding.argument.at, wrapper.option.get(CONVENTION)
    if convention in FORTRAN_CONVENTIONS:
        with located_at(at):
            callback = CallbackType(callback.entry, wrapper.ctx.types, convention)
    start = f"{attribute_of(binding)}auto {binding.variable} = "
    if is_stored_callback(binding):
        lines = _stored(binding, callback, start, ticket, wrapper.signature.name)
    else:
        lines = _lent(binding, callback, start, ticket)
    if binding.nullable:
        lines.append(f"if (call.is_none({binding.slot})) {binding.variable} = nullptr;")
    wrapper.add(Stage.UNPACK, "\n".join(lines), at, declares=(binding.variable,), user_code=callback.user_code_in_read)


def _hands_over_userdata(wrapper: WrapperBuilder, callbacks: list[Binding]) -> bool:
    """Whether any C++ of the declaration names the `userdata_f` of one of the callbacks."""
    option = wrapper.option
    texts = [value for node in (option, *option.arguments) for value in node.values.values() if isinstance(value, str)]
    named = names_in(" ".join([*texts, *(argument.constant or "" for argument in option.arguments)]))
    named |= names_used(wrapper.body) | wrapper.ctx.c_names.named_by_macros
    return any(f"userdata_{binding.stem}" in named for binding in callbacks)


def _check_userdata(wrapper: WrapperBuilder, callbacks: list[Binding]) -> None:
    """Refuses a `CONSTANT userdata_g` that no callback gives."""
    known = {f"userdata_{binding.stem}" for binding in callbacks if _has_userdata(binding)}
    for argument in wrapper.option.arguments:
        name = (argument.constant or "").strip()
        if name.startswith("userdata_") and name.isidentifier() and name not in known | wrapper.ctx.c_names.mentioned:
            hint = "write `userdata_f` for a callback `f` whose type has `userdata`"
            raise Error(f"no callback of this function gives {name}", argument.at, hint)


def _declare_ticket(wrapper: WrapperBuilder, callbacks: list[Binding]) -> str:
    """All the callbacks of one call share a ticket, since C often takes one userdata for all. Returns its variable."""
    holder, name = holder_of_callbacks(wrapper.signature), wrapper.fresh("ticket")
    if holder is None or not all(map(is_stored_callback, callbacks)):
        value = "cwrap::new_ticket()"
    elif all(map(_has_userdata, callbacks)) and not _hands_over_userdata(wrapper, callbacks):
        value = f"cwrap::pointer_as_ticket({holder})"  # C is given no userdata, so it must pass the handle itself
    else:  # the same callables get the same ticket again, so that C can find them to remove them
        lasting = [binding for binding in callbacks if binding.argument.get(KEEP_ALIVE) != "latest"]
        value = f"cwrap::ticket_for(call, {holder}, {slots_of(lasting)})"
    wrapper.add(Stage.PREPARE, f"const uintptr_t {name} = {value};")
    return name


def _raise_pending(variable: str, wrapper: WrapperBuilder) -> str:
    """An exception cannot pass through C, so `variable` keeps it until C has returned."""
    freeing = freeing_if_initialised(wrapper.signature, f"{variable}.has_failed()")
    return "\n".join([*freeing, f"{variable}.raise_pending();"])


def _await_stored_callbacks(wrapper: WrapperBuilder) -> None:
    """C may call a stored callback from any function, which then raises that callback's exception."""
    name = wrapper.fresh("in_progress")
    wrapper.ctx.require_header("cwrap/python/callbacks/stored_callbacks.h")
    wrapper.add(Stage.COMMIT, f"cwrap::CallInProgress {name};")
    stage = Stage.FINISH if wrapper.signature.loop else Stage.CHECK_RESULT
    wrapper.add(stage, _raise_pending(name, wrapper), first=True)


def _lower(wrapper: WrapperBuilder) -> None:
    callbacks = [binding for binding in wrapper.signature.bindings.values() if binding.callback and binding.is_given]
    _check_userdata(wrapper, callbacks)
    ticket = _declare_ticket(wrapper, callbacks) if any(map(is_stored_callback, callbacks)) else ""
    for binding in callbacks:
        assert binding.callback
        _declare(wrapper, binding, binding.callback, ticket)
        if not is_stored_callback(binding):
            variable, at = f"callback_{binding.stem}", binding.argument.at
            wrapper.add(Stage.INFER, f"{variable}.start();", at, first=True)  # as soon as the turn is taken
            wrapper.add(Stage.CHECK_RESULT, _raise_pending(variable, wrapper), at)
    if wrapper.invocation and wrapper.ctx.has_python and wrapper.ctx.stores_callbacks:
        _await_stored_callbacks(wrapper)


CALLBACKS = Pass("Callbacks", lower=_lower)
