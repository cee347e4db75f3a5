"""Drafts one parameter as an argument, from what the header states and what the rules say."""

from __future__ import annotations

import dataclasses
from typing import Any

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.pointers import DraftedArgument, draft_pointer
from cwrap.importer.drafting.questions import BLANK, Question, question_about
from cwrap.importer.prototypes import Form, Parameter, PassedType, Prototype
from cwrap.importer.rules.model import ONE, TEXT, Keys, is_set
from cwrap.model.location import Text, located


def _with_name(value: Any, name: str) -> Any:
    """Replaces `$name` in a rule's value by the argument's name."""
    return located(value.replace("$name", name), value.at) if isinstance(value, Text) and "$name" in value else value


def unsupported(passed: PassedType, selectors: dict[str, str], keys: Keys) -> Question:
    """The question for a type that cwrap cannot convert."""
    text = f"cwrap has no conversion for `{passed.written}`. Describe it under `types`, or say what to declare instead."
    return Question(passed.written, text, keys, selectors)


def _draft_pointer_to_pointer(parameter: Parameter, name: str, keys: Keys, prototype: Prototype) -> DraftedArgument:
    """Drafts a `T**`, which is either a list, or the address of a pointer for C to set."""
    passed, inner = parameter.passed, parameter.passed.inner
    assert inner
    keys = dict(keys)
    stated = passed.dimensions[0] if len(passed.dimensions) == 1 and parameter.shape else None
    if stated and parameter.shape and inner.form is not Form.POINTER and not is_set(keys, "output"):
        keys.setdefault("list", parameter.shape[1:-1])
    if "list" in keys and inner.is_memory:
        keys.setdefault("shape", TEXT if inner.name == "char" else f"[{BLANK}]")
        inner = dataclasses.replace(inner, const=True) if keys["shape"] == TEXT else inner
        count = keys.pop("list")
        item = draft_pointer(
            dataclasses.replace(parameter, passed=inner, shape=None, direction=None), name, keys, prototype
        )
        question = question_about(parameter, f"How long is each array of `{parameter}`?", {"shape": f"[{BLANK}]"})
        return DraftedArgument(
            item.declarator, {"list": count, **item.keys}, question if BLANK in item.declarator else None
        )
    keys.pop("shape", None)
    if "list" in keys:
        return DraftedArgument(f"{inner.name} {name}", keys)
    is_handle, is_text = inner.form is Form.HANDLE, inner.name == "char"
    if is_handle and parameter.direction == "out" and hints.makes(prototype.name):
        keys.setdefault("output", True)
    declarator = f"{inner.name}* {name}" if is_handle else f"{passed.written} {name}"
    if is_set(keys, "output") and (is_handle or is_text):
        return DraftedArgument(declarator, keys)
    if not is_handle and not is_text:
        return DraftedArgument(declarator, keys, unsupported(passed, {"type": passed.written}, {"value": BLANK}))
    length = hints.length_of(parameter, prototype.parameters)
    is_counted = length and length.is_named and length in hints.neighbours(parameter, prototype.parameters)
    if passed.const or passed.dimensions or not (hints.is_set_by_c(parameter) or (is_handle and not is_counted)):
        suggested: Keys = {"list": length.name if length else "count"}
    else:
        suggested = {"output": True} if is_handle or inner.const else {"output": True, "free": BLANK}
    made = "a new handle, which the caller frees" if is_handle else "text, which `free` frees if it is the caller's"
    text = f"Is `{parameter}` a `list`, or an `output` through which C gives {made}?"
    return DraftedArgument(declarator, keys, question_about(parameter, text, suggested))


def _is_fixed_pointer(parameter: Parameter, keys: Keys) -> bool:
    """Whether the rules' `value` is the pointer itself. For a length that C takes by address, it is the number."""
    if "value" not in keys or is_set(keys, "output") or parameter.passed.form is Form.VALUE or "list" in keys:
        return False
    is_pointer = keys["value"] in ("nullptr", "NULL") or keys["value"].startswith("&")
    return is_pointer or not (keys.get("shape") == ONE and hints.points_to_extent(parameter))


def draft_argument(parameter: Parameter, given: Keys, prototype: Prototype) -> DraftedArgument:
    """Drafts a parameter, to which the rules give the keys `given`."""
    passed, name = parameter.passed, given.get("name", parameter.name)
    keys = {key: _with_name(value, name) for key, value in given.items() if key != "name"}
    if parameter.nullable is False:
        keys = {key: value for key, value in keys.items() if key != "nullable" and (key, value) != ("default", "NULL")}
    if "arg" in keys:
        declarator = keys.pop("arg")
        keys.pop("shape", None)
        return DraftedArgument(declarator, {} if declarator.startswith(("CONSTANT", "argument ")) else keys)
    if _is_fixed_pointer(parameter, keys):
        if passed.form in (Form.CALLBACK, Form.UNKNOWN) or "[" in passed.written:
            return DraftedArgument(located(f"CONSTANT {keys['value']}", keys["value"].at), {})
        return DraftedArgument(f"{passed.written} {name}", {"value": keys["value"]})
    if passed.is_memory:
        drafted = draft_pointer(parameter, name, keys, prototype)
    elif passed.form is Form.POINTER_TO_POINTER:
        drafted = _draft_pointer_to_pointer(parameter, name, keys, prototype)
    else:
        keys.pop("shape", None)
        question = (
            unsupported(passed, {"type": passed.written}, {"value": BLANK}) if passed.form is Form.UNKNOWN else None
        )
        drafted = DraftedArgument(f"{passed.name} {name}", keys, question)
    if parameter.nullable and not {"output", "workspace", "pass"} & drafted.keys.keys():
        drafted.keys.setdefault("nullable", True)
    return drafted
