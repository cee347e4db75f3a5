"""Drafts a function's `return`, or else the question of how long the result is and who frees it."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.arguments import unsupported
from cwrap.importer.drafting.questions import BLANK, Question
from cwrap.importer.prototypes import Form, Prototype
from cwrap.importer.rules.model import Keys, is_set


class DraftedResult(NamedTuple):
    value: Any  # of `return`; None for void
    question: Question | None = None


def _question_about_result(prototype: Prototype, text: str, answer: Any) -> Question:
    """A question about the result. `{}` in its text stands for the result's type."""
    written = prototype.result.written
    return Question(f"the result {written}", text.format(written), {"return": answer}, {"result": written})


def _draft_handle(prototype: Prototype, keys: Keys, has_free: bool) -> DraftedResult:
    """Drafts a returned handle, which is either the caller's to free or borrowed.

    Here a name does settle the matter: what `create`, `new` or `open` returns is the caller's.
    """
    name = prototype.result.name
    if prototype.result.const:
        return DraftedResult(name)
    if prototype.deallocator:
        return DraftedResult({"type": name, "free": prototype.deallocator})
    alike = [parameter for parameter in prototype.parameters if parameter.passed.name.removeprefix("const ") == name]
    may_give_back = any(not parameter.passed.const for parameter in alike)  # as freopen does
    is_new = hints.makes(prototype.name) and not may_give_back
    is_copy = has_free and hints.returns_a_copy(prototype.name) and len(alike) == 1
    if prototype.allocates or is_new or is_copy or is_set(keys, "constructor"):
        return DraftedResult(name)
    if not has_free:
        return DraftedResult({"type": name, "borrowed": True})
    text = "Does the `{}` that C returns stay its own (`borrowed: true`), or is it the caller's to free (`false`)?"
    has_owner = any(parameter.passed.form is Form.HANDLE for parameter in prototype.parameters)
    is_doubtful = (
        hints.makes(prototype.name) or hints.copies(prototype.name) or not (has_owner or hints.finds(prototype.name))
    )
    return DraftedResult(name, _question_about_result(prototype, text, {"borrowed": BLANK if is_doubtful else True}))


def _draft_memory(prototype: Prototype) -> DraftedResult:
    """Drafts a returned pointer to text, a struct or an array."""
    result, free = prototype.result, prototype.deallocator
    spelled = result.element
    freeing: Keys = {"free": free or BLANK} if free or not result.const else {}
    if result.name == "char":
        is_counted = any(map(hints.points_to_length, prototype.parameters))
        is_counted |= not result.const and any(map(hints.is_length, prototype.parameters))
        value = {"type": f"{spelled}*", **freeing} if freeing else f"{spelled}*"
        if not is_counted and (result.const or free):
            return DraftedResult(value)
        text = "Is the `{}` that C returns text that ends in NUL, and what frees it? Remove `free` if nothing must."
        return DraftedResult(value, _question_about_result(prototype, text, value))
    if result.is_struct:
        value = {"type": f"{spelled}*", **freeing}
        text = "Is the `{}` that C returns one struct to copy, and what frees it? Else make it a handle under `types`."
        return DraftedResult(value, _question_about_result(prototype, text, value))
    count = hints.count_set_with(None, prototype.parameters)
    value = {"type": f"{spelled}[{count.name if count else BLANK}]", **freeing}
    if not free and hints.lends(prototype):
        value = {"type": value["type"], "borrowed": True}
        text = "How long is the `{}` that C returns, and does it point into the handle? If not, name its `free`."
        return DraftedResult(value, _question_about_result(prototype, text, value))
    text = "How long is the `{}` that C returns, and what frees it? For text, write `return: const char*`."
    return DraftedResult(value, _question_about_result(prototype, text, value))


def draft_result(prototype: Prototype, keys: Keys, has_free: bool) -> DraftedResult:
    """Drafts the result. If it is a handle, `has_free` says whether its type has a function that frees it."""
    result, given = prototype.result, keys.get("return")
    if isinstance(given, dict) and "type" not in given:
        whole = copy.copy(given)  # with its place
        whole["type"] = f"{result.element}*" if result.is_memory else result.name
        return DraftedResult(whole)
    if given is not None or result.form is Form.VOID:
        return DraftedResult(given)
    if result.form is Form.VALUE:
        return DraftedResult(result.name)
    if result.form is Form.HANDLE:
        return _draft_handle(prototype, keys, has_free)
    if result.is_memory:
        return _draft_memory(prototype)
    return DraftedResult(result.written, unsupported(result, {"result": result.written}, {"return": BLANK}))
