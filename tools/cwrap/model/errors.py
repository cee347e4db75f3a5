"""Reports what is wrong with a user's input, in the manner of a compiler:

    hello.yaml:4:5: error: unknown key 'argumnts'
            argumnts: [int n]
            ^
      hint: did you mean 'arguments'?

One such message is a `Fault`. Code that cannot go on raises an `Error`, and code that can adds to a `Report`, so that
one run shows all the faults. The functions at the end write the "did you mean" hints.
"""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cwrap.model.location import Location

EXCERPT_WIDTH = 160
_DIGITS = re.compile(r"\d+")
_INVISIBLE = re.compile("[\xa0\u2000-\u200d\u202f\u2060\u3000]")


class Fault(NamedTuple):
    """One error or warning."""

    message: str
    at: Location | None = None
    hint: str | None = None
    severity: str = "error"

    def __str__(self) -> str:
        lines = [f"{self.at or 'cwrap'}: {self.severity}: {self.message}"]
        if self.at:
            lines += _excerpt(self.at)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        if self.at and self.severity == "error":
            lines += _invisible_characters(self.at)
        return "\n".join(lines)


def _invisible_characters(at: Location) -> list[str]:
    """A hint about a no-break space or its like, which text pasted from a web page often has.

    The line before is searched too, since YAML may fail only on the line after such a character.
    """
    for number in (at.line, at.line - 1):
        if match := _INVISIBLE.search(at.source.line(number)):
            name = unicodedata.name(match[0]).lower()
            return [f"  hint: line {number} has a {name} in column {match.start() + 1}: use plain spaces"]
    return []


def _excerpt(at: Location) -> list[str]:
    """The line at fault, with a caret under the column."""
    start = max(0, at.column - EXCERPT_WIDTH)
    line = at.source.line(at.line)[start : start + EXCERPT_WIDTH + 40]
    if not line.strip():
        return []
    shown = "".join(character if character.isprintable() else " " for character in line)
    return [f"    {shown}", f"    {' ' * (at.column - 1 - start)}^"]


class Error(Exception):
    """One or more faults in a declaration, a plugin or a build.

    A plugin raises it to report a fault: `raise cwrap.Error("...", at=arg.where("key"))`.
    """

    __module__ = "cwrap"

    def __init__(self, message: str, at: Location | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.faults = [Fault(message, at, hint)]

    @staticmethod
    def of(faults: list[Fault]) -> Error:
        error = Error(faults[0].message)
        error.faults = faults
        return error

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))

    def placed(self, at: Location | None) -> Error:
        """Gives a place to the faults that have none."""
        self.faults = [fault if fault.at else fault._replace(at=at) for fault in self.faults]
        return self


class located_at:
    """A context manager that gives a place to an Error that is raised without one.

    It is a class because `contextmanager` is several times slower, and this is entered very often.
    """

    def __init__(self, at: Location) -> None:
        self.at = at

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Error):
            raise error.placed(self.at) from None


class Report:
    """Collects faults, so that one run shows them all."""

    def __init__(self) -> None:
        self._faults: dict[Fault, None] = {}  # an ordered set, since each of a function's dtypes repeats its faults
        self.error_count = 0

    def error(self, message: str, at: Location | None, hint: str | None = None) -> None:
        self.add(Error(message, at, hint))

    def warn(self, message: str, at: Location | None, hint: str | None = None) -> None:
        self._faults[Fault(message, at, hint, "warning")] = None

    def add(self, error: Error, fallback: Location | None = None) -> None:
        for fault in error.placed(fallback).faults:
            self._faults[fault] = None
            self.error_count += 1

    @contextmanager
    def collecting(self, fallback: Location | None = None) -> Iterator[None]:
        """Adds an Error that its block raises, and goes on after the block."""
        try:
            yield
        except Error as error:
            self.add(error, fallback)

    @property
    def faults(self) -> list[Fault]:
        """All the errors and warnings, in the order of their places."""

        def place(fault: Fault) -> tuple[str, int, int]:
            return (str(fault.at.source.path), fault.at.line, fault.at.column) if fault.at else ("", 0, 0)

        return sorted(self._faults, key=place)

    def raise_errors(self) -> None:
        if self.error_count:
            raise Error.of(self.faults)


def _abbreviates(word: str, choice: str) -> bool:
    """Whether `word` is a shortened plural of `choice`, as `args` is of `arguments`."""
    return word.endswith("s") and choice.endswith("s") and choice.startswith(word[:-1])


def suggest(word: str, choices: Iterable[str]) -> str | None:
    """A hint that names the nearest choice, if one is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    abbreviated = [choice for choice in by_lower if len(word) > 3 and _abbreviates(word, choice)]
    near = sorted(abbreviated, key=len) or difflib.get_close_matches(word[:80].lower(), by_lower, n=1, cutoff=0.7)
    return f"did you mean '{by_lower[near[0]]}'?" if near else None


def suggest_type(word: str, choices: Iterable[str]) -> str | None:
    """Like `suggest`, but only for a clear misspelling. `int128_t` and `ulong` are types of their own."""
    bits = _DIGITS.findall(word)
    alike = [choice for choice in choices if _DIGITS.findall(choice) == bits]
    return suggest(word, [choice for choice in alike if _is_typo(word.lower(), choice.lower())])


def _is_typo(word: str, choice: str) -> bool:
    """Whether the two differ by no more than two letters, or by a swap."""
    if word != choice and (word.endswith(choice) or choice.endswith(word)):
        return False  # a prefix, such as the `u` of `uint`, means another sign or width
    shared = sum(block.size for block in difflib.SequenceMatcher(None, word[:80], choice).get_matching_blocks())
    has_same_start = word[:1] == choice[:1] or word[:2] == choice[1::-1]
    return has_same_start and len(word) + len(choice) - 2 * shared <= 2


def suggest_or_list(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or else lists them all."""
    names = list(choices)
    return suggest(word, names) or (f"choose from: {', '.join(names)}" if names else "there are none to choose from")
