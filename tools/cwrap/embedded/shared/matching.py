"""How well one argument suits one parameter. This file describes the argument, and ratings.py has the answer."""

from __future__ import annotations

from typing import Any

from .dtypes import chosen_dtype, dtype_name, packed_bits
from .nested_lists import LISTS, item_dtype, leaves
from .numbers import is_pythons_own, match_number, number_dtype
from .plan import Parameter, is_list
from .promotion import rate_operands
from .ratings import (
    ARRAYS,
    CONVERTED_ARRAYS,
    CONVERTED_ON_GPU,
    EXACT,
    ITEMS,
    NO_MATCH,
    NUMBERS_AS_ARRAYS,
    OTHER_DEVICE,
    PROMOTED,
    ROUNDED_ARRAYS,
    ROUNDED_ON_GPU,
    add_to_tables,
)


def prepare_to_match(parameter: Parameter) -> None:
    """Adds the rows that the parameter needs to the tables. Call it at import, since it calls C."""
    if parameter.dtype:
        add_to_tables(item_dtype(parameter.dtype), parameter.looped)


def match_argument(parameter: Parameter, value: Any, checks_range: bool = True) -> int:
    """Without `checks_range`, a scalar is taken to fit its type."""
    if parameter.kind == "dtype":
        is_right = parameter.is_default if value is None else chosen_dtype(value) == parameter.dtype
        return EXACT if is_right else NO_MATCH
    if parameter.is_absent(value):
        return EXACT
    if parameter.kind == "list":
        if not is_list(value):
            return NO_MATCH
        return min([match_argument(parameter.item, item, checks_range) for item in value], default=EXACT)
    if parameter.traced:
        match = match_number(value, parameter.dtype, may_require_grad=True)
        is_misplaced = not is_pythons_own(value) and _has_device(value) and not is_on_right_device(parameter, value)
        return OTHER_DEVICE if match != NO_MATCH and is_misplaced else match
    if parameter.kind == "array":
        match = _match_array(parameter, value)
        return OTHER_DEVICE if match != NO_MATCH and not is_on_right_device(parameter, value) else match
    if parameter.kind == "enum":
        if isinstance(value, parameter.enum):
            return EXACT
        return PROMOTED if isinstance(value, str) else NO_MATCH
    if parameter.kind in ("str", "char"):
        return EXACT if isinstance(value, str) and (parameter.kind == "str" or len(value) == 1) else NO_MATCH
    return match_number(value, parameter.dtype, checks_range=checks_range)


def is_on_right_device(parameter: Parameter, value: Any) -> bool:
    """Anything but a tensor counts as being on the CPU. A tensor on "meta" has no data, and suits every device."""
    if not parameter.device or isinstance(value, LISTS) or not _has_device(value):
        return parameter.device != "cuda"
    return value.device.type in (parameter.device, "meta")


def _has_device(value: Any) -> bool:
    return hasattr(getattr(value, "device", None), "type")


def _match_array(parameter: Parameter, value: Any) -> int:
    declared = parameter.dtype
    if parameter.looped and parameter.converts and not packed_bits(declared):
        return rate_operands([value], declared)[0]
    if isinstance(value, LISTS) and parameter.converts and parameter.device != "cuda":
        return min([match_number(item, item_dtype(declared), ITEMS) for item in leaves(value)], default=PROMOTED)
    if is_pythons_own(value) or not hasattr(value, "dtype"):
        if not parameter.converts or parameter.on_gpu or declared == "bytes":
            return NO_MATCH
        return NUMBERS_AS_ARRAYS[declared].get(number_dtype(value), NO_MATCH)
    if declared in ("bytes", dtype_name(value)):  # this includes jnp.int4, which XLA packs as C expects
        return EXACT
    if not parameter.converts:
        return ARRAYS[declared].get(dtype_name(value), NO_MATCH)
    if parameter.rounds:
        table = ROUNDED_ON_GPU if parameter.on_gpu else ROUNDED_ARRAYS
    else:
        table = CONVERTED_ON_GPU if parameter.on_gpu else CONVERTED_ARRAYS
    return table[declared].get(dtype_name(value), NO_MATCH)
