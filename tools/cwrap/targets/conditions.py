"""The preprocessor conditions under which parts of a module exist.

A function has one if it has `defined_if`, or if it needs CUDA and the module can also be built without. The second kind
is common, so the wrappers that have it stand together under one `#if`, and a table's rows for them use a macro.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from cwrap.analysis.devices import WITH_CUDA
from cwrap.lowering.wrapper import WrapperBuilder

T = TypeVar("T")
IF_CUDA = f"defined({WITH_CUDA})"


def marker(wrapper: WrapperBuilder) -> str:
    """A macro that records whether the wrapper was compiled, or "" if its own condition says so.

    It is needed in a .cwrap file, whose C++ may put a wrapper inside an `#if`, or undefine the macro of a condition.
    """
    in_doubt = wrapper.declaration.conditional or (wrapper.signature.condition and wrapper.ctx.module.passages)
    return f"CWRAP_HAS_{wrapper.symbol}" if in_doubt else ""


def condition(wrappers: Sequence[WrapperBuilder]) -> str:
    """The condition under which at least one of the wrappers exists, or "" if one always does."""
    conditions = []
    for wrapper in wrappers:
        if not wrapper.signature.condition and not wrapper.declaration.conditional:
            return ""
        conditions.append(f"defined({name})" if (name := marker(wrapper)) else str(wrapper.signature.condition))
    unique = list(dict.fromkeys(conditions))
    return unique[0] if len(unique) == 1 else " || ".join(f"({text})" for text in unique)


def further_condition(wrapper: WrapperBuilder, among: Sequence[WrapperBuilder]) -> str:
    """The wrapper's condition, unless it is just that of all the wrappers `among` which it stands."""
    own = condition([wrapper])
    return "" if own == condition(among) else own


def only_if(code: str, condition: str) -> str:
    """Makes a few lines conditional, such as a row of a table. They may have no directive of their own."""
    if not condition:
        return code
    if condition == IF_CUDA:
        stripped = code.lstrip()
        return f"{code[: -len(stripped)]}CWRAP_IF_CUDA({stripped})"
    return f"#if {condition}\n{code}\n#endif"


def sections(items: Iterable[T], condition_of: Callable[[T], str | None]) -> list[tuple[str, list[T]]]:
    """Groups neighbours that have the same condition, so that they can share one `#if`."""
    return [(key, list(group)) for key, group in itertools.groupby(items, lambda item: condition_of(item) or "")]
