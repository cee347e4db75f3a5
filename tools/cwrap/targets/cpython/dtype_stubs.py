"""Stubs of functions with a `dtype` argument.

A type checker cannot tell which dtype such an argument names, and would take the first overload for every call. So
overloads that only it tells apart become one, whose results have any dtype.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from cwrap.targets.stubs import Variant

_ELEMENT = re.compile(r"(?<=Array\[)numpy\.\w+(?=\])")  # as in NDArray[numpy.float32]


def _covering(annotations: Sequence[str]) -> str:
    """One annotation that is true wherever one of these is."""
    if len(set(annotations)) == 1:
        return annotations[0]
    loosened = {_ELEMENT.sub("typing.Any", annotation) for annotation in annotations}
    return loosened.pop() if len(loosened) == 1 else "typing.Any"


def _inputs(variant: Variant) -> tuple[tuple[str, object], ...] | None:
    """What a type checker tells it from others by. None if it has no `dtype` argument."""
    pairs = list(zip(variant.wrapper.signature.parameters, variant.annotations, strict=True))
    if not any(parameter.binding and parameter.binding.chooser for parameter, _ in pairs):
        return None
    return tuple((parameter.name, text if parameter.binding else text == "None") for parameter, text in pairs)


def merged_by_chosen_dtype(variants: Sequence[Variant]) -> Iterator[Variant]:
    groups: dict[object, list[Variant]] = {}
    for position, variant in enumerate(variants):
        groups.setdefault(_inputs(variant) or position, []).append(variant)
    for group in groups.values():
        annotations = [_covering(column) for column in zip(*(variant.annotations for variant in group), strict=True)]
        yield Variant(group[0].wrapper, annotations, _covering([variant.result for variant in group]))
