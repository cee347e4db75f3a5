"""Plan: all that a target prints of a module."""

from __future__ import annotations

from typing import NamedTuple

from cwrap.model.nodes import Module
from cwrap.pipeline.functions import Function
from cwrap.pipeline.output import Output
from cwrap.pipeline.wrapper import Wrapper


class Plan(NamedTuple):
    module: Module
    wrappers: list[Wrapper]
    functions: list[Function]
    out: Output
