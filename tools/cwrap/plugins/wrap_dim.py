"""`wrap_dim`: an axis that may count from the end."""

from __future__ import annotations

import re

from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

WRAP_DIM = Key(
    "wrap_dim", on="argument", type=str, doc="`x` or `x+1`: a negative axis wraps by the rank of the array `x`."
)


class WrapDim(Plugin):
    keys = (WRAP_DIM,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            text = binding.argument.get(WRAP_DIM) if binding.argument.values else None
            if text is None:
                continue
            at, arrays = binding.argument.where(WRAP_DIM), {each.argument.name: each for each in wrapper.arrays}
            match = re.fullmatch(r"(\w+)\s*(?:\+\s*(\d{1,2}))?", text)
            if not match or match[1] not in arrays:
                raise Error(
                    f"`wrap_dim` must be `x` or `x+1` for an array x, got '{text}'", at, suggest_or_list(text, arrays)
                )
            if not binding.integer or binding.integer.kind != "int":
                raise Error(f"the axis '{binding.name}' must be a signed integer", at, f"write `int {binding.name}`")
            binding.wraps_by = arrays[match[1]], int(match[2] or 0)
            view, variable = arrays[match[1]].view, binding.variable
            rank = f"{view}.ndim + {int(match[2])}" if match[2] else f"{view}.ndim"
            wrapper.emit(
                Stage.VALIDATE,
                f'{variable} = call.wrap_dim({variable}, {rank}, "{binding.name}");',
                at,
                needs=(view, variable),
            )
