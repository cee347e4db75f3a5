"""How well a value of each type suits a parameter. The rule is in match.h; torch.compile can trace only a table."""

from __future__ import annotations

from typing import NamedTuple

from . import rate

NO_MATCH, OTHER_DEVICE, OUT_OF_RANGE = range(3)
NARROWED = (3, 4, 5, 6)  # by the width of the declared type
LIKE_PROMOTED, LIKE_EXACT, BY_VALUE_IN_16, BY_VALUE = range(7, 11)
ROUNDED = (11, 12, 13)  # by the width of the declared type
PROMOTED, SAME_KIND, EXACT = range(14, 17)
AS_ARRAY_LIKE = {PROMOTED: LIKE_PROMOTED, EXACT: LIKE_EXACT}

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64)]
_REALS = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"]
_DTYPES = ["bool", *_INTEGERS, *_REALS, "complex64", "complex128"]
_GIVEN = [*_DTYPES, "int", "float"]  # the last two: a Python int, and a real number of any other type


def _table(form: str) -> dict[str, dict[str, int]]:
    """By the declared dtype, then by the given one. It takes for granted that a number is in range."""
    return {wanted: {given: rate(form, given, wanted) for given in _GIVEN} for wanted in _DTYPES}


NUMBERS = _table("number")
ITEMS = _table("item")  # of a list
NUMBERS_AS_ARRAYS = _table("numbers")  # Python's own
ARRAYS = _table("array")
CONVERTED_ARRAYS = _table("converted")


class Rating(NamedTuple):
    """Of an overload, as Rating and Choice in match.h have it."""

    overall: int
    cost: int
    arguments: list[int]


def rating_of(arguments: list[int], cost: int = 0) -> Rating:
    lowest = min(arguments, default=EXACT)
    return Rating(PROMOTED if lowest in ROUNDED else lowest, cost, arguments)


def is_better(rating: Rating, best: Rating) -> bool:
    if rating.overall != best.overall or rating.overall == NO_MATCH:
        return rating.overall > best.overall
    if rating.cost != best.cost or len(rating.arguments) != len(best.arguments):
        return rating.cost < best.cost
    rounds_less = False
    for ours, theirs in zip(rating.arguments, best.arguments, strict=True):
        if ours < theirs and ours < SAME_KIND:
            return False
        rounds_less = rounds_less or (ours > theirs and BY_VALUE_IN_16 <= theirs < PROMOTED)
    return rounds_less
