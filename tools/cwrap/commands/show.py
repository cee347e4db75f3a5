"""`cwrap show`: prints the generated C++ of a module or of one function. `--trace` says what made each line."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from cwrap.commands.planning import plan_all
from cwrap.lowering.functions import Function
from cwrap.model.errors import Error, suggest_or_list
from cwrap.targets.cpython.tables import method_entry
from cwrap.targets.launchers import launchers_of
from cwrap.targets.listing import Listing
from cwrap.workflow.generation import Generation


def _declared_names(function: Function) -> set[str]:
    return {name for signature in function.signatures for name in (signature.option.name, *signature.callees)}


def _registration(functions: list[Function]) -> Iterator[str]:
    """All that is generated for a function with `only_register` is its row in a table of methods."""
    for function in functions:
        if function.signatures[0].registered:
            yield f"\n// {function.full_name} is written by hand (only_register), so it has only this entry:\n"
            yield f"{method_entry(function)}\n"


def _listings(generation: Generation, name: str | None) -> list[Listing]:
    """The C++ of the function `name`, or with None, of the whole module. A name in Python wins over a name in C."""
    if name is None:
        return list(generation.listings.values())
    functions = generation.plan.functions
    found = [function for function in functions if name in (function.name, function.full_name)]
    found = found or [function for function in functions if name in _declared_names(function)]
    if not found:
        hint = suggest_or_list(name, [function.full_name for function in functions][:200])
        raise Error(f"the module {generation.name} has no function '{name}'", hint=hint)
    wrappers, launchers = generation.target.wrappers(generation.plan, found), launchers_of(found)
    return [Listing([*wrappers.pieces, *launchers.pieces, *_registration(found)])]


def _highlighted(code: str) -> str:
    """Colours the code, if it goes to a terminal."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return code
    from pygments import highlight
    from pygments.formatters.terminal import TerminalFormatter
    from pygments.lexers import get_lexer_by_name

    return highlight(code, get_lexer_by_name("cpp", stripnl=False), TerminalFormatter())


def run(options: Namespace) -> int:
    (generation,) = plan_all([options.file], options.target, options.plugins)
    for listing in _listings(generation, options.function):
        lines, origins = _highlighted(str(listing)).split("\n"), list(listing.origins())
        width = max(map(len, origins), default=0)
        start = 1 if str(listing).startswith("\n") else 0  # skip the blank line that precedes a wrapper
        for origin, line in zip(origins[start:], lines[start:], strict=False):
            print(f"{origin:<{width}} | {line}".rstrip() if options.trace else line)
    return 0
