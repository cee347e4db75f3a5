"""Drafts one parameter as an argument, from what the header states and what the rules say."""

from __future__ import annotations

import copy
import dataclasses
from typing import Any

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.pointers import DraftedArgument, draft_pointer
from cwrap.importer.drafting.questions import BLANK, Question, question_about
from cwrap.importer.prototypes import Form, Parameter, PassedType, Prototype, qualified
from cwrap.importer.rules.model import ONE, TEXT, Keys, is_set
from cwrap.model.location import Text, located


def _with_name(value: Any, name: str) -> Any:
    """Replaces `$name` in a rule's value by the argument's name, also in the items of `fields`."""
    if isinstance(value, list | dict):
        whole = copy.copy(value)  # with its place
        for key in range(len(value)) if isinstance(value, list) else value:
            whole[key] = _with_name(value[key], name)
        return whole
    return located(value.replace("$name", name), value.at) if isinstance(value, Text) and "$name" in value else value


def unsupported(passed: PassedType, selectors: dict[str, str], keys: Keys) -> Question:
    """The question for a type that cwrap cannot convert."""
    text = f"cwrap has no conversion for `{passed.written}`. Describe it under `types`, or say what to declare instead."
    return Question(passed.written, text, keys, selectors)


def _draft_supplied_array(parameter: Parameter, name: str, keys: Keys, prototype: Prototype) -> DraftedArgument | None:
    """Drafts a `T**` through which C gives an array of its own. None if it seems to be something else."""
    passed, inner = parameter.passed, parameter.passed.inner
    if not inner or not inner.is_memory or passed.const or passed.dimensions:
        return None
    shape, element = keys.get("shape", ONE), qualified("void" if inner.is_bytes else inner.name, inner.const)
    others = {key: value for key, value in keys.items() if key != "shape"}
    has_owner = "free" in keys or is_set(keys, "borrowed")
    if shape not in (ONE, TEXT) and is_set(keys, "output") and has_owner:
        return DraftedArgument(f"{element} {name}{shape}", others)
    if inner.is_struct and is_set(keys, "output") and has_owner:  # one struct
        return DraftedArgument(f"{passed.written} {name}", others)
    count = hints.count_set_with(parameter, prototype.parameters)
    if inner.name == "char" and shape in (ONE, TEXT):
        return None
    if not count and shape == ONE and not is_set(keys, "output") and parameter.direction != "out":
        return None
    is_lent = inner.const or hints.lends(prototype)
    suggested: Keys = {"shape": f"[{count.name if count else BLANK}]", "output": True}
    text = f"Does C give an array through `{parameter}`? Name its `free`, or if it stays C's, write `borrowed: true`."
    question = question_about(parameter, text, suggested | ({"borrowed": True} if is_lent else {"free": BLANK}))
    return DraftedArgument(f"{element} {name}[{BLANK}]", others, question)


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
    if "list" not in keys and (supplied := _draft_supplied_array(parameter, name, keys, prototype)):
        return supplied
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


def name_and_keys(parameter: Parameter, given: Keys) -> tuple[str, Keys]:
    """The argument's name and its other keys, from those that the rules give it."""
    name = given.get("name", parameter.name)
    keys = {key: _with_name(value, name) for key, value in given.items() if key != "name"}
    if parameter.nullable is False:
        keys = {key: value for key, value in keys.items() if key != "nullable" and (key, value) != ("default", "NULL")}
    return name, keys


def draft_argument(parameter: Parameter, given: Keys, prototype: Prototype) -> DraftedArgument:
    """Drafts a parameter, to which the rules give the keys `given`."""
    passed, (name, keys) = parameter.passed, name_and_keys(parameter, given)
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
