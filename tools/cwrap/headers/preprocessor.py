"""Preprocesses a file with partial knowledge: a condition is true, false or unknown.

cwrap knows the language, the module's `defines`, and the macros that the files themselves define. It does not know the
compiler's macros, so it keeps every branch that depends on one, and records which code is in it. Read as C++:

    int a;                  // certain
    #ifndef __cplusplus
    int b;                  // skipped
    #elif defined(_WIN32)
    int c;                  // possible: it is inside one undecided branch
    #endif
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from cwrap.headers.files import INCLUDE_KEYWORDS, Directive, HeaderFiles, HeaderName, SourceFile
from cwrap.headers.signs import macro_name
from cwrap.model.text import bare_code

if TYPE_CHECKING:
    from cwrap.headers.macros import ConditionEvaluator

Language = Literal["c", "c++", "either"]
Branches = tuple[int, ...]  # the undecided branches around some code, outermost first; each has its own number

_OPENERS = ("if", "ifdef", "ifndef")
_ALTERNATIVES = ("elif", "elifdef", "elifndef", "else")
_NOT_DEFINED = re.compile(r"!\s*defined\s*\(?\s*(\w+)\s*\)?")
_MOST_READINGS = 16  # of one file; files without guards that include each other could otherwise take for ever


class Preprocessed(NamedTuple):
    """The code has no comments or literals. Its macros are not expanded, and it keeps `#define` and `#include`."""

    code: dict[Branches, str]
    certain_files: list[SourceFile]  # the file itself, and those that it always includes
    certain_outside: list[str]  # the names of the headers that it always includes, but which were not followed
    reached: set[tuple[SourceFile, int]]  # the positions in `SourceFile.directives` that may be compiled

    @property
    def certain_code(self) -> str:
        return self.code.get((), "")

    @property
    def possible_code(self) -> str:
        return "\n".join(self.code.values())

    def code_along_with(self, branches: Branches) -> str:
        """All that is compiled whenever the code in these branches is."""
        return "\n".join(self.code.get(branches[:depth], "") for depth in range(len(branches) + 1))

    def skipped_code(self, files: Sequence[SourceFile]) -> str:
        """The code of `files` that is never compiled."""
        return "\n".join(
            _code_of(directive)
            for file in files
            for position, directive in enumerate(file.directives)
            if (file, position) not in self.reached
        )


def preprocess(file: SourceFile, files: HeaderFiles, language: Language, *, with_library: bool = False) -> Preprocessed:
    """Follows the includes of the module's own, and with `with_library` also those of an installed library."""
    run = _Run(files, language, file if with_library else None)
    run.read(file, ())
    code = {branches: "\n".join(parts) for branches, parts in run.code.items()}
    return Preprocessed(code, run.certain_files, run.certain_outside, run.reached)


def _code_of(directive: Directive) -> str:
    """The code from one directive up to the next. A condition is left out, since it is not compiled."""
    is_kept = directive.keyword == "define" or directive.keyword in INCLUDE_KEYWORDS
    line = f"#{directive.keyword} {directive.operand}" if is_kept else ""
    return bare_code(line + directive.following_code)


def _condition_of(directive: Directive) -> str:
    """The expression that a directive tests, as an `#if` would spell it."""
    if directive.keyword.endswith("def") and (name := macro_name(directive.operand)):
        return f"!defined({name})" if directive.keyword.endswith("ndef") else f"defined({name})"
    return directive.operand


def _include_guard(directives: Sequence[Directive]) -> str | None:
    """The macro of the include guard that these directives start with, if they do.

    `#ifndef N`, `#define N 4`, `#endif` is not a guard, but a default that the command line may override.
    """
    if len(directives) < 3 or not (tested := _NOT_DEFINED.fullmatch(_condition_of(directives[0]))):
        return None
    definition, following = directives[1:3]
    defines_it = definition.keyword == "define" and macro_name(definition.operand) == tested[1]
    guards_something = definition.following_code.strip() or following.keyword not in ("endif", *_ALTERNATIVES)
    return tested[1] if defines_it and guards_something else None


@dataclass
class _Conditional:
    """An `#if` whose `#endif` is still to come."""

    outer: Branches | None  # where the `#if` itself stands; None in skipped code
    is_settled: bool = False  # an earlier condition was true, so the remaining branches are skipped
    is_undecided: bool = False  # an earlier condition was unknown, so no later branch is certain


