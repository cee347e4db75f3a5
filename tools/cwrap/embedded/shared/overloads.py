"""Chooses the overload that suits a call best, or explains why none does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .dtypes import chosen_dtype, dtype_name, number_kind, stored_dtype
from .matching import match_argument
from .nested_lists import LISTS, numbers_and_shape
from .numbers import is_pythons_own
from .plan import Arguments, Overload, Parameter, is_list
from .promotion import rate_operands
from .ratings import GIVEN_DTYPES, NO_MATCH, Rating, is_better, rating_of


def choose(
    overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments, checks_range: bool = True
) -> tuple[Overload, Arguments]:
    """The first of the overloads that suit best, and the call's value for each of its parameters.

    An overload whose only fault is a device or a number's range is still chosen, since its own error says more.
    """
    bound = []
    for overload in overloads:
        arguments = overload.bind(args, kwargs)
        if arguments is not None:
            bound.append((overload, arguments))
    best, best_rating = None, rating_of([NO_MATCH])
    for overload, arguments in bound:
        rating = rate(overload, arguments, checks_range)
        if rating.overall != NO_MATCH and is_better(rating, best_rating):
            best, best_rating = (overload, arguments), rating
    if best:
        return best
    if len(bound) == 1:
        overload, arguments = bound[0]
        matches = [match_argument(parameter, arguments[parameter.name]) for parameter in overload.parameters]
        worst = overload.parameters[matches.index(min(matches))]
        raise _wrong_argument(overload.name, worst, arguments[worst.name])
    raise _no_overload(overloads, args, kwargs)


def rate(overload: Overload, arguments: Arguments, checks_range: bool = True) -> Rating:
    matches, cost = [], 0
    groups: dict[
        str, list[Parameter]
    ] = {}  # a loop's operands of one declared type, such as `real`, are rated together
    for parameter in overload.parameters:
        if parameter.promotes:
            groups[parameter.promotes] = [*groups.get(parameter.promotes, []), parameter]
        else:
            matches.append(match_argument(parameter, arguments[parameter.name], checks_range))
    for group in groups.values():
        values = [arguments[operand.name] for operand in group if not operand.is_absent(arguments[operand.name])]
        match, group_cost = rate_operands(values, group[0].dtype)
        matches.append(match)
        cost += group_cost
    return rating_of(matches, cost)


def _no_overload(overloads: Sequence[Overload], args: Sequence[Any], kwargs: Arguments) -> TypeError:
    function = overloads[0].name
    names = [parameter.name for overload in overloads for parameter in overload.parameters]
    for keyword in kwargs:
        if keyword not in names:
            return TypeError(f"{function}(): got an unexpected keyword argument {keyword!r}")
    choosers = {each.name for overload in overloads for each in overload.parameters if each.kind == "dtype"}

    def describe(name: str, value: Any) -> str:
        is_shown = name in choosers and (value is None or (isinstance(value, str) and value not in GIVEN_DTYPES))
        return f"{value!r:.40}" if is_shown else _describe(value)

    given = [*map(_describe, args), *(f"{name}={describe(name, value)}" for name, value in kwargs.items())]
    if overloads[0].listing:  # it has names in place of dtypes, so say which argument has which
        for position, name in enumerate(names[: min(len(args), len(overloads[0].parameters))]):
            given[position] = f"{name}={describe(name, args[position])}"
    texts = [overload.text if overload.listing is None else overload.listing for overload in overloads]
    choices = "".join(f"\n  {text}" for text in texts if text)
    return TypeError(f"{function}(): no overload takes ({', '.join(given)}); expected one of:{choices}")


def _wrong_argument(function: str, parameter: Parameter, value: Any) -> TypeError:
    if parameter.item and is_list(value):
        position = [match_argument(parameter.item, item) for item in value].index(NO_MATCH)
        return _wrong_argument(function, parameter.item_at(position), value[position])
    if parameter.converts and isinstance(value, LISTS):
        numbers_and_shape(function, parameter, value)  # raises an error that names the wrong item
    given = _describe(value)
    if parameter.traced and not is_pythons_own(value) and hasattr(value, "dtype"):
        given = f"an array of {dtype_name(value)} with shape {tuple(value.shape)}"
    return TypeError(f"{function}(): {parameter.name} must be {_expected(parameter)}, got {given}")


def _expected(parameter: Parameter) -> str:
    if parameter.traced:
        return f"one {number_kind(parameter.dtype)}"
    if parameter.kind == "array":
        return f"an array of {stored_dtype(parameter.dtype)}{' on a GPU' if parameter.device == 'cuda' else ''}"
    if parameter.kind == "dtype":
        return f"the dtype {parameter.dtype}"
    if parameter.enum:
        return str(parameter.enum.__name__)
    return "a list or a tuple" if parameter.item else parameter.kind


def _describe(value: Any) -> str:
    if (name := chosen_dtype(value)) and (name in GIVEN_DTYPES or not isinstance(value, str)):
        return name
    if isinstance(value, type):  # NumPy's abstract classes have an `ndim` too
        return f"the class {value.__name__}"
    if is_list(value) and value and all([getattr(item, "ndim", 0) for item in value]):
        dtypes = ", ".join([dtype_name(item) for item in value[:8]])
        return f"a list of {dtypes}, ..." if len(value) > 8 else f"a list of {dtypes}"
    return f"an array of {dtype_name(value)}" if getattr(value, "ndim", 0) else type(value).__name__
