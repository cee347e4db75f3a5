"""Lays out the draft: a declaration file in which each function with a question is commented out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cwrap.importer.drafting.functions import DraftedFunction
from cwrap.importer.drafting.questions import BLANK, Question, ranked, wrapped
from cwrap.importer.output import yaml_text
from cwrap.importer.output.stamp import MARK, stamped
from cwrap.importer.output.yaml_text import Line, commented
from cwrap.importer.rules.model import Rules, is_amendment
from cwrap.importer.settings import Settings, as_list

_TO_EDIT = f"""\
{MARK} What the header leaves open is commented out, and asked at the end.
# Answer in a file for `--rules`, and import again. Or remove the `# ` from an entry, and replace each `?`."""
_FROM_RULES = f"{MARK} Do not edit them: change {{}}, and import again."
_LIBRARY = "QUESTION: Which library defines these functions? Name it as for -l, or list C files under `sources`."

OwnedLine = tuple[Line, DraftedFunction | None]  # a line, and the function that it is part of


def _comment(lines: list[str]) -> list[Line]:
    return [Line(text).indented("# ") for text in lines]


def _section(key: str, entries: list[list[OwnedLine]], is_spaced: bool = False) -> Iterator[OwnedLine]:
    """Yields a top-level key with its entries, or nothing if it has none."""
    if entries:
        yield from ((Line(""), None), (Line(f"{key}:"), None))
    for number, entry in enumerate(entries):
        if number and (is_spaced or entry[0][0].text.startswith("#")):
            yield Line(""), None
        yield from ((line.indented("  "), owner) for line, owner in entry)


def _unowned(entries: list[list[Line]]) -> list[list[OwnedLine]]:
    return [[(line, None) for line in lines] for lines in entries]


@dataclass
class Draft:
    """All that goes into the file. The importer fills the fields, and `text` prints them."""

    settings: Settings
    rules: Rules
    stem: str  # of the output file, after which the module is named
    all_arguments: set[str] = field(default_factory=set)  # the name of every parameter in the header
    functions: list[DraftedFunction] = field(default_factory=list)
    python_names: dict[str, str] = field(default_factory=dict)
    constants: list[str] = field(default_factory=list)
    types: dict[str, Any] = field(default_factory=dict)
    may_be_flags: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def questions(self) -> list[list[str]]:
        """The lines of each question, in the order in which to ask them."""
        asked = {function.prototype.name: function.questions for function in self.functions if function.questions}
        blocks = ranked(asked, [function.prototype for function in self.functions], self.all_arguments)
        return blocks if self.settings.names_library else [[_LIBRARY, f'libraries: ["{BLANK}"]'], *blocks]

    def _settings(self, home: Path) -> Iterator[Line]:
        """Yields the opening comment, the notes and the module keys."""
        guide = _FROM_RULES.format(ascii(self.rules.path.name)[1:-1]) if self.rules.path else _TO_EDIT
        yield from map(Line, guide.split("\n"))
        yield from _comment([line for note in self.notes for line in wrapped(f"Note: {note}.")])
        keys = self.settings.keys(home, self.stem)
        if any(function.prototype.deprecation is not None and not function.questions for function in self.functions):
            keys["compile_args"] = [*as_list(keys.get("compile_args", [])), "-Wno-deprecated-declarations"]
        yield from yaml_text.block(keys)
        if not self.settings.names_library:
            yield Line(f"# libraries: [{BLANK}]")

    def _type(self, name: str, value: Any) -> list[Line]:
        lines = yaml_text.pair(name, value, in_rows=True)
        if name in self.may_be_flags and "flags" not in value:
            lines += [
                line.indented("  ") for line in _comment(["QUESTION: Do these members combine with |?", "flags: true"])
            ]
        return lines

    def _template(self, question: Question) -> list[Line]:
        """A commented-out entry of `types`. A wrong `free` or `userdata` would crash, so each stays a `?`."""
        keys = {key: BLANK if key in ("free", "userdata") else value for key, value in question.keys.items()}
        return commented(yaml_text.pair(question.subject, keys, in_rows=True))

    def _types(self) -> list[list[Line]]:
        given = self.rules.module.get("types", {}).items()
        amending = {name for name, value in given if is_amendment(value)}
        asked = {
            question.subject: question
            for function in self.functions
            for question in function.questions
            if question.is_about_type
        }
        return [
            *(yaml_text.pair(name, value) for name, value in given if name not in amending),
            *(self._type(name, value) for name, value in self.types.items()),
            *map(self._template, asked.values()),
        ]

    def _function(self, function: DraftedFunction) -> list[OwnedLine]:
        lines = function.lines(self.python_names[function.prototype.name])
        if function.questions:
            subjects = "; ".join(dict.fromkeys(question.subject for question in function.questions))
            lines = [*_comment(wrapped(f"OPEN: {subjects}")), *commented(lines)]
        return [(line, function) for line in lines]

    def lines(self, home: Path) -> list[OwnedLine]:
        """The declarations, without the questions. Their paths are relative to `home`."""
        given = self.rules.module
        constants = [*as_list(given.get("constants", [])), *self.constants]
        by_hand = _unowned([yaml_text.item(entry, in_rows=True) for entry in given.get("functions", [])])
        return [
            *((line, None) for line in self._settings(home)),
            *_section("constants", _unowned(list(map(yaml_text.item, constants)))),
            *_section("types", _unowned(self._types())),
            *_section("functions", [*by_hand, *map(self._function, self.functions)], is_spaced=True),
        ]

    def text(self, home: Path, questions: list[list[str]]) -> str:
        """The whole file: the declarations, the questions as comments, and the checksum."""
        asked = [line for block in questions for line in (Line(""), *_comment(block))]
        return stamped("".join(f"{line.text}\n" for line in [*(line for line, _ in self.lines(home)), *asked]))
