"""`targets`: leaves a function out of the targets that it does not list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

import cwrap

TARGETS = cwrap.Key(
    "targets",
    on="function",
    type=list[Literal["cpython", "pybind11", "jax", "torch"]],
    doc="The targets that have this function. Default: all.",
)


class TargetFilter(cwrap.Plugin):
    keys = (TARGETS,)
    before = ("FortranDefaults",)  # no pass should trip over a function that is not meant for this target

    def process_declarations(
        self, declarations: Sequence[cwrap.Declaration], ctx: cwrap.Context
    ) -> Iterator[cwrap.Declaration]:
        for declaration in declarations:
            kept = [option for option in declaration.options if ctx.target in option.get(TARGETS, (ctx.target,))]
            if len(kept) == len(declaration.options):
                yield declaration
            elif kept:
                yield declaration.replace(options=kept)
