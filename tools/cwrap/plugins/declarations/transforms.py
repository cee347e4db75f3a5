"""`backward`, `batched` and their like: what JAX and PyTorch need to transform a function."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.analysis.keys import AUTOCAST, BACKWARD, BATCHED, SAVED, STATEFUL
from cwrap.model.errors import suggest_or_list
from cwrap.model.nodes import Declaration
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin


class Transforms(Plugin):
    """The framework targets act on these keys. Here is the one check that holds on every target."""

    keys = (BACKWARD, BATCHED, SAVED, STATEFUL, AUTOCAST)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        options = [option for declaration in declarations for option in declaration.options]
        wanted = [option for option in options if option.get(BACKWARD)]
        if not wanted:
            return declarations
        names = dict.fromkeys(name for option in options for name in (option.name, option.python_name))
        for option in wanted:
            if (name := option.get(BACKWARD)) not in names:
                ctx.report.error(f"no function is named '{name}'", option.where(BACKWARD), suggest_or_list(name, names))
        return declarations
