"""Target, the base class of all targets."""

from __future__ import annotations

import abc
from collections.abc import Sequence

from cwrap.analysis.scope import Conventions
from cwrap.lowering.functions import Function
from cwrap.lowering.passes import Pass
from cwrap.pipeline.plan import Plan
from cwrap.targets.listing import Listing


class Target(abc.ABC):
    runtime: str  # the header that its modules include, such as "cpython.h"
    conventions = Conventions()  # how its functions look from Python, which the analysis must know
    suffix = ""  # added to the module's name
    passes: tuple[Pass, ...] = ()  # they run last, to refuse what the target cannot express

    @abc.abstractmethod
    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        """The C++ files of the module `name`, by their file names."""

    def included_files(self, plan: Plan, name: str) -> dict[str, str]:
        """Further files, which the sources include and which are not compiled on their own."""
        return {}

    @abc.abstractmethod
    def wrappers(self, plan: Plan, functions: Sequence[Function]) -> Listing:
        """The C++ of some functions alone, for `cwrap show`."""

    @abc.abstractmethod
    def stub(self, plan: Plan) -> str:
        """The module's .pyi."""
