"""The base class of every plugin, whether it comes with cwrap or not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cwrap.model.ctype import CType
    from cwrap.model.keys import Key
    from cwrap.model.nodes import Declaration, Module, Option
    from cwrap.pipeline.context import Context
    from cwrap.pipeline.output import Output
    from cwrap.pipeline.wrapper import Wrapper
    from cwrap.types.custom import Type

HOOKS = ("process_declarations", "get_type", "process_option", "process_module")


class Plugin:
    """Override any of the four hooks. Raise `cwrap.Error` to report a fault in a declaration."""

    #: The keys that it adds to the language.
    keys: tuple[Key, ...] = ()
    #: The targets that it serves, or None for all. On another target, using one of its keys is an error.
    targets: frozenset[str] | None = None
    #: The names of the plugins and passes that it must run before.
    before: tuple[str, ...] = ()
    #: The names of those that it must run after.
    after: tuple[str, ...] = ()
    #: The names of those that are left out when it is loaded.
    replaces: tuple[str, ...] = ()

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterable[Declaration]:
        """Returns the declarations to wrap: add, drop or `replace` any."""
        return declarations

    def get_type(self, ctype: CType, ctx: Context) -> Type | None:
        """Says how a C type crosses to and from Python, or returns None."""
        return None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        """Adds code to the wrapper of one overload."""

    def process_module(self, module: Module, out: Output) -> None:
        """Adds includes, module-level code, files and build settings."""


def name_of(plugin: Plugin) -> str:
    return type(plugin).__name__


def overrides(plugin: Plugin, hook: str) -> bool:
    """Whether the plugin has a hook of its own, and not just the base class's, which does nothing."""
    return getattr(getattr(plugin, hook), "__func__", None) is not getattr(Plugin, hook)
