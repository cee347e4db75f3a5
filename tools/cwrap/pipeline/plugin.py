"""The base class of every feature, built in or not."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cwrap.analysis.binding import Role
    from cwrap.analysis.kind import Device, Kind
    from cwrap.model.ctype import CType
    from cwrap.model.keys import Key
    from cwrap.model.nodes import Argument, Declaration, Module, Option
    from cwrap.pipeline.context import Context
    from cwrap.pipeline.output import Output
    from cwrap.pipeline.types import Type
    from cwrap.pipeline.wrapper import Wrapper

HOOKS = ("process_declarations", "get_type", "process_option", "process_module")
TARGETS = ("cpython", "pybind11", "jax", "torch")
PYTHON_TARGETS = frozenset({"cpython", "pybind11"})  # those whose wrappers handle Python objects


class Plugin:
    """Override any of the four hooks. Raise `cwrap.Error` to report a fault in a declaration."""

    keys: tuple[Key, ...] = ()
    targets: frozenset[str] | None = None  # None: all
    before: tuple[str, ...] = ()  # these three hold the names of plugin classes
    after: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterable[Declaration]:
        """Returns the declarations to wrap: add, drop or `replace` any."""
        return declarations

    def get_type(self, ctype: CType, ctx: Context) -> Type | Kind | None:
        """Says how a C type crosses to and from Python, or returns None."""
        return None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        """Adds code to the wrapper of one overload."""

    def process_module(self, module: Module, out: Output) -> None:
        """Adds includes, module-level code and files."""


class KindSupplier(Plugin):
    """A built-in plugin whose kind an argument has by its shape or its keys, not by its C type."""

    def get_kind(self, argument: Argument, role: Role, device: Device, ctx: Context) -> Kind | None:
        raise NotImplementedError


def with_each_option(declarations: Sequence[Declaration], rewrite: Callable[[Option], Option]) -> Iterator[Declaration]:
    """`rewrite` gives back the very option where it has nothing to change."""
    for declaration in declarations:
        options = list(map(rewrite, declaration.options))
        is_same = all(map(operator.is_, options, declaration.options))
        yield declaration if is_same else declaration.replace(options=options)


def name_of(plugin: Plugin) -> str:
    return type(plugin).__name__


def overrides(plugin: Plugin, hook: str) -> bool:
    return getattr(getattr(plugin, hook), "__func__", None) is not getattr(Plugin, hook)
