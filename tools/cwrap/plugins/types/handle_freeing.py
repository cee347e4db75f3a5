"""The C++ that frees a handle, and raises if its `free` says that it has failed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cwrap.analysis.keys import Rule
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import TypeEntry
from cwrap.model.text import indent, names_in, string_literal, unshadowed
from cwrap.pipeline.context import Context
from cwrap.plugins.calls.raises import message_parts

FREE_RAISES = Key(
    "raises",
    on="type",
    type=list[Rule],
    doc="When a handle's `free` has failed, by its `result`. Default: if that is negative. `[]`: never.",
)


def check_rules(entry: TypeEntry, ctx: Context) -> None:
    for rule in entry.get(FREE_RAISES, ()):
        at = place_of(rule["when"], entry.where(FREE_RAISES))
        if "type" in rule:
            ctx.check_exception(rule["type"], place_of(rule["type"], at))
        if "keep_result" in rule:
            raise Error("close() returns nothing, so `keep_result` cannot apply", at, "remove it")
        with located_at(place_of(rule.get("message", ""), at)):
            written = " ".join([rule["when"], *message_parts(rule.get("message", ""))])
        if any(name == "self" or name.startswith("arg_") for name in names_in(written)):
            raise Error("the handle is gone once its `free` has run", at, "name only `result` and `errno`")


def _raising(rule: Mapping[str, Any], function: str) -> str:
    when, uses_errno = rule["when"].strip(), rule.get("errno")
    if "message" in rule:
        parts = list(message_parts(rule["message"]))
    else:
        parts = ["strerror(saved_errno)" if uses_errno else string_literal(f"{function} failed: {when}")]
    error = rule.get("type", "OSError" if uses_errno else "RuntimeError")
    message = " << ".join(["cwrap::Text()", *parts])
    return f'if ({when}) cwrap::fail("{error}", {message}{", saved_errno" if uses_errno else ""});'


def status_check(function: str, rules: Sequence[Mapping[str, Any]] | None) -> str:
    """A C++ callable that takes the result of `function`. Without rules, a negative one is a failure."""
    if rules is None:
        return f"cwrap::NegativeFails{{{string_literal(function)}}}"
    if not rules:
        return "[](const auto&) {}"
    lines = ["[[maybe_unused]] const int saved_errno = errno;", *(_raising(rule, function) for rule in rules)]
    return "\n".join(["[]([[maybe_unused]] const auto& result) {", *map(indent, lines), "}"])


def checked_free(function: str, pointer: str, rules: Sequence[Mapping[str, Any]] | None, is_own: bool) -> str:
    """A `cwrap::Free`. The rules were written for the type's own `free`, so another may return nothing."""
    call = f"[=]() -> decltype(auto) {{ return {unshadowed(function)}(static_cast<{pointer}>(pointer)); }}"
    start = f"cwrap::free_and_check{'</* needs a result */ true>' if rules and is_own else ''}("
    arguments = indent(f"{call},\n{status_check(function, rules)});")
    return "\n".join(["[](void* pointer) {", indent(start), indent(arguments), "}"])
