"""`targets`: leaves a function out of the targets that it does not list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from cwrap.model.keys import Key
from cwrap.model.nodes import Declaration
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin

TARGETS = Key(
    "targets",
    on="function",
    type=list[Literal["cpython", "pybind11", "jax", "torch"]],
    doc="The targets that have this function. Default: all.",
)


class TargetFilter(Plugin):
    keys = (TARGETS,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        for declaration in declarations:
            kept = [option for option in declaration.options if ctx.target in option.get(TARGETS, (ctx.target,))]
            if len(kept) == len(declaration.options):
                yield declaration
            elif kept:
                yield declaration.replace(options=kept)
