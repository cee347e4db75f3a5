"""The package that a module carries as text, and runs at import. cwrap itself never imports it.

A jax or torch module has one, and so does a module with `vectorize`. Its C++ supplies the names below, and then calls
`start`.
"""

from __future__ import annotations

import importlib
import linecache
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

OLDEST = {"jax": (0, 10), "torch": (2, 10)}

MODULE: ModuleType  # the extension module
BUILD: int  # differs between two builds of it

# For the frameworks.
KERNELS: dict[str, Any]  # capsules, by symbol
rate: Callable[[str, str, str], int]
check_labels: Callable[[str, tuple[str, str, Any], tuple[str, str, Any]], None]
implement: Callable[[str, str, str, str, Any], None]  # these three are for PyTorch alone
on_replay: Callable[[Callable[[str], str | None]], None]
shortcut: Callable[[str, Any], Callable[..., Any]]

# For loops, from loops/ufuncs.h.
LOOPS: list[tuple[Any, ...]]
make_ufunc: Callable[..., Any]
dtype_of: Callable[[Any, int], Any]


def start(framework: str | None, sources: dict[str, str]) -> None:
    try:
        if framework:
            importlib.import_module(framework)
    except ModuleNotFoundError:
        message = f"{MODULE.__name__} needs {framework}: install it, or the extra cwrap-codegen[{framework}]"
        raise ModuleNotFoundError(message, name=framework) from None
    version = str(getattr(sys.modules.get(framework or ""), "__version__", ""))
    found = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if framework and found and found < OLDEST[framework]:
        oldest = ".".join(map(str, OLDEST[framework]))
        raise ImportError(f"{MODULE.__name__} needs {framework} {oldest} or later, not {version}", name=framework)
    for name, source in sources.items():
        file = f"cwrap:{MODULE.__name__}/{name}.py"
        linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)  # for tracebacks
        module = ModuleType(f"{__name__}.{name}")
        module.__package__ = __name__
        sys.modules[module.__name__] = globals()[name] = module  # tracers look functions up by module
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
