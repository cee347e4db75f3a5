"""The Python that a generated module carries as text, and runs when it is imported. cwrap itself never imports it.

A module must work where cwrap is not installed, so each one has a private copy of the files that it needs:

| folder    | carried by                  | job                                                            |
| --------- | --------------------------- | -------------------------------------------------------------- |
| `jax/`    | a `jax` module              | makes FFI calls, with their rules for grad, vmap and sharding  |
| `torch/`  | a `torch` module            | registers ops, with their kernels for autograd, vmap and so on |
| `shared/` | both of those               | reads a function's plan, chooses its overload, checks shapes   |
| `loops/`  | a module with `vectorize`   | makes ufuncs, and serves pandas, xarray and Dask               |

targets/embedding.py finds those files by following the imports, so write each import of another embedded module as
`from .name import ...` at the top of the file. Importing `kernels_torch` then goes like this:

1. python/embedding.h makes an empty package with a name of its own, and puts in it the names that are declared below.
2. It runs this file in that package, and calls `start` with the other files.
3. The last of those is `functions`, which was generated for the module. It defines the functions that users call.
"""

from __future__ import annotations

import importlib
import linecache
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

OLDEST_VERSIONS = {"jax": (0, 10), "torch": (2, 10)}

MODULE: ModuleType  # the extension module
BUILD: int  # differs between two builds of it

# For both frameworks, from frameworks/embedding.h.
KERNELS: dict[str, Any]  # capsules with the addresses of C++ functions, by symbol
check_labels: Callable[[str, tuple[str, str, Any], tuple[str, str, Any]], None]
OVERLOAD_RULE: Any  # has the functions of frameworks/overload_rule.h

# For PyTorch alone, from torch.h.
implement: Callable[[str, str, str, str, Any], None]
on_replay: Callable[[Callable[[str], str | None]], None]
shortcut: Callable[[str, Any], Callable[..., Any]]

# For loops, from loops/ufuncs.h.
LOOPS: list[tuple[Any, ...]]
make_ufunc: Callable[..., Any]
dtype_of: Callable[[Any, int], Any]


def start(framework: str | None, sources: dict[str, str]) -> None:
    """Runs each source as a module of this package. Each comes after those that it imports."""
    if framework:
        _import_framework(framework)
    for name, source in sources.items():
        file = f"cwrap:{MODULE.__name__}/{name.replace('.', '/')}.py"
        linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)  # so that tracebacks show the code
        module = ModuleType(f"{__name__}.{name}")
        module.__package__ = module.__name__.rpartition(".")[0]
        sys.modules[module.__name__] = module  # where later imports find it, and so does torch.compile
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))


def _import_framework(name: str) -> None:
    try:
        framework = importlib.import_module(name)
    except ModuleNotFoundError:
        message = f"{MODULE.__name__} needs {name}: install it, or the extra cwrap-codegen[{name}]"
        raise ModuleNotFoundError(message, name=name) from None
    version = str(getattr(framework, "__version__", ""))
    found = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if found and found < OLDEST_VERSIONS[name]:
        oldest = ".".join(map(str, OLDEST_VERSIONS[name]))
        raise ImportError(f"{MODULE.__name__} needs {name} {oldest} or later, not {version}", name=name)
