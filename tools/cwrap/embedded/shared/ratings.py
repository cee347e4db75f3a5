"""The rule that chooses among overloads, as tables.

The rule itself is C++, in calls/match.h and calls/promotion_rule.h, so that every target chooses alike. torch.compile
cannot trace a call into C, though. So at import, this module asks the C++ every question that a call could raise, and
afterwards Python only describes its arguments and looks the answers up:

    NUMBERS["float32"]["int"]  # how well a Python int suits a `float` parameter

An answer is a `cwrap::Match`, as an integer: the larger, the better.
"""

from __future__ import annotations

from typing import NamedTuple

from .. import OVERLOAD_RULE as RULE

_NAMED_MATCHES: tuple[int, int, int, int, int] = RULE.named_matches()
NO_MATCH, OTHER_DEVICE, OUT_OF_RANGE, PROMOTED, EXACT = _NAMED_MATCHES
MATCHES = range(NO_MATCH, EXACT + 1)

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64)]
_REALS = [
    "float4_e2m1fn",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e8m0fnu",
    "float16",
    "bfloat16",
    "float32",
    "float64",
]
# What a value may be. "int" is a Python int, "float" a real number of any other type, and "object" is no number.
GIVEN_DTYPES = ("bool", *_INTEGERS, *_REALS, "complex64", "complex128", "float4_e2m1fn_x2", "int", "float", "object")

# These tables go by the declared dtype, and then by the given one. They take for granted that a number is in range.
Table = dict[str, dict[str, int]]
NUMBERS: Table = {}  # a number, for a scalar
ITEMS: Table = {}  # an item of a Python list, for an array that converts
NUMBERS_AS_ARRAYS: Table = {}  # one of Python's own numbers, for an array that converts
ARRAYS: Table = {}  # an array, for one that does not convert
CONVERTED_ARRAYS: Table = {}  # an array, for one that does
CONVERTED_ON_GPU: Table = {}  # the same on a GPU, where nothing can check each element's range
ROUNDED_ARRAYS: Table = {}  # these two are the same under `convert: unsafe`
ROUNDED_ON_GPU: Table = {}
_TABLES = {
    "number": NUMBERS,
    "item": ITEMS,
    "number as array": NUMBERS_AS_ARRAYS,
    "array": ARRAYS,
    "converted": CONVERTED_ARRAYS,
    "converted on gpu": CONVERTED_ON_GPU,
    "rounded": ROUNDED_ARRAYS,
    "rounded on gpu": ROUNDED_ON_GPU,
}

# The operands of a loop are rated together; see promotion.py. Each has one of these forms.
FORMS = ("pythons_number", "traced_number", "other_number", "list", "array")
COUNTS_AS_ARRAY = {form: RULE.counts_as_array(form) for form in FORMS}
CATEGORIES = {form: {given: RULE.category(form, given) for given in GIVEN_DTYPES} for form in FORMS}
ALL_CATEGORIES = sorted({category for row in CATEGORIES.values() for category in row.values()})
OPERANDS: dict[str, dict[int, Table]] = {}  # by the declared dtype, the highest category, the form and the given dtype
COSTS: dict[str, list[list[int]]] = {}  # by the declared dtype, whether an array is among them, and their worst match

OVERALL = [RULE.overall_match(match) for match in MATCHES]  # an overload's match, by that of its worst argument
COMPARISONS = [[RULE.compare_matches(ours, theirs) for theirs in MATCHES] for ours in MATCHES]
KEEPS_MORE_DIGITS = RULE.keeps_more_digits()  # the comparison by which an overload wins a tie


def add_to_tables(declared: str, is_looped: bool) -> None:
    """Adds the rows for a declared dtype. A module has few, so making only those keeps its import quick."""
    if declared not in NUMBERS:
        for situation, table in _TABLES.items():
            table[declared] = {given: RULE.match(situation, given, declared) for given in GIVEN_DTYPES}
    if is_looped and declared not in OPERANDS:
        OPERANDS[declared] = {category: _operand_table(declared, category) for category in ALL_CATEGORIES}
        COSTS[declared] = [
            [RULE.promotion_cost(match, has_array, declared) for match in MATCHES] for has_array in (False, True)
        ]


def _operand_table(declared: str, category: int) -> Table:
    return {
        form: {given: RULE.match_operand(form, given, category, declared) for given in GIVEN_DTYPES} for form in FORMS
    }


class Rating(NamedTuple):
    """How well a call suits one overload."""

    overall: int
    cost: int  # of a loop's `dtypes`; the lowest wins a tie
    matches: list[int]  # of each argument


def rating_of(matches: list[int], cost: int = 0) -> Rating:
    return Rating(OVERALL[min(matches, default=EXACT)], cost, matches)


def is_better(rating: Rating, best: Rating) -> bool:
    """The better match wins, then the lower cost, and then the overload that keeps more digits."""
    if rating.overall != best.overall:
        return rating.overall > best.overall
    if rating.cost != best.cost or len(rating.matches) != len(best.matches):
        return rating.cost < best.cost
    comparisons = [COMPARISONS[ours][theirs] for ours, theirs in zip(rating.matches, best.matches, strict=True)]
    return bool(comparisons) and bool(max(comparisons) == KEEPS_MORE_DIGITS)


def is_rounded(match: int) -> bool:
    """Whether it is the match of a number that the declared type may not hold exactly."""
    return bool(OVERALL[match] != match)
