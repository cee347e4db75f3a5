"""Helpers for the arguments and results of an op, in the form that its schema gives them.

Throughout this folder, `values` is a list with one entry for each argument of the schema, keyword-only ones too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ..shared.plan import Arguments, is_list


class SchemaArgument(NamedTuple):
    name: str
    default: Any
    keyword_only: bool


@functools.cache
def arguments_of(op: Any) -> list[SchemaArgument]:
    """It is cached, since asking the schema takes as long as a small kernel."""
    return [SchemaArgument(entry.name, entry.default_value, entry.kwarg_only) for entry in op._schema.arguments]


def with_defaults(op: Any, args: Sequence[Any], kwargs: Arguments) -> list[Any]:
    """The `values` of a call. The dispatcher leaves out the arguments that equal their default."""
    return [*args, *(kwargs.get(name, default) for name, default, _ in arguments_of(op)[len(args) :])]


def split_keywords(op: Any, values: Sequence[Any]) -> tuple[Sequence[Any], Arguments]:
    """The `args` and `kwargs` again."""
    pairs = zip(arguments_of(op), values, strict=True)
    keywords = {argument.name: value for argument, value in pairs if argument.keyword_only}
    return values[: len(values) - len(keywords)], keywords


def call_with(op: Any, values: Sequence[Any], function: Callable[..., Any]) -> Any:
    """Calls a function that has the op's signature."""
    args, kwargs = split_keywords(op, values)
    return function(*args, **kwargs)


def as_tuple(returned: Any) -> tuple[Any, ...]:
    """The results of an op, which returns None, one tensor, or several."""
    return (returned,) if isinstance(returned, torch.Tensor) else tuple(returned or ())


def tensors_in(values: Sequence[Any]) -> list[Any]:
    """Those in lists too."""
    items = [item for value in values for item in (value if is_list(value) else [value])]
    return [item for item in items if isinstance(item, torch.Tensor)]


class Spread:
    """Spreads the lists of tensors among some values out, since autograd and vmap do not look into lists.

    `[a, [b, c], 2]` is `[a, b, c, 2]` when it is flat, and its `owners` are `[0, 1, 1, 2]`.
    """

    def __init__(self, values: Sequence[Any]) -> None:
        # For each value, its length if it is a list of tensors, and otherwise None.
        self.counts = [
            len(value) if is_list(value) and value and torch.is_tensor(value[0]) else None for value in values
        ]
        self.owners = [position for position, count in enumerate(self.counts) for _ in range(count or 1)]

    def flat(self, values: Sequence[Any]) -> list[Any]:
        """It also spreads a list with an entry for each value, such as vmap's axes, where one may stand for many."""
        flat: list[Any] = []
        for value, count in zip(values, self.counts, strict=True):
            if count is None:
                flat.append(value)
            else:
                flat += value if is_list(value) else [value] * count
        return flat

    def nested(self, flat: Sequence[Any]) -> list[Any]:
        remaining = iter(flat)
        return [next(remaining) if count is None else [next(remaining) for _ in range(count)] for count in self.counts]
