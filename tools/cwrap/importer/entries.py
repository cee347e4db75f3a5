"""One entry of the output, and how YAML spells it."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field

from cwrap.model.text import python_name

WIDTH = 116
_PLAIN = re.compile(r"[A-Za-z_][\w .*/()=+-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z_][\w .*/()=+,;'\[\]?-]*(?<! )")


def quoted(text: str, plain: re.Pattern[str] = _PLAIN_IN_BLOCK) -> str:
    return text if plain.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def flow_list(items: Iterable[str]) -> str:
    return f"[{', '.join(quoted(item, _PLAIN) for item in items)}]"


def block_list(key: str, items: Iterable[str]) -> list[str]:
    lines = [f"    - {quoted(item)}" for item in items]
    return [f"  {key}:", *lines] if lines else []


def doc_lines(doc: str) -> list[str]:
    if "\n" in doc:
        return ["  doc: |", *(f"    {line}".rstrip() for line in doc.split("\n"))]
    return [f"  doc: {quoted(doc)}"] if doc else []


def asked(question: str) -> list[str]:
    return textwrap.wrap(
        question, WIDTH, initial_indent="# QUESTION: ", subsequent_indent="#   ", break_on_hyphens=False
    )


@dataclass
class Entry:
    lines: list[str]
    questions: list[str] = field(default_factory=list)  # with any, the lines are only a template

    def render(self) -> list[str]:
        if not self.questions:
            return self.lines
        questions = [line for question in dict.fromkeys(self.questions) for line in asked(question)]
        return questions + [f"# {line}".rstrip() for line in self.lines]


class Names:
    """One Python namespace. C has several, and `from` and `from_` differ there."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, name: str) -> str:
        """`name`, with underscores added until Python would see a new name."""
        while python_name(name) in self._taken:
            name += "_"
        self._taken.add(python_name(name))
        return name
