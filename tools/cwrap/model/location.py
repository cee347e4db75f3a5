"""Places in declaration files. A string from a file is a `Text`, which carries its place along for error messages."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class Source:
    """The path and the text of one file."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return re.split("[\n\x85\u2028\u2029]", self.text)  # the breaks that YAML counts

    @cached_property
    def has_comments(self) -> bool:
        return "#" in self.text

    @cached_property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def folder(self) -> Path:
        return self.path.absolute().parent

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else ""


class Location(NamedTuple):
    """A line and a column, both counted from 1."""

    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"


class Text(str):
    """A string from a declaration file, which knows where it starts and whether it was quoted."""

    __slots__ = ("at", "quoted")
    at: Location
    quoted: bool


def located(text: str, at: Location) -> Text:
    """Makes a Text of a string that cwrap has built, so that an error about it points to `at`."""
    result = Text(text)
    result.at, result.quoted = at, False
    return result


def place_of(value: object, fallback: Location) -> Location:
    """Where a value was written. A plugin may have put a plain string in place of a Text, which gives `fallback`."""
    return value.at if isinstance(value, Text) else fallback


def is_quoted(value: str) -> bool:
    return isinstance(value, Text) and value.quoted
