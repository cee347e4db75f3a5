"""Asks about a handle that the rules declare for a struct, and that no function gives to Python.

A function that takes such a handle would build, but nobody could call it.
"""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.functions import DraftedFunction
from cwrap.importer.drafting.open_types import OpenTypes, handle_of
from cwrap.importer.drafting.questions import BLANK, Question, short_list
from cwrap.importer.output.yaml_text import flow
from cwrap.importer.prototypes import PassedType, Prototype, Struct
from cwrap.importer.rules.model import Rules
from cwrap.model.text import names_in


def _named_as_results(rules: Rules) -> set[str]:
    """The names in all the places where the rules themselves may give Python a handle."""
    entries = [*(entry.keys for entry in rules.types.values()), *(rule.keys for rule in rules.rules)]
    places = ("return", "arg", "arguments", "options", "callback", "fields", "struct", "alias")
    texts = (flow(keys[key]).replace('"', " ") for keys in entries for key in places if key in keys)
    return rules.made_by_hand | names_in(" ".join(texts))


def _question(passed: PassedType, struct: Struct | None, takers: Sequence[DraftedFunction]) -> Question:
    if struct and struct.makers:
        makers = short_list(sorted(struct.makers, key=lambda function: not hints.makes(function)))
        text = (
            f"Nothing gives Python a `{handle_of(passed)}`. Other headers have {makers}: declare one under `functions`."
        )
        return Question(passed.written, f"{text} Or do without the functions that take it.")
    text = (
        f"Nothing gives Python a `{handle_of(passed)}`. Which function fills one in? If Python should, remove the"
        " `handle`, and answer the question about the struct's members."
    )
    for function in takers:
        name = function.prototype.name
        own = [handle for handle in function.handles(are_made=False) if handle.passed.struct == passed.struct]
        if (hints.makes(name) or {"init", "start"} & set(hints.words(name))) and not own[0].passed.const:
            selectors = {"function": name, "argument": own[0].name}
            return Question(passed.written, text, {"output": True}, selectors)
    return Question(passed.written, text, {"output": True}, {"function": BLANK, "argument": BLANK})


def ask_about_unmade_handles(
    functions: Sequence[DraftedFunction], prototypes: Sequence[Prototype], types: OpenTypes
) -> None:
    """Adds the question to each function that needs such a handle. `prototypes` include those that are left out."""
    made = {handle.passed.struct for function in functions for handle in function.handles(are_made=True)}
    for prototype in prototypes:
        made.add(prototype.result.struct)
        made.update(parameter.passed.inner.struct for parameter in prototype.parameters if parameter.passed.inner)
    named = _named_as_results(types.rules)
    takers: dict[str, dict[DraftedFunction, PassedType]] = {}
    for function in functions:
        for passed in (handle.passed for handle in function.handles(are_made=False)):
            is_named = not named.isdisjoint(names_in(f"{passed.name} {passed.struct}") - {"const", "struct"})
            if passed.struct and passed.is_declared and passed.struct not in made and not is_named:
                takers.setdefault(passed.struct, {})[function] = passed
    for struct, own in takers.items():
        question = _question(next(iter(own.values())), types.structs.read(struct), list(own))
        for function in own:
            function.questions.append(question)
