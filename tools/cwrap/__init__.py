"""cwrap: declare C kernels in YAML, and call them from Python.

`load` generates, builds and imports the module that a declaration file describes:

    kernels = cwrap.load("kernels.yaml")
    kernels.axpy(2.0, x, y)

`generate` only writes the C++. The classes here are for writing plugins. Each name is imported on first use, so that
importing the package costs next to nothing.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from cwrap.version import VERSION as __version__

if TYPE_CHECKING:
    from cwrap.analysis.interface import Parameter, Result
    from cwrap.analysis.signature import Signature
    from cwrap.api import generate, get_include, load
    from cwrap.model.ctype import CType
    from cwrap.model.errors import Error
    from cwrap.model.keys import Code, Key
    from cwrap.model.nodes import Argument, Declaration, Module, Option
    from cwrap.packing import pack, unpack
    from cwrap.pipeline.context import Context
    from cwrap.pipeline.output import Output
    from cwrap.pipeline.plugin import Plugin
    from cwrap.pipeline.wrapper import Wrapper
    from cwrap.tree.stages import Phase
    from cwrap.types.custom import Type

__all__ = [
    "Argument",
    "CType",
    "Code",
    "Context",
    "Declaration",
    "Error",
    "Key",
    "Module",
    "Option",
    "Output",
    "Parameter",
    "Phase",
    "Plugin",
    "Result",
    "Signature",
    "Type",
    "Wrapper",
    "__version__",
    "generate",
    "get_include",
    "load",
    "pack",
    "unpack",
]

# The module that defines each public name.
_HOMES = {
    "analysis.interface": ("Parameter", "Result"),
    "analysis.signature": ("Signature",),
    "api": ("generate", "get_include", "load"),
    "model.ctype": ("CType",),
    "model.errors": ("Error",),
    "model.keys": ("Code", "Key"),
    "model.nodes": ("Argument", "Declaration", "Module", "Option"),
    "packing": ("pack", "unpack"),
    "pipeline.context": ("Context",),
    "pipeline.output": ("Output",),
    "pipeline.plugin": ("Plugin",),
    "pipeline.wrapper": ("Wrapper",),
    "tree.stages": ("Phase",),
    "types.custom": ("Type",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = value = getattr(importlib.import_module(f"cwrap.{home}"), name)
                return value
        raise AttributeError(f"module 'cwrap' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
