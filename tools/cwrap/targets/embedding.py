"""Prints `<module>.runtime.inc`, the file that holds a module's embedded Python as C++ string literals."""

from __future__ import annotations

import ast
import functools
import graphlib
import importlib.util
from collections.abc import Iterable
from pathlib import Path

from cwrap.targets.listing import render

_EMBEDDED = Path(__file__).parents[1] / "embedded"


def runtime_file(name: str, modules: Iterable[str], carrier: str) -> dict[str, str]:
    """The file's name and text. It has the `modules` of embedded/, such as "torch.registry", and all that they import.

    `carrier` says, for the file's heading, which modules have this file.
    """
    sources = {module: _source(module) for module in ("__init__", *_in_import_order(modules))}
    return {f"{name}.runtime.inc": str(render("runtime.inc.j2", modules=sources, carrier=carrier))}


def _in_import_order(modules: Iterable[str]) -> Iterable[str]:
    """The loader runs the modules one after another, so each must come after those that it imports."""
    imports: dict[str, list[str]] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in imports:
            imports[module] = _imports(module)
            waiting += imports[module]
    return graphlib.TopologicalSorter(imports).static_order()


def _source(module: str) -> str:
    return (_EMBEDDED / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")


@functools.cache
def _imports(module: str) -> list[str]:
    """The embedded modules that this one imports, all of which it names in a relative `from ... import` at its top."""
    package = f"embedded.{module}".rpartition(".")[0]
    return [
        importlib.util.resolve_name("." * node.level + node.module, package).removeprefix("embedded.")
        for node in ast.parse(_source(module)).body
        if isinstance(node, ast.ImportFrom) and node.level and node.module
    ]
