"""Transforms: checks that each `backward` names a function.

The framework targets do the rest of the work for that key. This check runs on every target, and before `targets` has
left any function out, so that a misspelling shows wherever the module is first built.
"""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.analysis.keys import BACKWARD
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.passes import Pass
from cwrap.model.errors import suggest_or_list
from cwrap.model.nodes import Declaration


def _check_names(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
    options = [option for declaration in declarations for option in declaration.options]
    differentiable = [option for option in options if option.get(BACKWARD)]
    names = dict.fromkeys(name for option in options for name in (option.name, option.python_name) if differentiable)
    for option in differentiable:
        if (name := option.get(BACKWARD)) not in names:
            ctx.report.error(f"no function is named '{name}'", option.where(BACKWARD), suggest_or_list(name, names))
    return declarations


TRANSFORMS = Pass("Transforms", rewrite=_check_names)
