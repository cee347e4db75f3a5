"""`wrap_dim`: an axis that may count from the end."""

from __future__ import annotations

import re

import cwrap

WRAP_DIM = cwrap.Key(
    "wrap_dim", on="argument", type=str, doc="`x` or `x+1`: a negative axis wraps by the rank of the array `x`."
)


def _rank(argument: cwrap.Argument, option: cwrap.Option) -> str:
    """A dimension expression for the number of axes that the argument chooses among."""
    text = argument.get(WRAP_DIM)
    views = {other.name: other.view for other in option.arguments if other.view}
    match = re.fullmatch(r"(\w+)\s*(?:\+\s*(\d{1,2}))?", text)
    if not match or match[1] not in views:
        message = f"`wrap_dim` must be `x` or `x+1` for an array x, got '{text}'"
        hint = f"choose from: {', '.join(views)}" if views else "the function has no array"
        raise cwrap.Error(message, argument.where(WRAP_DIM), hint)
    ndim = f"{views[match[1]]}.ndim"
    return f"({ndim} + {int(match[2])})" if match[2] else ndim


class WrapDim(cwrap.Plugin):
    keys = (WRAP_DIM,)
    before = ("Values",)  # before any other plugin, so that its checks see the wrapped axis

    def process_option(self, option: cwrap.Option, wrapper: cwrap.Wrapper) -> None:
        for argument in option.arguments:
            if argument.get(WRAP_DIM) is None:
                continue
            described = wrapper.signature.arguments.get(argument.name)
            if described is None:  # the function is written by hand
                continue
            at, name, axis, rank = argument.where(WRAP_DIM), described.name, argument.var, _rank(argument, option)
            if described.shape is not None or not (described.dtype or "").startswith("int"):
                raise cwrap.Error(f"the axis '{name}' must be a signed integer", at, f"write `int {name}`")
            wrapper.check(
                cwrap.Phase.VALIDATE,
                f"{axis} >= -{rank} && {axis} < {rank}",
                f"{name} must be an axis from {{}} to {{}}, got {{}}",
                error="IndexError",
                values=[f"-{rank}", f"{rank} - 1", axis],
                at=at,
            )
            wrapper.assign(argument, f"{axis} < 0 ? {axis} + {rank} : {axis}", at=at)
