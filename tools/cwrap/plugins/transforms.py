"""`backward` and `batched`: what JAX and PyTorch need to transform a function."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.model.errors import suggest_or_list
from cwrap.model.keys import Key
from cwrap.model.nodes import Declaration, Option
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper

BACKWARD = Key("backward", on="function", type=str, doc="The declared function that computes this one's gradients.")
BATCHED = Key("batched", on="function", type=bool, doc="The rows along `...` are independent of each other.")


class Transforms(Plugin):
    """The framework targets act on these keys. Here is the one check that holds on every target."""

    keys = (BACKWARD, BATCHED)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        options = [option for declaration in declarations for option in declaration.options]
        wanted = [option for option in options if option.get(BACKWARD)]
        names = (
            dict.fromkeys(name for option in options for name in (option.name, option.python_name)) if wanted else {}
        )
        for option in wanted:
            if (name := option.get(BACKWARD)) not in names:
                ctx.report.error(f"no function is named '{name}'", option.where(BACKWARD), suggest_or_list(name, names))
        return declarations

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        wrapper.backward, wrapper.batched = option.get(BACKWARD), bool(option.get(BATCHED))
