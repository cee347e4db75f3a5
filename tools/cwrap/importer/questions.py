"""What a header leaves open. Each question is asked once, with the rule that would answer it."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cwrap.importer.prototypes import Parameter, Prototype
from cwrap.importer.rules import Keys, Rule
from cwrap.importer.yaml_text import WIDTH, flow

BLANK = "?"
_NAMES_SHOWN = 2


@dataclass
class Question:
    """Two are the same question if their `text` is, whatever they suggest."""

    subject: str
    text: str
    keys: Keys = field(default_factory=dict)  # the suggested answer
    selectors: Mapping[str, str] = field(default_factory=dict)  # of its rule, beside `function`
    is_about_type: bool = False  # then `keys` are its entry of `types`


Asked = dict[str, Question]  # one question, by function
Takers = dict[str | None, list[Prototype]]  # the functions that have an argument of each name; under None, all


def about(parameter: Parameter, text: str, keys: Keys) -> Question:
    selectors = {"type": parameter.passed.written, "argument": parameter.name}
    return Question(str(parameter), text, keys, selectors)


def listed(names: Sequence[str], shown: int = _NAMES_SHOWN) -> str:
    rest = len(names) - shown
    return f"{', '.join(names[:shown])} and {rest} more" if rest > 1 else ", ".join(names)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def wrapped(text: str) -> list[str]:
    whole = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(whole, WIDTH, break_on_hyphens=False, break_long_words=False)
    return [line.replace("\0", " ") for line in lines]


def _in_order(open_questions: Mapping[str, Sequence[Question]]) -> Iterator[tuple[Asked, int]]:
    """Each with the functions that it frees once those before it are answered. The next is what frees the most."""
    groups: dict[str, Asked] = {}
    for function, questions in open_questions.items():
        for question in questions:
            groups.setdefault(question.text, {}).setdefault(function, question)
    waiting = {function: {each.text for each in questions} for function, questions in open_questions.items()}
    frees = Counter(min(texts) for texts in waiting.values() if len(texts) == 1)
    while groups:
        text = max(groups, key=lambda each: (frees[each], len(groups[each])))
        asked = groups.pop(text)
        yield asked, frees[text]
        for function in asked:
            waiting[function].remove(text)
            frees.update(waiting[function] if len(waiting[function]) == 1 else ())


def _answers(asked: Asked, takers: Takers, all_arguments: set[str]) -> Iterator[str]:
    """A rule names its functions only if it would otherwise change more of them for good."""
    alike: dict[str, list[str]] = {}
    for function, question in asked.items():
        alike.setdefault(flow([question.selectors, question.keys]), []).append(function)
    remaining = dict(asked)
    for functions in sorted(alike.values(), key=len, reverse=True):
        question = asked[functions[0]]
        if question.is_about_type:
            yield f"  {flow(question.subject)}: {flow(question.keys)}"
        elif not question.keys:
            yield from (f"  - {each}" for each in functions)
        else:
            selectors: dict[str, Any] = {name: [value] for name, value in question.selectors.items()}
            rule = Rule(question.keys, **selectors)
            reached = {
                each.name for each in takers[question.selectors.get("argument")] if rule.reaches(each, all_arguments)
            }
            overruled = {name for name, later in remaining.items() if later.keys.keys() >= question.keys.keys()}
            is_general = selectors and set(functions) <= reached <= overruled
            named = {} if is_general else {"function": functions if len(functions) > 1 else functions[0]}
            yield f"  - {flow({**named, **question.selectors, **question.keys})}"
        remaining = {name: each for name, each in remaining.items() if name not in functions}


def ranked(
    open_questions: Mapping[str, Sequence[Question]], prototypes: Sequence[Prototype], all_arguments: set[str]
) -> list[list[str]]:
    """The lines of each question. `open_questions` are by function."""
    takers: Takers = {None: list(prototypes)}
    for each in prototypes:
        for parameter in each.parameters:
            takers.setdefault(parameter.name, []).append(each)
    blocks = []
    for asked, frees in _in_order(open_questions):
        first = next(iter(asked.values()))
        section = "types" if first.is_about_type else "rules" if first.keys else "skip"
        effect = f"Completes {frees} of {counted(len(asked), 'function')}: {listed(list(asked))}."
        start = [*wrapped(f"QUESTION: {first.text}"), *wrapped(f"{effect} Under `{section}`:")]
        blocks.append([*start, *_answers(asked, takers, all_arguments)])
    return blocks
