"""What the analysis of a function knows of the module and the target around it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from cwrap.headers.c_names import CNames
from cwrap.model.errors import Report
from cwrap.model.nodes import Module
from cwrap.types.table import TypeTable


class Conventions(NamedTuple):
    """How the functions of a target look from Python. The defaults are those of `cpython`."""

    has_out: bool = True  # the caller may supply the outputs, with `out=`
    returns_written: bool = False  # arrays cannot change, so one that C writes to comes back as a new value
    traces: bool = False  # Python works out the shapes of the results before the kernel runs
    returns_gpu_scratch: bool = False  # a kernel cannot allocate on a GPU, so its scratch arrays are results
    has_platforms: bool = False  # what a program is compiled for chooses the device, even for a call without arrays


@dataclass
class Scope:
    module: Module
    conventions: Conventions
    types: TypeTable
    c_names: CNames
    report: Report
