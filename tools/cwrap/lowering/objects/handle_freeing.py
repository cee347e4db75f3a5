"""The C++ that frees a handle, and that raises if the `free` function reports a failure, as `fclose` can."""

from __future__ import annotations

from cwrap.lowering.calls.rules import message_of, message_parts, raise_if
from cwrap.lowering.compilation import Compilation
from cwrap.model.errors import Error, located_at, suggest
from cwrap.model.location import Location, place_of
from cwrap.model.text import indent, names_in, string_literal
from cwrap.types.freeing import POINTER, call_variables_in, free_call, function_in, parents_in
from cwrap.types.handles import FREE_RAISES, HandleType


def check_free_rules(handle: HandleType, ctx: Compilation) -> None:
    """Refuses a rule of the type's `raises` that could not work."""
    for rule in handle.free_rules or ():
        at = place_of(rule["when"], handle.entry.where(FREE_RAISES))
        if "type" in rule:
            ctx.check_exception(rule["type"], place_of(rule["type"], at))
        if "keep_result" in rule:
            raise Error("close() returns nothing, so `keep_result` cannot apply", at, "remove it")
        with located_at(place_of(rule.get("message", ""), at)):
            user_code = " ".join([rule["when"], *message_parts(rule.get("message", ""))])
        if any(name == "self" or name.startswith("arg_") for name in names_in(user_code)):
            raise Error("the handle is gone once its `free` has run", at, "name only `result` and `errno`")


def status_check(function: str, handle: HandleType) -> str:
    """A C++ callable that takes the result of `function`, and raises if that means a failure."""
    if handle.free_rules is None:
        return f"cwrap::NegativeFails{{{string_literal(function)}}}"
    if not handle.free_rules:
        return "[](const auto&) {}"
    lines = ["[[maybe_unused]] const int saved_errno = errno;"]
    for rule in handle.free_rules:
        fallback = string_literal(f"{function} failed: {rule['when'].strip()}")
        lines.append(raise_if(rule, message_of(rule, [fallback])))
    return "\n".join(["[]([[maybe_unused]] const auto& result) {", *map(indent, lines), "}"])


def parents_named(code: str, at: Location, ctx: Compilation) -> dict[str, HandleType]:
    """The type of each `$Parent` in a handle's `free` or `allocate`."""
    handles = {handle.owner.name: handle for _, handle in ctx.types.declared(HandleType)}
    for name in parents_in(code):
        if name not in handles:
            hint = suggest(name, [POINTER, *handles]) or "write `$pointer`, or `$` and the class of a parent"
            raise Error(f"${name} is no class of a handle", place_of(code, at), hint)
    return {name: handles[name] for name in parents_in(code)}


def checked_free(free: str, handle: HandleType, ctx: Compilation) -> str:
    """A `cwrap::Free` that runs `free` and checks its result."""
    at = place_of(free, handle.entry.at)
    for variable in call_variables_in(free):
        hint = "name a parent by its class, as in `destroy($pointer, $Context)`"
        raise Error(f"a handle is freed after its call has returned, so {variable} is gone by then", at, hint)
    parents = {
        name: f"static_cast<{parent.pointer}>(cwrap::parent_pointer(cwrap_handle, {parent.descriptor}))"
        for name, parent in parents_named(free, at, ctx).items()
    }
    call = f"[=]() -> decltype(auto) {{ return {free_call(free, handle.pointer, 'pointer', parents)}; }}"
    # The rules were written for the type's own `free`. Another function, which a result names, may return nothing.
    needs_result = bool(handle.free_rules) and free == handle.free
    start = f"cwrap::free_and_check{'</* needs a result */ true>' if needs_result else ''}("
    arguments = indent(f"{call},\n{status_check(function_in(free), handle)});")
    head = f"[](void* pointer, const cwrap::Handle*{' cwrap_handle' * bool(parents)}) {{"
    return "\n".join([head, indent(start), indent(arguments), "}"])
