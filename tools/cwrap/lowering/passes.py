"""Pass: one named step of the lowering. A plugin is run as one too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.keys import Key
from cwrap.model.nodes import Declaration, Option

Rewrite = Callable[[Sequence[Declaration], Compilation], Iterable[Declaration]]


@dataclass(frozen=True, eq=False)
class Pass:
    """The driver calls every pass's `rewrite`, then for each overload every `lower`, and then every `finish`."""

    #: What `cwrap show --trace` prints, and what a plugin's `before`, `after` and `replaces` name.
    name: str
    #: The keys of the language that it acts on.
    keys: tuple[Key, ...] = ()
    #: Runs before any function is analysed, and returns the declarations to wrap.
    rewrite: Rewrite | None = None
    #: Adds statements to the wrapper of one overload.
    lower: Callable[[WrapperBuilder], None] | None = None
    #: Adds to the module, once all the wrappers exist.
    finish: Callable[[ModuleBuilder], None] | None = None
    #: The targets that it serves, or None for all. On another target, using one of its keys is an error.
    targets: frozenset[str] | None = None
    #: Whether every wrapper needs it, so that no plugin may replace it.
    is_essential: bool = False
    #: Whether `rewrite` adds arguments that have keys, so that the earlier rewrites must see the declarations again.
    adds_arguments: bool = False


def with_each_option(declarations: Sequence[Declaration], rewrite: Callable[[Option], Option]) -> Iterator[Declaration]:
    """Helps a `rewrite` that changes single overloads. Where there is nothing to change, return the very option."""
    for declaration in declarations:
        options = [rewrite(option) for option in declaration.options]
        is_same = all(new is old for new, old in zip(options, declaration.options, strict=True))
        yield declaration if is_same else declaration.replace(options=options)
