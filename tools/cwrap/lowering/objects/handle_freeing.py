"""The C++ that frees a handle, and that raises if the `free` function reports a failure, as `fclose` can."""

from __future__ import annotations

from cwrap.lowering.calls.rules import message_of, message_parts, raise_if
from cwrap.lowering.compilation import Compilation
from cwrap.model.errors import Error, located_at
from cwrap.model.location import place_of
from cwrap.model.text import indent, names_in, string_literal, unshadowed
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


def checked_free(function: str, handle: HandleType) -> str:
    """A `cwrap::Free` that calls `function` and checks its result."""
    pointer = f"static_cast<{handle.pointer}>(pointer)"
    call = f"[=]() -> decltype(auto) {{ return {unshadowed(function)}({pointer}); }}"
    # The rules were written for the type's own `free`. Another function, which a result names, may return nothing.
    needs_result = bool(handle.free_rules) and function == handle.free
    start = f"cwrap::free_and_check{'</* needs a result */ true>' if needs_result else ''}("
    arguments = indent(f"{call},\n{status_check(function, handle)});")
    return "\n".join(["[](void* pointer) {", indent(start), indent(arguments), "}"])
