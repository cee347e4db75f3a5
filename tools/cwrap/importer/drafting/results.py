"""A function's result as `return`, or the question of how long it is and who frees it."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.arguments import unsupported
from cwrap.importer.drafting.questions import BLANK, Question
from cwrap.importer.prototypes import Form, Prototype
from cwrap.importer.rules.model import Keys, is_set


class Returned(NamedTuple):
    value: Any  # of `return`; None for void
    question: Question | None = None


def _about(prototype: Prototype, text: str, answer: Any) -> Question:
    written = prototype.result.written
    return Question(f"the result {written}", text.format(written), {"return": answer}, {"result": written})


def _handle(prototype: Prototype, keys: Keys, has_free: bool) -> Returned:
    """The rules have named the function that frees it, so one that is called `create` or `copy` is its partner."""
    name = prototype.result.name
    if prototype.result.const:
        return Returned(name)
    if prototype.deallocator:
        return Returned({"type": name, "free": prototype.deallocator})
    alike = [parameter for parameter in prototype.parameters if parameter.passed.name.removeprefix("const ") == name]
    may_give_back = any(not parameter.passed.const for parameter in alike)  # as freopen does
    is_new = hints.makes(prototype.name) and not may_give_back
    is_copy = has_free and hints.returns_a_copy(prototype.name) and len(alike) == 1
    if prototype.allocates or is_new or is_copy or is_set(keys, "constructor"):
        return Returned(name)
    if not has_free:
        return Returned({"type": name, "borrowed": True})
    text = "Does the `{}` that C returns stay its own (`borrowed: true`), or is it the caller's to free?"
    is_doubtful = hints.makes(prototype.name) or hints.copies(prototype.name)
    return Returned(name, _about(prototype, text, {"borrowed": BLANK if is_doubtful else True}))


def _memory(prototype: Prototype) -> Returned:
    result, free = prototype.result, prototype.deallocator
    spelled = result.element
    freeing: Keys = {"free": free or BLANK} if free or not result.const else {}
    if result.name == "char":
        is_counted = any(map(hints.points_to_length, prototype.parameters))
        is_counted |= not result.const and any(map(hints.is_length, prototype.parameters))
        value = {"type": f"{spelled}*", **freeing} if freeing else f"{spelled}*"
        if not is_counted and (result.const or free):
            return Returned(value)
        text = "Is the `{}` that C returns text that ends in NUL, and what frees it? Remove `free` if nothing must."
        return Returned(value, _about(prototype, text, value))
    if result.is_struct:
        value = {"type": f"{spelled}*", **freeing}
        text = "Is the `{}` that C returns one struct to copy, and what frees it? Else make it a handle under `types`."
        return Returned(value, _about(prototype, text, value))
    value = {"type": f"{spelled}[{BLANK}]", **freeing}
    text = "How long is the `{}` that C returns, and what frees it? For text, write `return: const char*`."
    return Returned(value, _about(prototype, text, value))


def draft_result(prototype: Prototype, keys: Keys, has_free: bool) -> Returned:
    """`has_free` is for a handle's type."""
    result, given = prototype.result, keys.get("return")
    if isinstance(given, dict) and "type" not in given:
        whole = copy.copy(given)  # with its place
        whole["type"] = f"{result.element}*" if result.is_memory else result.name
        return Returned(whole)
    if given is not None or result.form is Form.VOID:
        return Returned(given)
    if result.form is Form.VALUE:
        return Returned(result.name)
    if result.form is Form.HANDLE:
        return _handle(prototype, keys, has_free)
    if result.is_memory:
        return _memory(prototype)
    return Returned(result.written, unsupported(result, {"result": result.written}, {"return": BLANK}))
