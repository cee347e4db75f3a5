"""Drafts a pointer to values or text: its declarator, or else the question of how much it points to."""

from __future__ import annotations

from typing import NamedTuple

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.questions import BLANK, Question, question_about
from cwrap.importer.prototypes import Form, Parameter, Prototype, qualified
from cwrap.importer.rules.model import ONE, TEXT, Keys, is_set
from cwrap.model.errors import Error


class DraftedArgument(NamedTuple):
    """An argument as the draft will have it. While it has a question, its declarator may hold a `?`."""

    declarator: str
    keys: Keys
    question: Question | None = None
    companion: Keys | None = None  # a further argument, which C does not get


def shape_with(parameter: Parameter, length: str) -> str:
    """A shape with this first length. Further lengths are the header's if they are numbers, and otherwise `?`."""
    inner = [dimension if dimension and dimension.isdigit() else BLANK for dimension in parameter.passed.dimensions[1:]]
    return "".join(f"[{dimension}]" for dimension in (length, *inner))


def _suggested(parameter: Parameter, prototype: Prototype) -> Keys:
    """The keys that a question suggests for a pointer, guessed from names and from the function's body."""
    passed, others = parameter.passed, prototype.parameters
    length, stride = hints.length_of(parameter, others), hints.stride_of(parameter, others)
    direction = parameter.direction or (None if passed.const else prototype.body_does.get(parameter.name))
    if hints.points_to_extent(parameter):
        return {"shape": ONE}
    if passed.form is Form.TEXT and not length:
        return {"shape": f"[{BLANK}]" if hints.is_buffer(parameter) else TEXT}
    may_be_one = not passed.dimensions or passed.dimensions in (("1",), ("static 1",))
    # `output: true` alone says one value only of a plain pointer to something wider than a byte.
    one_output: Keys = {"shape": ONE, "output": True} if passed.dimensions or passed.is_narrow else {"output": True}
    is_beside_memory = any(other.passed.is_memory for other in others if other is not parameter)
    if may_be_one and hints.points_to_length(parameter) and is_beside_memory:
        return one_output if direction != "inout" else {**one_output, "value": BLANK}
    if parameter.name in prototype.body_uses_one or (not length and not stride and hints.is_one_value(parameter)):
        return {"shape": ONE} if passed.const or direction in ("in", "inout") else one_output
    keys: Keys = {"shape": shape_with(parameter, length.name if length else BLANK)}
    if stride and hints.is_leading_dimension(stride):
        keys = {"shape": f"[{BLANK}][{BLANK}]", "layout": "C_padded"}
    elif stride and passed.is_bytes:
        keys = {"shape": f"[{BLANK}]"}
    elif stride:
        keys["layout"] = "strided"
    if not passed.const and hints.is_scratch(parameter):
        keys["workspace"] = True
    elif direction == "out" and not parameter.direction:
        keys["output"] = True
    elif direction == "in" and not parameter.direction:
        return {"arg": f"const {passed.name} $name{keys.pop('shape')}", **keys}
    return keys


def _question(parameter: Parameter, prototype: Prototype) -> Question:
    passed = parameter.passed
    if passed.form is Form.TEXT:
        text = f"Is `{parameter}` text that ends in NUL (`shape: {TEXT}`), or how many bytes are in it?"
    elif passed.is_bytes:
        text = f"How many bytes are in `{parameter}`?"
    else:
        text = f"How many elements are in `{parameter}`, or is it one value (`shape: {ONE}`)?"
    return question_about(
        parameter,
        text if passed.const else f"{text} If C only writes it, add `output: true`.",
        _suggested(parameter, prototype),
    )


def _one_value(parameter: Parameter, name: str, keys: Keys, const: bool) -> DraftedArgument:
    """Drafts a pointer to a single value, which C reads, writes, or both."""
    element = parameter.passed.name
    if is_set(keys, "output") and parameter.passed.is_narrow and not parameter.passed.is_struct and "list" not in keys:
        keys = {"value": "0", **keys}  # which tells cwrap that room for one byte is meant
    if is_set(keys, "output") or "list" in keys:
        return DraftedArgument(
            f"{element}* {name}" if "list" not in keys else f"{qualified(element, const)} {name}", keys
        )
    if parameter.passed.is_struct and const:
        return DraftedArgument(f"const {element}* {name}", keys)
    if const:
        return DraftedArgument(f"{element} {name}", {"pass": f"&arg_{name}", **keys})
    # C may read it and write it, so Python gives one value and gets another back.
    given = {"arg": f"{element} {name}", **keys, "pass": False}
    return DraftedArgument(f"{element}* {name}_out", {"output": True, "value": f"arg_{name}"}, companion=given)


def draft_pointer(parameter: Parameter, name: str, keys: Keys, prototype: Prototype) -> DraftedArgument:
    """Drafts a pointer under the name `name`, with the keys that the rules give it."""
    passed, shape = parameter.passed, keys.get("shape", parameter.shape)
    keys = {key: value for key, value in keys.items() if key != "shape"}
    const = passed.const or (parameter.direction == "in" and not is_set(keys, "output"))
    if parameter.direction == "out" and not {"workspace", "copy", "output", "list"} & keys.keys():
        keys["output"] = True
    if shape == TEXT:
        if not passed.is_bytes and "char" not in passed.written:
            raise Error(f"'{parameter}' of {prototype.name} cannot be text", shape.at, "select it by `type` too")
        if not const:
            hint = 'if C only reads it, write `arg: "const char* $name"`'
            raise Error(f"C may write to '{parameter}' of {prototype.name}, and a str cannot change", shape.at, hint)
        if passed.name not in ("void", "char"):
            keys = {"pass": f"reinterpret_cast<{passed.written}>(const_cast<char*>(arg_{name}))", **keys}
        return DraftedArgument(f"const char* {name}", keys)
    if shape and shape != ONE:
        return DraftedArgument(f"{qualified('void' if passed.is_bytes else passed.name, const)} {name}{shape}", keys)
    is_output_by_rule = is_set(keys, "output") and hasattr(keys["output"], "at")  # by a rule, and not by the header
    if shape or "list" in keys or (is_output_by_rule and not passed.dimensions and not passed.is_narrow):
        return _one_value(parameter, name, keys, const)
    if passed.form is Form.TEXT and not hints.may_be_counted(parameter, prototype.parameters):
        return DraftedArgument(f"const char* {name}", keys)
    question = _question(parameter, prototype)
    if passed.is_struct:
        return DraftedArgument(f"{qualified(passed.name, const)}* {name}", keys, question)
    element = "void" if passed.is_bytes else passed.name
    return DraftedArgument(f"{qualified(element, const)} {name}{shape_with(parameter, BLANK)}", keys, question)