class _Run:
    """Walks the directives of a file and its includes in order, and sorts the code by the branches that it is in."""

    def __init__(self, files: HeaderFiles, language: Language, library: SourceFile | None) -> None:
        self._files, self._library = files, library
        self._definitions = {macro_name(definition): definition for definition in files.definitions}
        self._undefined = {"__cplusplus"} if language == "c" else set()
        if language == "c++":
            self._definitions["__cplusplus"] = "__cplusplus 201703L"
        self._guards: set[str] = set()
        self._closed: set[SourceFile] = set()  # an #include skips these: they are being read, or say `#pragma once`
        self._readings: Counter[SourceFile] = Counter()
        self._branch_count = 0
        self.code: dict[Branches, list[str]] = {}
        self.certain_files: list[SourceFile] = []
        self.certain_outside: list[str] = []
        self.reached: set[tuple[SourceFile, int]] = set()

    @cached_property
    def _evaluator(self) -> ConditionEvaluator:
        from cwrap.headers.macros import ConditionEvaluator  # pcpp is slow to import, and rarely needed

        return ConditionEvaluator()

    def read(self, file: SourceFile, around: Branches) -> None:
        """Reads a file that is included inside the undecided branches `around`."""
        if file in self._closed or self._readings[file] == _MOST_READINGS:
            return
        self._closed.add(file)
        self._readings[file] += 1
        if not around:
            self.certain_files.append(file)
        conditionals: list[_Conditional] = []
        branches: Branches | None = around  # None in skipped code
        for position, directive in enumerate(file.directives):
            if directive.keyword in _OPENERS:
                conditionals.append(_Conditional(branches))
            if conditionals and directive.keyword in (*_OPENERS, *_ALTERNATIVES):
                branches = self._enter_branch(conditionals[-1], file.directives[position : position + 3])
            elif conditionals and directive.keyword == "endif":
                branches = conditionals.pop().outer
            elif branches is not None:
                self._obey(directive, file, branches)
            if branches is not None:
                self.reached.add((file, position))
                self.code.setdefault(branches, []).append(_code_of(directive))
        if not any(directive[:2] == ("pragma", "once") for directive in file.directives):
            self._closed.remove(file)

    def _enter_branch(self, conditional: _Conditional, directives: Sequence[Directive]) -> Branches | None:
        """Returns where the branch that starts with `directives` stands, or None if it is skipped."""
        if conditional.outer is None or conditional.is_settled:
            return None
        holds = self._holds(directives)
        if holds is False:
            return None
        conditional.is_settled = holds is True
        conditional.is_undecided |= holds is None
        if not conditional.is_undecided:
            return conditional.outer
        self._branch_count += 1
        return (*conditional.outer, self._branch_count)

    def _holds(self, directives: Sequence[Directive]) -> bool | None:
        """Whether the condition of the first directive is true, or None if that is unknown."""
        if directives[0].keyword == "else":
            return True
        if guard := _include_guard(directives):
            self._guards.add(guard)
            return guard not in self._definitions
        return self._evaluator.value(_condition_of(directives[0]), self._definitions, self._undefined)

    def _obey(self, directive: Directive, file: SourceFile, branches: Branches) -> None:
        """Carries out an `#include`, a `#define` or an `#undef` that may be compiled."""
        if directive.keyword in INCLUDE_KEYWORDS:
            self._include(directive.operand, file, branches)
        elif directive.keyword in ("define", "undef"):
            name = macro_name(directive.operand)
            self._definitions.pop(name, None)
            self._undefined.discard(name)
            if branches and name not in self._guards:
                return  # the line may not be compiled, so the macro is unknown from here on
            if directive.keyword == "define":
                self._definitions[name] = directive.operand
            else:
                self._undefined.add(name)

    def _include(self, operand: str, includer: SourceFile, branches: Branches) -> None:
        header = HeaderName.parse(operand) or self._computed_name(operand)
        if header is None:
            return
        file = self._files.find_own_include(header, includer)
        if file is None and self._library:
            file = self._files.find_library_include(header, includer, self._library)
        if file:
            self.read(file, branches)
        elif not branches:
            self.certain_outside.append(header.name)

    def _computed_name(self, operand: str) -> HeaderName | None:
        from cwrap.headers.macros import possible_expansions

        expansions = possible_expansions(operand, list(self._definitions.values()))
        return HeaderName.parse(expansions[0]) if expansions else None
