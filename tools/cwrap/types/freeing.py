"""The text of a `free`: the name of a C function, or C++ with placeholders.

    free: fclose                                        fclose(pointer)
    free: cholmod_free_factor(&$pointer, $Common)       `$Common` is the pointer of a parent of that class

`allocate` may name parents in the same way.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from cwrap.model.text import LITERAL_OR_COMMENT, names_in, unshadowed

POINTER = "pointer"
_PLACEHOLDER = re.compile(rf"{LITERAL_OR_COMMENT}|(?<!\w)\$(?:(?P<bare>\w+)|\{{(?P<braced>\w+)\}})")


def placeholders_in(code: str) -> list[str]:
    """Their names, without `$`."""
    return list(
        dict.fromkeys(filter(None, (found["bare"] or found["braced"] for found in _PLACEHOLDER.finditer(code))))
    )


def parents_in(code: str) -> list[str]:
    """The classes of handles that it names."""
    return [name for name in placeholders_in(code) if name != POINTER]


def filled(code: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found["bare"] or found["braced"], found[0]), code.strip())


def call_variables_in(free: str) -> list[str]:
    """The wrapper's variables that it names. They exist only until the wrapper returns."""
    if not placeholders_in(free):  # a function's name, whatever that looks like
        return []
    return sorted(name for name in names_in(free) if name.startswith(("arg_", "view_")))


def function_in(free: str) -> str:
    """The function that it calls."""
    return free.partition("(")[0].strip() or free if placeholders_in(free) else free


def free_call(free: str, pointer_type: str, pointer: str, parents: Mapping[str, str] | None = None) -> str:
    """An expression that frees `pointer`, and has the result of that. `parents` has the C++ for each one's pointer."""
    if not placeholders_in(free):
        return f"{unshadowed(free)}(({pointer_type}){pointer})"
    # The pointer is a variable of its own, since C may take its address, and set it to null.
    body = filled(free, {**(parents or {}), POINTER: "cwrap_pointer"})
    return f"[&]({pointer_type} cwrap_pointer) {{ return {body}; }}(({pointer_type}){pointer})"
