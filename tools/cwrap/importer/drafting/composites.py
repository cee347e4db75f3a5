"""Drafts a parameter whose struct the wrapper fills: from `fields`, from an array with `as`, or from one Python object.

The header alone never makes a parameter such a *composite*. The rules do, so `as_answered` first gives the prototype
the forms that follow from them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping

from cwrap.importer.drafting import hints, member_hints, struct_entries
from cwrap.importer.drafting.open_structs import OpenStructs
from cwrap.importer.drafting.pointers import DraftedArgument
from cwrap.importer.drafting.questions import BLANK, Question, question_about
from cwrap.importer.prototypes import Form, Parameter, PassedType, Prototype, qualified
from cwrap.importer.rules.model import ONE, Answers, Keys, Rules, declarator_of, is_set
from cwrap.model.errors import Error


def _is_described(passed: PassedType, given: Keys, structs: OpenStructs) -> bool:
    """Whether Python passes an array for it. A type that is also a handle or a struct stays that without a shape."""
    if "as" in given or not passed.descriptor:
        return "as" in given
    if "arg" in given:
        return "[" in given["arg"]
    is_only_lent = passed.form is Form.HANDLE and passed.struct is not None and not structs.is_made_by_c(passed)
    return given.get("shape", ONE) != ONE or passed.form is Form.UNKNOWN or not passed.is_declared or is_only_lent


def _is_composite(passed: PassedType, given: Keys, structs: OpenStructs) -> bool:
    if "fields" in given:
        return True
    if "value" in given and not is_set(given, "output"):
        return False
    if _is_described(passed, given, structs):
        return True
    is_one_input = given.get("shape", ONE) == ONE and "list" not in given and not is_set(given, "output")
    is_struct = passed.form in (Form.VALUE, Form.POINTER) and structs.has_parts(passed.struct)
    return (is_struct or structs.is_for_python_to_fill(passed)) and is_one_input and "arg" not in given


def _count_of_parts(declarator: str, rules: Rules) -> int | None:
    """How many of C's parameters a declarator such as `Sparse s` stands for. None unless its type has `parts`."""
    given = rules.type_among(declarator.split()[-2:-1]) if "[" not in declarator else None
    if given is None or "parts" not in given.keys:
        return None
    others = dataclasses.replace(rules, types={key: own for key, own in rules.types.items() if own is not given})
    passed = [
        part for part in given.keys["parts"] if not isinstance(part, Mapping) or is_set({"pass": True, **part}, "pass")
    ]
    return sum(_count_of_parts(declarator_of(part), others) or 1 for part in passed)


def as_answered(prototype: Prototype, answers: Answers, structs: OpenStructs, rules: Rules) -> Prototype:
    """The prototype with the form COMPOSITE where that applies. A type with `parts` also replaces those that follow."""
    parameters, rest = [], list(prototype.parameters)
    while rest:
        parameter = rest.pop(0)
        passed, given = parameter.passed, answers.arguments[parameter.name]
        if count := _count_of_parts(given.get("arg", ""), rules):
            if count - 1 > len(rest):
                message = f"'{given['arg']}' stands for {count} parameters, and {prototype.name} has {len(rest) + 1}"
                raise Error(f"{message} from '{parameter.name}' on", given["arg"].at, "select the first of them")
            del rest[: count - 1]
            parameter = dataclasses.replace(parameter, passed=PassedType(Form.COMPOSITE, "", passed.written))
        elif _is_composite(passed, given, structs):
            composite = dataclasses.replace(passed, form=Form.COMPOSITE, underlying=passed)
            parameter = dataclasses.replace(parameter, passed=composite, shape=None)
        parameters.append(parameter)
    if parameters == prototype.parameters:
        return prototype
    return dataclasses.replace(prototype, parameters=[dataclasses.replace(parameter) for parameter in parameters])


def _spelled(passed: PassedType, name: str) -> str:
    """The type as `name` or a pointer to it, since cwrap would not see the pointer in a typedef."""
    return f"{qualified(name, passed.const)}*" if passed.by_address else name


def _element(passed: PassedType, structs: OpenStructs, rules: Rules) -> str | None:
    """The type of the elements that a descriptor describes, if one of its members is given `$view.data` as it is."""
    struct, given = structs.read(passed.struct), rules.descriptor_among([passed.descriptor or ""])
    if not struct or not given or not isinstance(members := given.keys["array"], Mapping):
        return None
    data = (member.passed for member in struct.members if members.get(member.name, "").strip() == "$view.data")
    return next((pointer.name for pointer in data if pointer.is_memory and pointer.name != "void"), None)


