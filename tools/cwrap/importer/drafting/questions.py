"""The questions of an import. Each is asked once, for all its functions, with the rule that would answer it."""

from __future__ import annotations

import heapq
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cwrap.importer.output.yaml_text import WIDTH, flow
from cwrap.importer.prototypes import Parameter, Prototype
from cwrap.importer.rules.index import RuleIndex
from cwrap.importer.rules.model import Keys, Rule

BLANK = "?"
_NAMES_SHOWN = 2


@dataclass
class Question:
    """Something that the header leaves open. Two with the same `text` are one question, whatever they suggest."""

    subject: str  # a few words for the "OPEN:" line above the function, or the name of the type
    text: str
    keys: Keys = field(default_factory=dict)  # the suggested answer
    selectors: Mapping[str, str] = field(default_factory=dict)  # the suggested rule's selectors, other than `function`
    is_about_type: bool = False  # then `keys` are its entry of `types`


QuestionsByFunction = dict[
    str, list[Question]
]  # one question, by function. A function may have it for several arguments.


def question_about(parameter: Parameter, text: str, keys: Keys) -> Question:
    """A question whose suggested rule selects this parameter by its type and its name."""
    selectors = {"type": parameter.passed.written, "argument": parameter.name}
    return Question(str(parameter), text, keys, selectors)


def has_blank(keys: Keys) -> bool:
    """Whether a suggestion has a `?`, so that it cannot be pasted as it is."""
    return bool(re.search(r'"(?:const )?\?[" ]|\[\?\]', flow(keys)))


def short_list(names: Sequence[str], shown: int = _NAMES_SHOWN) -> str:
    """Lists the first few names, and counts the rest."""
    rest = len(names) - shown
    return f"{', '.join(names[:shown])} and {rest} more" if rest > 1 else ", ".join(names)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def wrapped(text: str) -> list[str]:
    """Breaks text into lines, but never inside backquotes."""
    whole = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(whole, WIDTH, break_on_hyphens=False, break_long_words=False)
    return [line.replace("\0", " ") for line in lines]


def _in_order(open_questions: Mapping[str, Sequence[Question]]) -> Iterator[tuple[QuestionsByFunction, int]]:
    """Yields each question with the number of functions that it completes, once those before it are answered.

    The order is greedy: the next question is always the one that completes the most.
    """
    groups: dict[str, QuestionsByFunction] = {}
    for function, questions in open_questions.items():
        for question in questions:
            groups.setdefault(question.text, {}).setdefault(function, []).append(question)
    waiting = {function: {question.text for question in questions} for function, questions in open_questions.items()}
    completes = Counter(min(texts) for texts in waiting.values() if len(texts) == 1)
    numbers = {text: number for number, text in enumerate(groups)}

    def rank(text: str) -> tuple[int, int, int, str]:
        return -completes[text], -len(groups[text]), numbers[text], text

    heap = sorted(map(rank, groups))
    while heap:
        text = heapq.heappop(heap)[-1]
        if text not in groups:  # an entry from before its rank rose
            continue
        asked = groups.pop(text)
        yield asked, completes[text]
        for function in asked:
            waiting[function].remove(text)
            if len(waiting[function]) == 1:
                (last,) = waiting[function]
                completes[last] += 1
                heapq.heappush(heap, rank(last))


def _answers(asked: QuestionsByFunction, index: RuleIndex) -> Iterator[str]:
    """Yields the lines to paste for one question. A rule names its functions only if it would reach too many."""
    alike: dict[str, dict[str, Question]] = {}  # by the suggested rule, and then by function
    remaining: dict[str, dict[str, Keys]] = {}  # what is still to be suggested: by selectors, and then by function
    for function, questions in asked.items():
        for question in questions:
            alike.setdefault(flow([question.selectors, question.keys]), {})[function] = question
            remaining.setdefault(flow(question.selectors), {})[function] = question.keys
    for group in sorted(alike.values(), key=len, reverse=True):
        functions, question = list(group), next(iter(group.values()))
        pending = remaining[flow(question.selectors)]
        if question.is_about_type:
            yield f"  {flow(question.subject)}: {flow(question.keys)}"
        elif not question.keys:
            yield from (f"  - {function}" for function in functions)
        else:
            is_general = bool(question.selectors) and _may_be_general(question, functions, pending, index)
            named = {} if is_general else {"function": functions if len(functions) > 1 else functions[0]}
            yield f"  - {flow({**named, **question.selectors, **question.keys})}"
        for function in functions:
            pending.pop(function, None)


def _may_be_general(question: Question, functions: list[str], pending: Mapping[str, Keys], index: RuleIndex) -> bool:
    """Whether a suggested rule is safe without a `function` selector.

    It is if every other function that it reaches gets a later suggestion that overrules it. One with a `?` does not
    count, since it may never be pasted.
    """
    selectors: dict[str, Any] = {name: [value] for name, value in question.selectors.items()}
    reached = set()
    for prototype in index.reach(Rule(question.keys, **selectors)):
        later = pending.get(prototype.name, {})
        is_overruled = later.keys() >= question.keys.keys() and (has_blank(question.keys) or not has_blank(later))
        if not is_overruled:
            return False
        reached.add(prototype.name)
    return reached.issuperset(functions)


def ranked(
    open_questions: Mapping[str, Sequence[Question]], prototypes: Sequence[Prototype], all_arguments: set[str]
) -> list[list[str]]:
    """The lines of each question, with the most useful question first. `open_questions` are keyed by function."""
    index = RuleIndex(prototypes, (), all_arguments)
    blocks = []
    for asked, completes in _in_order(open_questions):
        first = next(iter(asked.values()))[0]
        section = "types" if first.is_about_type else "rules" if first.keys else "skip"
        effect = f"Completes {completes} of {counted(len(asked), 'function')}: {short_list(list(asked))}."
        start = [*wrapped(f"QUESTION: {first.text}"), *wrapped(f"{effect} Under `{section}`:")]
        blocks.append([*start, *_answers(asked, index)])
    return blocks
