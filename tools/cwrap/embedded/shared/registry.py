"""Keeps the overloads of a module, and publishes its functions. Each framework has a subclass."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import KERNELS, MODULE
from .errors import Errors
from .matching import prepare_to_match
from .plan import Overload


class BaseRegistry:
    def __init__(self, namespace: str) -> None:
        self.namespace = namespace  # the module's name, as the framework sees it
        self.overloads: dict[str, Overload] = {}  # by symbol
        self.errors = Errors(MODULE)

    def add_overloads(self, declared: list[Overload]) -> list[Overload]:
        """Adds and returns those that have a kernel. The preprocessor may have left others out."""
        compiled = [overload for overload in declared if overload.symbol in KERNELS]
        for overload in compiled:
            self.overloads[overload.symbol] = overload
            for parameter in overload.parameters:
                prepare_to_match(parameter.item or parameter)
        return compiled

    def export(self, name: str, doc: str | None) -> Callable[[Any], Any]:
        """A decorator that makes a function the module's `name`, unless none of its overloads was compiled."""

        def publish(function: Any) -> Any:
            function.__name__ = function.__qualname__ = name  # pickle finds it by its module and name
            function.__module__, function.__doc__ = MODULE.__name__, doc
            if any(overload.name == name for overload in self.overloads.values()):
                setattr(MODULE, name, function)
            return function

        return publish
