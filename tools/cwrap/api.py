"""`generate`, `load` and `get_include`: what the command line does, for a Python program."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from cwrap.model.garbage import without_garbage_collection
from cwrap.toolchain import cache
from cwrap.toolchain.environment import INCLUDE_FOLDER
from cwrap.toolchain.gpus import present_architectures
from cwrap.toolchain.importing import import_binary

if TYPE_CHECKING:
    from cwrap.pipeline.plugin import Plugin
    from cwrap.workflow.generation import Generation


def _planned(path: str | os.PathLike[str], target: str, plugins: Iterable[Plugin]) -> Generation:
    """Plans the module, and issues its warnings at the line that called `generate` or `load`."""
    from cwrap.workflow.generation import Generation  # not at the top: a cached `load` needs neither YAML nor Jinja

    generation = Generation(Path(path), target, plugins)
    for warning in generation.warnings:
        warnings.warn(str(warning), stacklevel=3)
    return generation


def generate(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    target: str = "cpython",
    plugins: Iterable[Plugin] = (),
) -> list[Path]:
    """Writes the C++ and the stub of a declaration file into the folder `output`, and returns their paths.

    A file that would not change is left alone. On a fault, raises cwrap.Error and writes nothing.
    """
    from cwrap.workflow.folder import OutputFolder

    folder = OutputFolder(Path(output), [_planned(path, target, plugins)])
    folder.write()
    return list(folder.files)


def load(path: str | os.PathLike[str], *, target: str = "cpython", plugins: Iterable[Plugin] = ()) -> ModuleType:
    """Builds a declaration file into the per-user cache, unless it is current there, and imports it."""
    plugins = list(plugins)
    generation: Generation | None = None
    variant = target, *(type(plugin).__qualname__ for plugin in plugins)
    with contextlib.ExitStack() as opened:
        workspace = general = opened.enter_context(cache.workspace(Path(path), *variant))
        is_current = not plugins and workspace.is_current()  # the cache cannot tell whether a plugin object has changed
        if not is_current and not general.follows_gpus:
            with without_garbage_collection():  # this imports nearly all of cwrap
                from cwrap.workflow.building import leaves_architectures_open

            generation = _planned(path, target, plugins)
            if leaves_architectures_open(generation):
                general.follow_gpus()

        # Each set of GPUs has an entry of its own, since the machines of a cluster may share one cache.
        gpus = present_architectures() if not is_current and general.follows_gpus else ()
        if gpus:
            general.has_changed = False
            workspace = opened.enter_context(cache.workspace(Path(path), *variant, str(gpus)))
            workspace.opened_ns = general.opened_ns  # the declaration may have been read since then
            is_current = not plugins and workspace.is_current()
        if not is_current:
            _build_into(workspace, generation or _planned(path, target, plugins), gpus)
        return _import(str(workspace.binary), None if plugins else os.path.abspath(path), target)


def _build_into(workspace: cache.Workspace, generation: Generation, gpus: tuple[int, ...]) -> None:
    from cwrap.workflow.building import build

    built = build(generation, workspace.folder, gpus=gpus)
    for warning in built.warnings:
        warnings.warn(str(warning), stacklevel=3)
    inputs = generation.inputs if generation.depends_on_inputs_alone else None
    workspace.publish(generation.name, built.binary, built.inputs, inputs)


class _LoadedName(str):
    """The `__name__` of a module that `load` imported.

    A pickle refers to a function by its module's name, but another process could not import this module by name. So
    this string pickles as a call that first loads the module, and then gives the name.
    """

    origin: tuple[str, str | None, str]  # the arguments of `_unpickle_name`

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle_name, self.origin


def _import(binary: str, declaration: str | None, target: str) -> ModuleType:
    """Imports a built module, and makes its functions and classes picklable."""
    module = import_binary(Path(binary))
    if not isinstance(module.__name__, _LoadedName):
        name = module.__name__ = _LoadedName(module.__name__)
        name.origin = binary, declaration, target
        for value in vars(module).values():
            if callable(value) and getattr(value, "__module__", None) == name:
                value.__module__ = name
    return module


def _unpickle_name(binary: str, declaration: str | None, target: str) -> str:
    """Loads the module, and returns its name. Saved pickles call this, so its name and parameters must not change."""
    if os.path.exists(binary):
        _import(binary, declaration, target)
    elif declaration and os.path.exists(declaration):
        load(declaration, target=target)
    return Path(binary).stem


def get_include() -> str:
    """The folder of cwrap's C and C++ headers, for other build systems."""
    return str(INCLUDE_FOLDER)
