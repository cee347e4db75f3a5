"""Expands macros and evaluates the conditions of `#if` with pcpp, a C preprocessor that is written in Python.

pcpp needs a second for a header as large as lapacke.h. So it is given only the expression in question, and the few
macros that the expression can reach.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pcpp

from cwrap.headers.signs import macro_name
from cwrap.model.graphs import reachable
from cwrap.model.text import IDENTIFIER


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """Treats a macro that it was not told about as unknown, where a compiler would treat it as undefined."""

    def __init__(self) -> None:
        super().__init__()
        self.undefined: Collection[str] = ()
        self.has_failed = False

    def reset(self, definitions: Iterable[str], undefined: Collection[str] = ()) -> None:
        self.macros.clear()  # which also drops __DATE__ and __TIME__
        self.undefined, self.has_failed = undefined, False
        for definition in definitions:
            self.define(definition)

    # To pcpp, an answer of None from these hooks means "unknown".

    def on_unknown_macro_in_defined_expr(self, token: Any) -> bool | None:
        return False if token.value in self.undefined else None

    def on_unknown_macro_in_expr(self, name: str) -> int | None:
        return 0 if name in self.undefined else None

    def on_unknown_macro_function_in_expr(self, name: str) -> None:
        return None

    def on_error(self, file: str, line: int, message: str) -> None:
        self.has_failed = True  # the compiler will report it, if it ever reads that line


def _definitions_reached(expression: str, definitions: Sequence[str]) -> list[str]:
    """The definitions of the macros that expanding `expression` could use."""
    bodies: dict[str, set[str]] = {}
    for definition in definitions:
        bodies.setdefault(macro_name(definition), set()).update(IDENTIFIER.findall(definition))
    reached = {name for start in IDENTIFIER.findall(expression) for name in reachable(start, bodies)}
    return [definition for definition in definitions if macro_name(definition) in reached]


class ConditionEvaluator:
    """Evaluates any number of conditions with one pcpp, which takes milliseconds to set up."""

    def __init__(self) -> None:
        self._preprocessor = _Preprocessor()

    def value(self, condition: str, definitions: Mapping[str, str], undefined: Collection[str]) -> bool | None:
        """Whether `#if condition` holds. None if that depends on a macro which is in neither collection."""
        names = IDENTIFIER.findall(condition)
        reached: dict[str, str] = {}
        for name in names:  # the list grows as we go
            if name in definitions and name not in reached:
                reached[name] = definitions[name]
                names += IDENTIFIER.findall(definitions[name])
        # pcpp groups a chain of `?:` from the left, and its remainder is Python's, so its answer could differ from C's.
        if any("?" in text or "%" in text for text in (condition, *reached.values())):
            return None
        preprocessor = self._preprocessor
        try:
            preprocessor.reset(reached.values(), undefined)
            value, unresolved = preprocessor.evalexpr(preprocessor.tokenize(condition))
        except (LookupError, RecursionError):  # pcpp raises these for some malformed macros
            return None
        return None if unresolved or preprocessor.has_failed else bool(value)


def possible_expansions(operand: str, definitions: Sequence[str]) -> list[str]:
    """What the operand of a computed include may expand to.

    The branches of an `#if` may each define the same macro, so every definition gets a turn to be the one in force.
    """
    reached = _definitions_reached(operand, definitions)
    preprocessor = _Preprocessor()
    expansions = []
    for favoured in reached:
        try:
            preprocessor.reset([*reached, favoured])
            tokens = preprocessor.expand_macros(preprocessor.tokenize(operand))
        except (LookupError, RecursionError):
            continue
        expansions.append("".join(str(token.value) for token in tokens).strip())
    return list(dict.fromkeys(expansions))
