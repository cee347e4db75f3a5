"""What analysis asks of the module and the target around a function."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from cwrap.analysis.binding import Role
from cwrap.analysis.kind import Device, Kind
from cwrap.headers.c_names import CNames
from cwrap.model.ctype import CType
from cwrap.model.errors import Report
from cwrap.model.location import Location
from cwrap.model.nodes import Argument, Module


class Conventions(NamedTuple):
    """How a target's functions look from Python."""

    has_out: bool = True
    returns_written: bool = False  # an array that is written in place comes back as a new value
    traces: bool = False  # Python works out the shapes before the kernel runs
    returns_gpu_scratch: bool = False  # a kernel cannot allocate on a GPU, so its scratch arrays are results


class Surroundings(Protocol):
    module: Module
    report: Report
    c_names: CNames
    conventions: Conventions

    def declared_kind(self, argument: Argument, role: Role, device: Device) -> Kind | None:
        """The kind that an argument has by its shape or its keys, whatever its C type."""

    def find_kind(self, ctype: CType, at: Location) -> Kind | None: ...

    def kind(self, ctype: CType, at: Location) -> Kind:
        """Raises for a type that nothing knows."""

    def opaque_kind(self, ctype: CType) -> Kind:
        """For a value of a type that only C++ knows."""
