"""Plan: a lowered module. It has all that a target needs to print it."""

from __future__ import annotations

from typing import NamedTuple

from cwrap.lowering.functions import Function
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.nodes import Module
from cwrap.pipeline.entries import Entry


class Plan(NamedTuple):
    module: Module
    wrappers: list[WrapperBuilder]  # one for each overload, in the order of the declarations
    functions: list[Function]  # the same wrappers, grouped by their names in Python
    out: ModuleBuilder
    outside_plugins: list[Entry]  # those that do not come with cwrap, which a compiler's error may be blamed on