def _draft_described(
    parameter: Parameter, name: str, keys: Keys, structs: OpenStructs, rules: Rules
) -> DraftedArgument:
    """Drafts an array that C takes through a descriptor. The header gives `as`, and often the element's type."""
    passed, element = parameter.passed, _element(parameter.passed, structs, rules)
    shape, declarator = keys.pop("shape", ONE), keys.pop("arg", None)
    if passed.descriptor:
        is_the_struct = passed.descriptor in getattr(structs.read(passed.struct), "names", ())
        keys.setdefault("as", _spelled(passed, passed.descriptor) if is_the_struct else passed.descriptor)
    is_const = passed.const and not is_set(keys, "output")
    if declarator or (element and shape != ONE):
        return DraftedArgument(declarator or f"{qualified(element or '', is_const)} {name}{shape}", keys)
    text = f"What array does a `{passed.written}` describe? With `$name` in its dimensions, each array has its own."
    text += " Arrays that share a name such as `n` must agree."
    suggested = struct_entries.described_array(structs.read(passed.struct), is_const, bool(element))
    question = Question(str(parameter), text, suggested, {"type": passed.written})
    return DraftedArgument(f"{qualified(element or BLANK, is_const)} {name}[{BLANK}]", keys, question)


def _ask_for_fields(parameter: Parameter, prototype: Prototype, structs: OpenStructs) -> Question | None:
    """If C seems to leave results in the struct's numbers, suggests `fields`, which can give them to Python."""
    passed, struct = parameter.passed, structs.read(parameter.passed.struct)
    if not struct or not passed.by_address or passed.const or any(map(struct_entries.holds_struct, struct.members)):
        return None
    if structs.inits.get(struct.name) == prototype.name:  # it sets every member, and none of them is a result
        return None
    if not (results := [f"`{member.name}`" for member in struct.members if member_hints.is_set_by_c(member)]):
        return None
    text = (
        f"How does Python fill a `{passed.written}`, and does C set {', '.join(results)}? Under `fields`, each"
        " member is an argument, and a number with `output` comes back. Add `const` to an array that C only reads. If C"
        " keeps the struct, make it a `handle` instead."
    )
    keys = struct_entries.as_fields(struct, structs.inits.get(struct.name))
    return Question(str(parameter), text, keys, {"type": passed.written})


def _ask_about_pointer(parameter: Parameter, keys: Keys, prototype: Prototype) -> Question | None:
    """Asks what a pointer to a struct with parts leaves open: whether C changes the struct, and whether it is one."""
    passed, beside = parameter.passed, hints.neighbours(parameter, prototype.parameters)
    if not passed.by_address or "output" in keys:
        return None
    if not passed.const:
        text = (
            f"Does C leave the members of a `{passed.written}` as they are, and write only into its arrays? A number"
            " that it sets needs `fields` with `output`. If it allocates or frees the arrays, declare a `handle`."
        )
        answer = BLANK if member_hints.may_replace_arrays(prototype.name) else False
        return Question(str(parameter), text, {"output": answer}, {"type": passed.written})
    if "shape" in keys or not (passed.dimensions or any(map(hints.is_length, beside))):
        return None
    is_doubtful = passed.dimensions or not any(other.passed.has_length for other in prototype.parameters)
    text = f"Is `{parameter}` one struct (`shape: {ONE}`)? cwrap cannot make an array of structs that point to arrays."
    return question_about(parameter, text, {"shape": BLANK if is_doubtful else ONE})


def draft_composite(
    parameter: Parameter, name: str, keys: Keys, prototype: Prototype, structs: OpenStructs, rules: Rules
) -> tuple[DraftedArgument, list[Question]]:
    """Drafts a parameter of the form COMPOSITE. Also returns the questions about its type."""
    passed, underlying = parameter.passed, parameter.passed.underlying
    if underlying is None:  # its type has `parts`
        keys.pop("shape", None)
        questions = list(structs.ask_about_declared(keys))
        return DraftedArgument(keys.pop("arg"), keys), questions
    if "fields" not in keys and _is_described(underlying, keys, structs):
        return _draft_described(parameter, name, keys, structs, rules), list(structs.ask_about_descriptor(passed))
    struct = structs.read(passed.struct)
    declarator = f"{_spelled(passed, structs.entry_of(struct)[0]) if struct else passed.written} {name}"
    others = {key: value for key, value in keys.items() if key not in ("arg", "shape")}
    if "fields" in keys:
        return DraftedArgument(keys.get("arg", declarator), others), list(structs.ask_about_fields(passed, keys))
    question = None if "output" in keys else _ask_for_fields(parameter, prototype, structs)
    if structs.is_for_python_to_fill(underlying):
        return DraftedArgument(declarator, others, question), [] if question else structs.questions(underlying)
    question = question or _ask_about_pointer(parameter, keys, prototype)
    return DraftedArgument(declarator, others, question), list(structs.ask_about_members(passed.struct))


def ask_about_keeping(parameter: Parameter, argument: DraftedArgument, structs: OpenStructs) -> Iterator[Question]:
    """Asks whether a handle goes on using a struct that the wrapper has filled, or the arrays in it."""
    keys, struct = argument.keys, structs.read(parameter.passed.struct)
    members = keys.get("fields") or (
        structs.entry_of(struct)[1].get("struct", ()) if struct and "as" not in keys else ()
    )
    is_answered = any(isinstance(own, Mapping) and "keep_alive" in own for own in (keys, *members))
    if not argument.question and not is_answered:
        text = (
            f"Does a handle still use the `{parameter.passed.written}` after the call? If not, write"
            " `keep_alive: false`. The struct lasts only for the call, so if C keeps its address, make it a `handle`."
            " If C keeps only its arrays, give those `keep_alive: true`."
        )
        yield question_about(parameter, text, {"keep_alive": BLANK})
